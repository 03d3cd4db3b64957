//! State that several machines share.

use std::sync::Arc;

use holdall_store::Backend;

use crate::Result;

/// PostgreSQL for the store and its locks, and perhaps a bucket for artifacts and earlier content.
/// The roots and the state folder must then be on a volume that all machines mount at one path.
#[derive(Clone, Debug)]
pub struct Storage(pub(crate) Arc<dyn Backend>);

impl Storage {
    /// `database` is a `postgresql://` URL. One more connection holds the locks. Nothing is
    /// connected to before a call needs it.
    #[cfg(feature = "cluster")]
    pub fn new(
        database: &str,
        max_connections: usize,
        bucket: Option<&crate::BucketOptions>,
    ) -> Result<Self> {
        holdall_web::use_ring();
        Ok(Self(Arc::new(holdall_store::Cluster::new(database, max_connections, bucket)?)))
    }

    /// Brings all that an earlier release has stored to the present format. A workspace needs no such call to be opened.
    pub fn upgrade(&self) -> Result<()> {
        Ok(self.0.upgrade()?)
    }

    /// Fails unless its servers answer.
    pub fn check(&self) -> Result<()> {
        Ok(self.0.check()?)
    }
}
