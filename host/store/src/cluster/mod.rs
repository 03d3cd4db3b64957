//! PostgreSQL, with an S3 bucket if there is one.
//!
//! All workspaces share one set of tables. A transaction chooses a workspace, and then works on views that show only its rows.
//! So the statements are those that SQLite runs, and none of them can reach another tenant's rows.

mod bucket;
mod connection;
mod import;
mod locks;
mod pool;
mod tables;
mod tls;
mod waiting;
mod workspaces;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use self::bucket::Bucket;
pub use self::bucket::BucketOptions;
use self::locks::{Locks, lock_id};
use self::pool::Pool;
use self::tables::Tables;
use crate::backend::{Backend, Blobs, Key, Lock, MigrationOutcome};
use crate::error::Result;
use crate::records::Retention;
use crate::sql::SqlStore;
use crate::sqlite::Sqlite;
use crate::store::Store;

/// Making one connects to nothing.
pub struct Cluster {
    pool: Arc<Pool>,
    locks: Locks,
    bucket: Option<Bucket>,
}

impl Cluster {
    /// `database` is a `postgresql://` URL. rustls must have been given its cryptography.
    pub fn new(
        database: &str,
        max_connections: usize,
        bucket: Option<&BucketOptions>,
    ) -> Result<Self> {
        let pool = Arc::new(Pool::new(database, max_connections)?);
        Ok(Self {
            locks: Locks::new(Arc::clone(&pool)),
            pool,
            bucket: bucket.map(Bucket::new).transpose()?,
        })
    }

    fn tables(&self, key: Key<'_>) -> Result<Tables> {
        Tables::open(Arc::clone(&self.pool), hashed(key), self.folder(key, "contents"))
    }

    fn folder(&self, key: Key<'_>, name: &str) -> Option<Bucket> {
        let bucket = self.bucket.as_ref()?;
        Some(bucket.folder(&digest(key.tenant)).folder(&digest(key.workspace)).folder(name))
    }
}

impl Backend for Cluster {
    fn open(&self, key: Key<'_>, retention: Retention) -> Result<Box<dyn Store>> {
        Ok(Box::new(SqlStore { database: self.tables(key)?, retention }))
    }

    fn artifacts(&self, key: Key<'_>) -> Option<Box<dyn Blobs>> {
        Some(Box::new(self.folder(key, "artifacts")?))
    }

    fn try_lock(&self, name: &str) -> Result<Option<Box<dyn Lock>>> {
        self.locks.try_take(lock_id(name))
    }

    fn import(&self, key: Key<'_>, file: &Path) -> Result<MigrationOutcome> {
        import::copy(&Sqlite::open(file)?, &self.tables(key)?)
    }

    fn remove(&self, key: Key<'_>) -> Result<()> {
        workspaces::erase(&self.pool, &hashed(key))?;
        self.bucket
            .iter()
            .try_for_each(|bucket| bucket.folder(&digest(key.tenant)).clear(&digest(key.workspace)))
    }

    fn erase(&self, tenant: &str) -> Result<()> {
        workspaces::erase(&self.pool, &digest(tenant))?;
        self.bucket.iter().try_for_each(|bucket| bucket.clear(&digest(tenant)))
    }

    fn upgrade(&self) -> Result<()> {
        workspaces::take_in_all_schemas(&self.pool)
    }

    fn check(&self) -> Result<()> {
        self.pool.take("SELECT 1")?;
        self.bucket.iter().try_for_each(|bucket| bucket.list("none").map(drop))
    }
}

fn hashed(key: Key<'_>) -> String {
    format!("{}_{}", digest(key.tenant), digest(key.workspace))
}

/// Its addresses hold passwords.
impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").finish_non_exhaustive()
    }
}

fn digest(name: &str) -> String {
    blake3::hash(name.as_bytes()).to_hex()[..26].into()
}
