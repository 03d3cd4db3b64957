//! Opening a workspace.

use std::path::Path;

use holdall_engine::Family;
use holdall_tree::remove_folder;

use crate::folders::Folders;
use crate::{Host, Plugin, Policy, Result, Workspace};

impl Host {
    /// Opens a policy's roots.
    pub fn open(&self, mut policy: Policy) -> Result<Workspace> {
        holdall_processes::check_hosts(&policy.programs.allow_hosts)?;
        if let Some(tenant) = &self.0.settings.tenant {
            crate::apart::admit(tenant, &self.0.folders, &mut policy)?;
        }
        // Another process may trust the platform's folders, even if this one uses others.
        let platform = Folders::platform();
        policy.private.extend(platform.iter().chain([&self.0.folders]).flat_map(Folders::private));
        policy.private.extend(self.0.settings.embedding_model.clone());
        // An MCP client may name its roots later.
        let fork = policy.fork.take().filter(|_| !policy.roots.is_empty());
        let workspace = Workspace::open(self.clone(), policy)?;
        fork.map_or_else(|| Ok(workspace.clone()), |name| workspace.fork(&name))
    }

    /// Opens a policy whose first root has moved, with the history that it had at `earlier_path`.
    /// From then on, [`Host::open`] finds that history too. Nothing may be using either workspace.
    pub fn rejoin(&self, policy: Policy, earlier_path: impl AsRef<Path>) -> Result<Workspace> {
        self.open(policy.clone())?.journal.rejoin(earlier_path.as_ref())?;
        let workspace = self.open(policy)?;
        // The indexes know files by their earlier paths.
        let _ = remove_folder(&self.0.folders.indexes().join(workspace.journal.key()));
        Ok(workspace)
    }

    /// Compiles and links a plugin as its first call would, without adding it or running it.
    pub fn check(&self, plugin: Plugin) -> Result<()> {
        // Every workspace has the same imports, so an empty one will do.
        let workspace = Workspace::open(self.clone(), Policy::default())?;
        self.0.runner.check(&Family::new(plugin), &workspace.capabilities)
    }
}
