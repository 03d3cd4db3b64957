//! The part of a workspace that one plugin has been granted.

use std::path::{Path, PathBuf};

use holdall_base::{Code, Result};
use holdall_tree::{Follow, Place};

use crate::state::State;

impl State {
    /// Finds where a path leads, if the plugin may read there.
    pub fn locate_to_read(&self, path: &Path, follow: Follow) -> Result<Place> {
        self.locate_within(&self.allowed.read, "read", path, follow)
    }

    pub fn locate_to_change(&self, path: &Path, follow: Follow) -> Result<Place> {
        self.locate_within(&self.allowed.change, "change", path, follow)
    }

    /// The real paths of the folders that it may change. None if that is all of them.
    pub fn changeable(&self) -> Option<Vec<PathBuf>> {
        self.real_folders(&self.allowed.change)
    }

    fn locate_within(
        &self,
        folders: &[String],
        verb: &str,
        path: &Path,
        follow: Follow,
    ) -> Result<Place> {
        let located = self.call.grants().locate(path, follow);
        let Some(real) = self.real_folders(folders) else { return located };
        let is_within = |path: &Path| real.iter().any(|folder| path.starts_with(folder));
        let first_root = self.call.grants().roots().next().map_or(Path::new(""), |(root, _)| root);
        let is_plain = !path.iter().any(|name| name == "..");
        match located {
            Ok(place) if is_within(place.path()) => Ok(place),
            // Why a path fails could tell what exists, so that is said only of its own folders.
            Err(error) if is_plain && is_within(&first_root.join(path)) => Err(error),
            _ => Err(Code::OutsideGrant.because(format!(
                "this tool may {verb} only {}, and {} is not there.",
                if folders.is_empty() { "its own files".into() } else { folders.join(", ") },
                path.display()
            ))),
        }
    }

    /// By name from the first root, so a granted folder that is a link grants nothing.
    fn real_folders(&self, folders: &[String]) -> Option<Vec<PathBuf>> {
        if folders.iter().any(|folder| folder == ".") {
            return None;
        }
        let first = self.call.grants().roots().take(1);
        Some(first.flat_map(|(root, _)| folders.iter().map(|folder| root.join(folder))).collect())
    }
}
