//! One commit at a time in each folder whose files change.

use std::collections::BTreeSet;

use holdall_base::{Interrupt, Result};
use holdall_store::Step;
use holdall_system::File;
use holdall_tree::{Follow, Grants, Place};

/// Each is held open. A file in any other folder is still looked at again as it is replaced.
const MAX_LOCKED_FOLDERS: usize = 500;

/// Servers with different state folders may share a root, and have only its folders in common.
pub(super) struct FolderLocks {
    _held: Vec<File>,
}

impl FolderLocks {
    /// Takes them in the order of their inodes, so that no two commits wait for each other.
    #[cfg(unix)]
    pub(super) fn of(places: &[Place], interrupt: Interrupt<'_>) -> Result<Self> {
        use std::collections::BTreeMap;
        use std::fs::TryLockError;
        use std::os::unix::fs::MetadataExt;

        // A drop box cannot be opened, and some network file systems lock no folder.
        let opened = places.iter().filter_map(|place| {
            let folder = place.last_folder().0.open_to_lock()?;
            folder.metadata().ok().map(|it| ((it.dev(), it.ino()), folder))
        });
        let held: Vec<File> = opened.collect::<BTreeMap<_, _>>().into_values().collect();
        let patient = super::lock::patiently(interrupt, "the lock of a file's folder");
        for folder in &held {
            let is_taken = || matches!(folder.try_lock(), Err(TryLockError::WouldBlock));
            holdall_tree::poll(&patient, || Ok((!is_taken()).then_some(())))?;
        }
        Ok(Self { _held: held })
    }

    /// WASI locks no folder.
    #[cfg(not(unix))]
    pub(super) fn of(_: &[Place], _: Interrupt<'_>) -> Result<Self> {
        Ok(Self { _held: Vec::new() })
    }

    /// A path that cannot be reached is left for the caller to report.
    pub(super) fn of_steps(
        grants: &Grants,
        steps: &[Step],
        interrupt: Interrupt<'_>,
    ) -> Result<Self> {
        let folders: BTreeSet<_> = steps.iter().filter_map(|it| it.path.parent()).collect();
        let places = folders
            .into_iter()
            .take(MAX_LOCKED_FOLDERS)
            .filter_map(|it| grants.locate(it, Follow::No).ok());
        Self::of(&places.collect::<Vec<_>>(), interrupt)
    }
}
