//! Erasing a tenant or a workspace.

use std::fs;
use std::time::Duration;

use holdall_journal::Journal;
use holdall_tree::{children, remove_folder};

use crate::folders::Folders;
use crate::tenant_folders::{ID, SHARED, is_erased, tenant_folder_name};
use crate::{Code, Error, Host, Result, Settings, Workspace, apart};

/// A cache can be made a moment before its workspace has any state.
const YOUNG: Duration = Duration::from_secs(5);

/// Whether the state folder holds anything of the tenant that the settings name.
#[doc(hidden)]
pub fn has_tenant(settings: &Settings) -> Result<bool> {
    let [states, _] = Folders::top(settings)?.tenants();
    Ok(states.join(tenant_folder_name(settings.tenant.as_deref().unwrap_or_default())?).exists())
}

impl Workspace {
    /// Ends its commands, and erases all that is kept for it: forks, history, sessions, artifacts and caches. Its roots and the
    /// audit log stay as they are. Drop its sessions first.
    pub fn erase(self) -> Result<()> {
        self.journal.fork_names().iter().try_for_each(|name| self.discard_fork(name))?;
        self.end_commands();
        self.capabilities.all().try_for_each(|capability| capability.purge())?;
        let Self { host, journal, capabilities, schemes, policy, .. } = self;
        drop((capabilities, schemes));
        journal.erase()?;
        host.0
            .settings
            .tenant
            .iter()
            .for_each(|tenant| apart::release(tenant, &host.0.folders, &policy));
        Ok(())
    }
}

impl Host {
    /// Erases all that is kept for this host's tenant, here and in any [`Storage`](crate::Storage):
    /// history, sessions, artifacts, plugins, caches and the audit log. Its roots stay as they are.
    pub fn erase_tenant(self) -> Result<()> {
        let (settings, folders) = (&self.0.settings, &self.0.folders);
        let tenant = settings
            .tenant
            .as_ref()
            .ok_or_else(|| Code::InvalidArgument.because("no tenant is named. Give one."))?;
        if settings.storage.is_none() && folders.state.join(SHARED).exists() {
            return Err(Code::InvalidArgument.because("the tenant has state in a database too. Give the configuration with its [storage]."));
        }
        // From here on, a service stops using what it has open.
        let _ = fs::remove_file(folders.state.join(ID));
        settings.storage.iter().try_for_each(|storage| storage.0.erase(tenant))?;
        remove_folder(&folders.state)
            .map_err(|error| Error::io("cannot erase the tenant's state", &error))?;
        self.drop_erased_caches()
    }

    /// Whether any process has erased this host's tenant since the host was built. If so, build another.
    pub fn is_erased(&self) -> bool {
        self.0.settings.tenant.is_some() && is_erased(&self.0.folders.state, &self.0.folders.cache)
    }

    /// Deletes this machine's caches of the tenants, and of their workspaces, that have been erased. A service calls it now and then.
    pub fn drop_erased_caches(&self) -> Result<()> {
        let [states, caches] = self.0.folders.tenants();
        for tenant in children(&caches) {
            let state = states.join(tenant.file_name().unwrap_or_default());
            for cache in children(&tenant) {
                let is_left_over = |it: &std::path::PathBuf| {
                    !state
                        .join(Journal::FOLDERS)
                        .join(it.file_name().unwrap_or_default())
                        .try_exists()
                        .unwrap_or(true)
                        && it
                            .metadata()
                            .and_then(|it| it.modified())
                            .is_ok_and(|it| it.elapsed().is_ok_and(|it| it > YOUNG))
                };
                let gone: Vec<_> = match is_erased(&state, &cache) {
                    true => vec![cache],
                    false => Folders::of_workspaces(&cache)
                        .iter()
                        .flat_map(|it| children(it))
                        .filter(is_left_over)
                        .collect(),
                };
                gone.iter()
                    .try_for_each(|it| remove_folder(it))
                    .map_err(|error| Error::io("cannot erase a tenant's cache", &error))?;
            }
            let _ = fs::remove_dir(&tenant);
        }
        Ok(())
    }
}
