//! Ranked search: which files are about a question.
//!
//! A [`Ranker`] keeps one workspace's passages in a tantivy index. It opens no file of a root: each
//! call brings a [`Corpus`], which lists the files that may be searched now and can read them. Only
//! those files, in those versions, are ever in an answer, whatever else the index holds.
//!
//! With a [`Model`], passages are ranked by meaning too.

mod capability;
mod corpus_files;
mod import;
mod meaning;
mod model_slot;
mod passages;
mod question;
mod rank;
mod update;
mod view;
mod wit;
mod words;

pub use capability::{RankedSearch, RankingOptions, SearchIndexState};
pub use model_slot::ModelSlot;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use holdall_base::{Code, Error, Interrupt, Result, Stamp, locked};
use holdall_tree::{folder_size, lock_file, remove_folder};

pub use self::meaning::Model;
use self::meaning::Vectors;
pub use self::passages::Section;
pub use self::rank::Hit;
use self::view::View;

/// Raise the number whenever the same files would be indexed differently.
const FORMAT: &str = "words-1";

/// One workspace's index. Several processes may share its folder.
pub struct Ranker {
    folder: PathBuf,
    view: Mutex<Option<Arc<View>>>,
    vectors: Mutex<Vectors>,
    /// How many calls wait to write. Work in the background gives way to them.
    waiting: AtomicUsize,
}

/// What may be searched.
#[derive(Clone, Copy)]
pub struct Corpus<'a> {
    /// Real paths, or the addresses of texts that are on no disk.
    pub files: &'a [(PathBuf, Stamp)],
    /// What is indexed under this folder, and no longer exists, is dropped.
    pub folder: Option<&'a Path>,
    /// Gives a file's text, or nothing for a binary file.
    pub read: &'a (dyn Fn(&Path, Effort<'_>) -> Result<Vec<Section>> + Sync),
    pub model: Option<&'a Model>,
}

/// How long indexing may go on, and who hears of it.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    pub deadline: Instant,
    pub interrupt: Interrupt<'a>,
    pub progress: &'a (dyn Fn(Stage, u64, u64) + Sync),
    pub pace: Pace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Counted in files.
    Words,
    /// Counted in passages.
    Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Goes on until the deadline.
    Steady,
    /// Leaves the embedding to others, once it is clear that it cannot finish in time.
    Brisk,
    /// Gives way to any other job.
    Background,
    /// Also tries unreadable files again.
    Thorough,
}

/// How much of a corpus an answer speaks for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub files: u64,
    pub unindexed: u64,
    pub passages: u64,
    /// None without a model.
    pub unembedded: Option<u64>,
    /// By index in the corpus, with the reasons.
    pub unreadable: Vec<(usize, String)>,
}

impl Standing {
    pub fn is_complete(&self) -> bool {
        self.unindexed == 0 && self.unembedded.unwrap_or(0) == 0
    }
}

/// A window of the ranking.
pub struct Answer {
    pub hits: Vec<Hit>,
    /// How many files are ranked in all.
    pub total: u64,
    pub standing: Standing,
}

impl Ranker {
    pub fn new(folder: PathBuf) -> Self {
        let (view, vectors, waiting) = Default::default();
        Self { folder, view, vectors, waiting }
    }

    /// Indexes what is missing, until the deadline. What is done by then is kept.
    pub fn update(&self, corpus: Corpus<'_>, effort: Effort<'_>) -> Result<Standing> {
        self.mending(effort, || Ok(self.catch_up(corpus, effort)?.1))
    }

    /// Updates, and ranks the files. It passes over `skip` of them, and gives at most `take`.
    pub fn search(
        &self,
        corpus: Corpus<'_>,
        question: &str,
        (skip, take): (usize, usize),
        effort: Effort<'_>,
    ) -> Result<Answer> {
        let question = question::Question::new(question)?;
        self.mending(effort, || {
            let (chosen, standing) = self.catch_up(corpus, effort)?;
            let mut ranked = rank::by_words(&chosen, &question)?;
            if let Some(model) = corpus.model {
                let sense = model.embed(&[question.text])?.concat();
                ranked.add_meaning(&chosen, &question, &locked(&self.vectors), &sense)?;
            }
            let (hits, total) = ranked.window(&chosen, corpus.files, &question, (skip, take))?;
            Ok(Answer { hits, total, standing })
        })
    }

    /// The bytes that it takes on disk.
    pub fn size(&self) -> u64 {
        folder_size(&self.folder)
    }

    pub fn purge(&self, interrupt: Interrupt<'_>) -> Result<()> {
        let _turn = self.take_turn(interrupt)?;
        *locked(&self.view) = None;
        *locked(&self.vectors) = Vectors::default();
        // The lock stays, since others may be waiting for it.
        let mut entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .try_for_each(|it| if it.path().is_dir() { remove_folder(&it.path()) } else { Ok(()) })
            .map_err(|error| self.failed(&error))
    }

    /// A damaged index is erased, and the work is done once more.
    fn mending<T>(
        &self,
        effort: Effort<'_>,
        work: impl Fn() -> std::result::Result<T, Fault>,
    ) -> Result<T> {
        let attempt = || {
            let panicked = || Err(Fault::Index("it cannot be decoded".into()));
            panic::catch_unwind(AssertUnwindSafe(&work)).unwrap_or_else(|_| panicked())
        };
        let outcome = match attempt() {
            Err(Fault::Index(cause)) => {
                tracing::info!("building the search index again: {cause}");
                let turn = self.take_turn(effort.interrupt)?;
                *locked(&self.view) = None;
                remove_folder(&self.folder.join(FORMAT)).map_err(|error| self.failed(&error))?;
                drop(turn);
                attempt()
            }
            other => other,
        };
        outcome.map_err(|fault| match fault {
            Fault::Index(cause) => self.failed(&cause),
            Fault::Other(error) => error,
        })
    }

    /// One writer at a time, in any process.
    fn take_turn(&self, interrupt: Interrupt<'_>) -> Result<std::fs::File> {
        lock_file(&self.folder.join("lock"), interrupt)
    }

    fn failed(&self, cause: &dyn std::fmt::Display) -> Error {
        Code::Io.because(format!(
            "cannot keep the search index in {}: {cause}. Make room there, choose another --cache-dir, or use grep.",
            self.folder.display()
        ))
    }
}

enum Fault {
    /// Building the index again may help.
    Index(String),
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<tantivy::TantivyError> for Fault {
    fn from(error: tantivy::TantivyError) -> Self {
        Self::Index(error.to_string())
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Index(error.to_string())
    }
}
