//! A workspace's indexes: one for grep and glob in each root, and one for ranked search.

mod model;
mod shelf;
mod upkeep;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use holdall_ranking::{Corpus, Job, Model, Pace, Ranker};
use holdall_render::Renderer;
use holdall_search::{Index, Node};
use holdall_workspace::Grants;

pub(crate) use self::model::ModelSlot;
pub(crate) use self::shelf::Shelf;
pub use self::upkeep::{GrepIndexState, IndexProgress, SearchIndexState};
use crate::{Code, Settings};

/// Work in the background goes on in turns of this length, for as long as each gets further.
const TURN: Duration = Duration::from_secs(120);

pub(crate) struct Indexes {
    /// All that they store. It may be deleted at any time.
    folder: PathBuf,
    roots: Vec<Arc<Index>>,
    /// Listing this many entries makes a search start its root's index. None if it never does.
    threshold: Option<u64>,
    pub(crate) ranker: Arc<Ranker>,
    renderer: Arc<Renderer>,
    is_finishing: Arc<AtomicBool>,
}

impl Indexes {
    pub(crate) fn new(
        folder: PathBuf,
        grants: &Grants,
        renderer: Arc<Renderer>,
        settings: &Settings,
    ) -> Self {
        let max_bytes = usize::try_from(settings.grep_index_bytes).unwrap_or(usize::MAX);
        let roots = grants.roots().filter(|_| max_bytes > 0).map(|(root, _)| {
            let key = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
            Index::new(grants.clone(), root.into(), folder.join("grep").join(&key[..32]), max_bytes)
        });
        Self {
            roots: roots.collect(),
            threshold: settings.index_in_background.then_some(settings.grep_index_min_files),
            ranker: Arc::new(Ranker::new(folder.join("search"))),
            folder,
            renderer,
            is_finishing: Arc::default(),
        }
    }

    /// What is known of the root that a search starts in.
    pub(crate) fn known(&self, root: &Path) -> Option<Arc<Node>> {
        self.of(root)?.current()
    }

    /// Tells of a search that had no index.
    pub(crate) fn note_scan(&self, root: &Path, listed: u64) {
        if let Some(index) = self.of(root)
            && self.threshold.is_some_and(|threshold| listed >= threshold || index.is_stored())
        {
            index.start();
        }
    }

    pub(crate) fn with_corpus<T>(
        &self,
        shelf: &Shelf,
        model: Option<&Model>,
        work: impl FnOnce(Corpus<'_>) -> T,
    ) -> T {
        shelf.with_corpus(&self.renderer, model, work)
    }

    /// Indexes what a call had no time for. It stops when the workspace is closed.
    pub(crate) fn finish_in_background(self: &Arc<Self>, shelf: Shelf, model: Option<Arc<Model>>) {
        if self.is_finishing.swap(true, Acquire) {
            return;
        }
        let (owner, is_finishing) = (Arc::downgrade(self), Arc::clone(&self.is_finishing));
        let (ranker, renderer) = (Arc::clone(&self.ranker), Arc::clone(&self.renderer));
        let finish = move || {
            let interrupt = || {
                (Weak::strong_count(&owner) > 0)
                    .then_some(())
                    .ok_or_else(|| Code::Cancelled.because(""))
            };
            let turn = |corpus: Corpus<'_>| {
                let deadline = Instant::now() + TURN;
                let job = Job {
                    deadline,
                    interrupt: &interrupt,
                    progress: &|_, _, _| {},
                    pace: Pace::Background,
                };
                ranker.update(corpus, job).ok()
            };
            let mut before = None;
            while let Some(standing) = shelf.with_corpus(&renderer, model.as_deref(), turn)
                && !standing.is_complete()
                && before.replace(standing.clone()) != Some(standing)
            {}
            is_finishing.store(false, Release);
        };
        if thread::Builder::new().name("holdall-rank".into()).spawn(finish).is_err() {
            self.is_finishing.store(false, Release);
        }
    }

    fn of(&self, root: &Path) -> Option<&Arc<Index>> {
        self.roots.iter().find(|index| index.root() == root)
    }
}
