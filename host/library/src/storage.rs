//! State that several machines share.

use std::path::Path;
use std::sync::Arc;

use holdall_journal::Journal;
use holdall_store::{Backend, Key, MigrationOutcome};
use holdall_tree::children;
use percent_encoding::percent_decode_str;

use crate::{Code, Host, Result};

/// PostgreSQL for the store and its locks, and perhaps a bucket for artifacts and earlier content.
/// The roots and the state folder must then be on a volume that all machines mount at one path.
#[derive(Clone, Debug)]
pub struct Storage(pub(crate) Arc<dyn Backend>);

/// What [`Host::migrate`] did with one workspace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migrated {
    pub tenant: Option<String>,
    /// The name of its folder.
    pub workspace: String,
    pub store: MigrationOutcome,
    pub artifacts: usize,
}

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

    /// Fails unless its servers answer.
    pub fn check(&self) -> Result<()> {
        Ok(self.0.check()?)
    }
}

impl Host {
    /// Copies every workspace in the state folder, of every tenant, to [`Settings::storage`](crate::Settings::storage).
    /// Nothing may be using them. It deletes nothing, and can be run again after a failure.
    pub fn migrate(&self, mut report: impl FnMut(Migrated)) -> Result<()> {
        let none = || {
            Code::InvalidArgument.because("there is nowhere to migrate to. Configure `[storage]`.")
        };
        let Storage(backend) = self.0.settings.storage.as_ref().ok_or_else(none)?;
        let name = |path: &Path| {
            percent_decode_str(&path.file_name().unwrap_or_default().to_string_lossy())
                .decode_utf8_lossy()
                .into_owned()
        };
        let [tenants, _] = self.0.folders.tenants();
        let tenants = children(&tenants).map(|state| (Some(name(&state)), state));
        for (tenant, state) in tenants.chain([(None, self.0.folders.top_state.clone())]) {
            for folder in children(&state.join(Journal::FOLDERS)) {
                let (workspace, file) = (name(&folder), folder.join(Journal::STORE_FILE));
                let key =
                    Key { tenant: tenant.as_deref().unwrap_or_default(), workspace: &workspace };
                let upload = |blobs: Box<_>| {
                    holdall_addresses::upload_artifacts(&folder.join(Journal::FILES), &*blobs)
                };
                let artifacts = backend.artifacts(key).map_or(Ok(0), upload)?;
                if file.exists() {
                    let store = backend.import(key, &file)?;
                    report(Migrated { tenant: tenant.clone(), workspace, store, artifacts });
                }
            }
        }
        Ok(())
    }
}
