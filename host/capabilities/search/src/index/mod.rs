//! Keeping a root's file list and filters true.
//!
//! The kernel queues an event before the call that caused it returns. So [`Index::current`] empties
//! that queue, forgets whatever it touches, and only then hands out the tree: what is forgotten is
//! scanned as if there were no index. A background thread learns it again. Some writes make no event,
//! so a search also compares the stamp of each file that it rules out.

mod filters;
mod learn;
mod state;
mod watched_tree;
mod watcher;

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};
use std::thread;

use holdall_base::{Code, Interrupt, Result, locked};
use holdall_matching::Visit;
use holdall_tree::{Follow, Grants};

use self::learn::Learner;
pub use self::state::Index;
pub use self::watched_tree::Tally;
use self::watched_tree::WatchedTree;
use crate::searched::Node;

impl Index {
    /// The filters may take `max_bytes`, in memory and in `folder`. Files beyond that are scanned.
    pub fn new(grants: Grants, root: PathBuf, folder: PathBuf, max_bytes: usize) -> Arc<Self> {
        let (tree, is_learning) = Default::default();
        Arc::new(Self { grants, root, folder, max_bytes, tree, is_learning })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The root as it is now, as far as that is known.
    pub fn current(self: &Arc<Self>) -> Option<Arc<Node>> {
        let mut held = locked(&self.tree);
        held.take_if(|tree| !tree.is_of_the_root());
        let tree = held.as_mut()?;
        tree.catch_up();
        let (top, has_work) = (tree.top().cloned(), tree.has_work());
        drop(held);
        if has_work {
            self.learn_in_background();
        }
        top
    }

    pub fn is_stored(&self) -> bool {
        filters::path_in(&self.folder).exists()
    }

    /// Starts to index in the background, unless this system cannot tell of every change.
    pub fn start(self: &Arc<Self>) {
        match self.plant() {
            Ok(true) => self.learn_in_background(),
            Ok(false) => {}
            Err(error) => tracing::debug!("{error}"),
        }
    }

    /// Indexes on this thread, and stores the result. `progress` is told what is done so far.
    pub fn build(
        self: &Arc<Self>,
        interrupt: Interrupt<'_>,
        progress: &dyn Fn(Tally),
    ) -> Result<Tally> {
        self.plant()?;
        let mut learner = Learner::default();
        while self.is_learning.swap(true, Acquire) {
            interrupt()?;
            thread::sleep(std::time::Duration::from_millis(10));
        }
        let _done = Learning(Arc::downgrade(self));
        while learner.step(self) {
            interrupt()?;
            progress(learner.tally);
        }
        learner.store(self, true)?;
        Ok(locked(&self.tree).as_ref().map(WatchedTree::tally).unwrap_or_default())
    }

    /// What is stored. None if nothing is, or it must be built again.
    pub fn stored(&self) -> Option<Tally> {
        let files = filters::load(&self.folder, usize::MAX)?;
        let file_bytes = files.iter().map(|it| it.stamp.size).sum();
        Some(Tally { files: files.len() as u64, file_bytes })
    }

    /// Visits the stored filters. False if there are none, or they then prove to be damaged.
    pub fn each_stored(&self, visit: Visit<'_>) -> bool {
        filters::each(&self.folder, visit).is_some()
    }

    /// Forgets all that is in memory.
    pub fn stop(&self) {
        *locked(&self.tree) = None;
    }

    /// False if there was a tree already.
    fn plant(&self) -> Result<bool> {
        let mut tree = locked(&self.tree);
        if tree.is_some() {
            return Ok(false);
        }
        let unfit = |why: &dyn std::fmt::Display| {
            let root = self.root.display();
            Code::Unsupported
                .because(format!("{root} cannot be watched ({why}), so grep scans it."))
        };
        let root = self.grants.locate(&self.root, Follow::No)?.as_folder();
        let root = root.ok_or_else(|| unfit(&"it is no folder"))?;
        *tree = Some(WatchedTree::new(self.grants.clone(), root).map_err(|error| unfit(&error))?);
        Ok(true)
    }

    fn learn_in_background(self: &Arc<Self>) {
        if self.is_learning.swap(true, Acquire) {
            return;
        }
        // The thread ends with the index.
        let learning = Learning(Arc::downgrade(self));
        let _ = thread::Builder::new().name("holdall-index".into()).spawn(move || {
            let mut learner = Learner::default();
            while let Some(index) = learning.0.upgrade() {
                if !learner.step(&index) {
                    let stored = learner.store(&index, false);
                    return stored.unwrap_or_else(|error| tracing::warn!("{error}"));
                }
            }
        });
    }
}

/// The turn to learn, which one thread has at a time.
struct Learning(Weak<Index>);

impl Drop for Learning {
    fn drop(&mut self) {
        if let Some(index) = self.0.upgrade() {
            index.is_learning.store(false, Release);
        }
    }
}
