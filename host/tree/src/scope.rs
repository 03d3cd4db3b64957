//! The part of a workspace that one plugin has been granted.

use std::path::{Path, PathBuf};

use holdall_base::{Code, Result};

use crate::grants::Grants;
use crate::resolve::{Follow, Place};

/// Its folders start at the first root, and `.` is every root.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub grants: &'a Grants,
    pub read: &'a [String],
    pub change: &'a [String],
}

impl Scope<'_> {
    /// Finds where a path leads, if the plugin may read there.
    pub fn locate_to_read(&self, path: &Path, follow: Follow) -> Result<Place> {
        self.locate_within(self.read, "read", path, follow)
    }

    pub fn locate_to_change(&self, path: &Path, follow: Follow) -> Result<Place> {
        self.locate_within(self.change, "change", path, follow)
    }

    pub fn reads_all(&self) -> bool {
        self.read.iter().any(|it| it == ".")
    }

    /// Each folder that it may read, by its absolute and its relative name.
    pub fn readable_names(&self) -> Vec<String> {
        let roots: Vec<_> = self.grants.roots().map(|(root, _)| root.to_owned()).collect();
        let names = |folder: &String| {
            let absolute = match &**folder {
                "." => roots.clone(),
                _ => roots.iter().take(1).map(|root| root.join(folder)).collect(),
            };
            let absolute =
                absolute.into_iter().filter_map(|it| it.into_os_string().into_string().ok());
            absolute.chain([folder.clone()])
        };
        self.read.iter().flat_map(names).collect()
    }

    /// The real paths of the folders that it may change. None if that is all of them.
    pub fn changeable(&self) -> Option<Vec<PathBuf>> {
        self.real_folders(self.change)
    }

    fn locate_within(
        &self,
        folders: &[String],
        verb: &str,
        path: &Path,
        follow: Follow,
    ) -> Result<Place> {
        let located = self.grants.locate(path, follow);
        let Some(real) = self.real_folders(folders) else { return located };
        let is_within = |path: &Path| real.iter().any(|folder| path.starts_with(folder));
        let first_root = self.grants.roots().next().map_or(Path::new(""), |(root, _)| root);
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
        let first = self.grants.roots().take(1);
        Some(first.flat_map(|(root, _)| folders.iter().map(|folder| root.join(folder))).collect())
    }
}
