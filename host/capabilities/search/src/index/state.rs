//! What an index holds, which its searches and its learning share.

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use holdall_tree::Grants;

use super::watched_tree::WatchedTree;

/// One root's index. It does nothing until it is started, or finds that an earlier one was stored.
pub struct Index {
    pub(super) grants: Grants,
    pub(super) root: PathBuf,
    /// Holds the stored filters.
    pub(super) folder: PathBuf,
    pub(super) max_bytes: usize,
    pub(super) tree: Mutex<Option<WatchedTree>>,
    pub(super) is_learning: AtomicBool,
}
