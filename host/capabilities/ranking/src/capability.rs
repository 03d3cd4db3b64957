//! A workspace's ranked search, and keeping its index up to date.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use holdall_base::{Code, Result};
use holdall_engine::{Capability, Import, import};
use holdall_search::{Finder, Search, Searched};
use holdall_tree::{Follow, Grants, remove_folder};

use crate::corpus_files::{CorpusFiles, Readers};
use crate::{Corpus, Effort, Model, ModelSlot, Pace, Ranker, Stage, wit};

/// Work in the background goes on in turns of this length, for as long as each gets further.
const TURN: Duration = Duration::from_secs(120);
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub struct RankingOptions {
    /// The workspace's folder for indexes. It may be deleted at any time.
    pub folder: PathBuf,
    pub model: Arc<ModelSlot>,
    /// Whether threads may index between calls.
    pub in_background: bool,
}

pub struct RankedSearch {
    pub(crate) options: RankingOptions,
    pub(crate) finder: Arc<Finder>,
    pub(crate) readers: Readers,
    pub(crate) ranker: Arc<Ranker>,
    grants: Grants,
    is_finishing: Arc<AtomicBool>,
}

/// The index of `search`, beside the files as they are now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchIndexState {
    pub files: u64,
    /// How many of those are new or have changed.
    pub unindexed: u64,
    pub passages: u64,
    /// How many of those have no vector. None without a model.
    pub unembedded: Option<u64>,
    /// Paths, with the reasons.
    pub unreadable: Vec<(String, String)>,
    pub index_bytes: u64,
}

impl Capability for RankedSearch {
    fn imports(&self) -> Vec<Import> {
        vec![import!(wit::ranker)]
    }

    fn purge(&self) -> Result<()> {
        self.ranker.purge(&|| Ok(()))
    }
}

/// The index of files that do not last is of no use to any later process.
impl Drop for RankedSearch {
    fn drop(&mut self) {
        if !self.grants.is_lasting() {
            let _ = remove_folder(&self.options.folder);
        }
    }
}

impl RankedSearch {
    pub fn new(
        options: RankingOptions,
        grants: &Grants,
        finder: Arc<Finder>,
        readers: Readers,
    ) -> Self {
        let ranker = Arc::new(Ranker::new(options.folder.join("search")));
        Self {
            options,
            finder,
            readers,
            ranker,
            grants: grants.clone(),
            is_finishing: Arc::default(),
        }
    }

    /// Indexes a folder, or every root.
    pub fn build_index(
        &self,
        path: Option<&Path>,
        progress: &(dyn Fn(Stage, u64, u64) + Sync),
    ) -> Result<SearchIndexState> {
        self.update_index(path, NO_LIMIT, progress)
    }

    pub fn index_state(&self, path: Option<&Path>) -> Result<SearchIndexState> {
        self.update_index(path, Duration::ZERO, &|_, _, _| {})
    }

    /// Indexes what a call had no time for. It stops when the workspace is closed.
    pub(crate) fn finish_in_background(
        self: &Arc<Self>,
        corpus_files: CorpusFiles,
        model: Option<Arc<Model>>,
    ) {
        if self.is_finishing.swap(true, Acquire) {
            return;
        }
        let (owner, is_finishing) = (Arc::downgrade(self), Arc::clone(&self.is_finishing));
        let (ranker, readers) = (Arc::clone(&self.ranker), self.readers.clone());
        let finish = move || {
            let interrupt = || {
                (Weak::strong_count(&owner) > 0)
                    .then_some(())
                    .ok_or_else(|| Code::Cancelled.because(""))
            };
            let turn = |corpus: Corpus<'_>| {
                let deadline = Instant::now() + TURN;
                let effort = Effort {
                    deadline,
                    interrupt: &interrupt,
                    progress: &|_, _, _| {},
                    pace: Pace::Background,
                };
                ranker.update(corpus, effort).ok()
            };
            let mut before = None;
            while let Some(standing) = corpus_files.with_corpus(&readers, model.as_deref(), turn)
                && !standing.is_complete()
                && before.replace(standing.clone()) != Some(standing)
            {}
            is_finishing.store(false, Release);
        };
        if thread::Builder::new().name("holdall-rank".into()).spawn(finish).is_err() {
            self.is_finishing.store(false, Release);
        }
    }

    fn update_index(
        &self,
        path: Option<&Path>,
        time: Duration,
        progress: &(dyn Fn(Stage, u64, u64) + Sync),
    ) -> Result<SearchIndexState> {
        let (grants, interrupt) = (&self.grants, &|| Ok(()));
        let roots = || grants.roots().map(|(root, _)| root.into()).collect();
        let paths: Vec<PathBuf> = path.map_or_else(roots, |it| vec![it.into()]);
        let mut corpus_files = CorpusFiles::new(grants.clone());
        for path in &paths {
            let place = grants.locate(path, Follow::Yes)?;
            match place.as_folder() {
                Some(folder) => corpus_files.add_folder(
                    &folder,
                    Search::plain(NO_LIMIT).files(&Searched::new(grants, folder.clone()), None)?.0,
                    paths.len() == 1,
                ),
                None => corpus_files.add_file(&grants.open_place(&place)?),
            }
        }
        // One root may lie in another.
        corpus_files.files.sort_by(|a, b| a.0.cmp(&b.0));
        corpus_files.files.dedup_by(|a, b| a.0 == b.0);
        corpus_files.use_added_formats(&self.readers.renderer);

        let (model, ranker) = (self.options.model.get()?, &self.ranker);
        let effort =
            Effort { deadline: Instant::now() + time, interrupt, progress, pace: Pace::Thorough };
        let standing = corpus_files
            .with_corpus(&self.readers, model.as_deref(), |it| ranker.update(it, effort))?;
        let unreadable = standing
            .unreadable
            .into_iter()
            .map(|(file, why)| (grants.shown(&corpus_files.files[file].0), why));
        Ok(SearchIndexState {
            files: standing.files,
            unindexed: standing.unindexed,
            passages: standing.passages,
            unembedded: standing.unembedded,
            unreadable: unreadable.collect(),
            index_bytes: ranker.size(),
        })
    }
}
