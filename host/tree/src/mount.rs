//! Folders that are reached by an address, and never by their own path.
//!
//! A mount joins a copy of the grants for one call. The same walk, search and commit then serve it
//! as they serve a root, and every path in it is shown as its address.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::policy::Access;
use crate::tree::Tree;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mount {
    /// What stands for the folder, such as `work://shared`.
    pub address: String,
    /// Absolute, or from the first root. Within a root, no link may lead it out of the grants.
    pub folder: PathBuf,
    pub access: Access,
    pub changes_in_plan_mode: bool,
    /// It is the host's own state, to which the user's rules do not apply.
    pub is_own: bool,
    /// Relative paths that are left out of it.
    pub hidden: Vec<PathBuf>,
    pub(crate) tree: Option<Arc<dyn Tree>>,
}

impl Mount {
    /// For reading only.
    pub fn new(address: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        let (address, folder) = (address.into(), folder.into());
        Self {
            address,
            folder,
            access: Access::ReadOnly,
            changes_in_plan_mode: false,
            is_own: false,
            hidden: Vec::new(),
            tree: None,
        }
    }

    /// One whose files are not on a disk. It is for reading only, until it is made [`Mount::writable`].
    pub fn of_tree(address: impl Into<String>, tree: impl Tree + 'static) -> Self {
        let address = address.into();
        // It needs a path of its own among the other mounts.
        let folder = Path::new("/").join(address.replace('%', "%25").replace('/', "%2F"));
        Self { tree: Some(Arc::new(tree)), ..Self::new(address, folder) }
    }

    #[must_use]
    pub fn writable(self) -> Self {
        Self { access: Access::ReadWrite, ..self }
    }

    #[must_use]
    pub fn own(self) -> Self {
        Self { is_own: true, ..self }
    }

    /// The address of a path within it.
    pub fn address_of(&self, relative: &Path) -> String {
        let relative = relative.to_string_lossy().replace('%', "%25").replace('#', "%23");
        let slash = if relative.is_empty() || self.address.ends_with('/') { "" } else { "/" };
        format!("{}{slash}{relative}", self.address)
    }
}
