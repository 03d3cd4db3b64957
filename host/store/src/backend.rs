//! State that several machines share.

use std::fmt::Debug;
use std::path::Path;
use std::time::SystemTime;

use crate::error::Result;
use crate::records::Retention;
use crate::store::Store;

/// Names one workspace among all.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    /// Empty if there are no tenants.
    pub tenant: &'a str,
    pub workspace: &'a str,
}

pub trait Backend: Debug + Send + Sync {
    fn open(&self, key: Key<'_>, retention: Retention) -> Result<Box<dyn Store>>;

    /// Where a workspace's artifacts go, if not to its folder.
    fn artifacts(&self, key: Key<'_>) -> Option<Box<dyn Blobs>>;

    /// None if another process has it. Threads of one process must take turns by other means.
    fn try_lock(&self, name: &str) -> Result<Option<Box<dyn Lock>>>;

    /// Copies a store's file in, whole or not at all.
    fn import(&self, key: Key<'_>, file: &Path) -> Result<MigrationOutcome>;

    /// Erases one workspace.
    fn remove(&self, key: Key<'_>) -> Result<()>;

    /// Erases every workspace of a tenant.
    fn erase(&self, tenant: &str) -> Result<()>;

    /// Brings every workspace to the present format, which opening one does only for that one.
    fn upgrade(&self) -> Result<()>;

    /// Fails unless its servers answer.
    fn check(&self) -> Result<()>;
}

/// What became of a store that was to be copied in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MigrationOutcome {
    Copied,
    CopiedBefore,
    /// Nothing was copied, since the workspace has changes or buffers of its own here.
    InTheWay,
}

/// Dropping it releases it. So does the death of its holder, or of its server.
pub trait Lock: Send + Sync {
    /// Fails if it has been lost.
    fn check(&self) -> Result<()>;
}

/// Files in a bucket. Their names are relative paths.
pub trait Blobs: Send + Sync {
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()>;

    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;

    /// All in a folder, at any depth.
    fn list(&self, folder: &str) -> Result<Vec<Blob>>;

    fn remove(&self, names: Vec<String>) -> Result<()>;

    fn clear(&self, folder: &str) -> Result<()> {
        self.remove(self.list(folder)?.into_iter().map(|it| it.name).collect())
    }
}

pub struct Blob {
    pub name: String,
    pub bytes: u64,
    pub modified: SystemTime,
}
