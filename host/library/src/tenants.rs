//! Erasing a tenant.

use std::fs;

use holdall_tree::{children, remove_folder};

use crate::folders::Folders;
use crate::tenant_folders::{ID, SHARED, is_erased, tenant_folder_name};
use crate::{Code, Error, Host, Result, Settings};

/// Whether the state folder holds anything of the tenant that the settings name.
#[doc(hidden)]
pub fn has_tenant(settings: &Settings) -> Result<bool> {
    let [states, _] = Folders::top(settings)?.tenants();
    Ok(states.join(tenant_folder_name(settings.tenant.as_deref().unwrap_or_default())?).exists())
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

    /// Deletes this machine's caches of the tenants that have been erased. A service calls it now and then.
    pub fn drop_erased_caches(&self) -> Result<()> {
        let [states, caches] = self.0.folders.tenants();
        for tenant in children(&caches) {
            let state = states.join(tenant.file_name().unwrap_or_default());
            for cache in children(&tenant).filter(|cache| is_erased(&state, cache)) {
                remove_folder(&cache)
                    .map_err(|error| Error::io("cannot erase a tenant's cache", &error))?;
                let _ = fs::remove_dir(&tenant);
            }
        }
        Ok(())
    }
}
