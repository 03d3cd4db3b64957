//! Copying the state folder to shared storage.

use std::path::Path;

use holdall_journal::Journal;
use holdall_store::{Key, MigrationOutcome};
use holdall_tree::children;
use percent_encoding::percent_decode_str;

use crate::{Code, Host, Result, Storage};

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

impl Host {
    /// Copies every workspace in the state folder, of every tenant, to [`Settings::storage`](crate::Settings::storage).
    /// Nothing may be using them. It deletes nothing, and can be run again after a failure.
    pub fn migrate(&self, mut report: impl FnMut(Migrated)) -> Result<()> {
        let none = || {
            Code::InvalidArgument.because("there is nowhere to migrate to. Configure `[storage]`.")
        };
        let Storage(backend) = self.0.settings.storage.as_ref().ok_or_else(none)?;
        backend.upgrade()?;
        let name = |path: &Path| {
            percent_decode_str(&path.file_name().unwrap_or_default().to_string_lossy())
                .decode_utf8_lossy()
                .into_owned()
        };
        let [tenants, _] = self.0.folders.tenants();
        let tenants = children(&tenants).map(|state| (Some(name(&state)), state));
        for (tenant, state) in tenants.chain([(None, self.0.folders.top_state.clone())]) {
            let workspaces = children(&state.join(Journal::FOLDERS));
            for folder in workspaces.flat_map(|it| Journal::fork_states(&it).chain([it])) {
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
