//! A root with one file replaced, at the cost of the folders on the way to that file.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use holdall_base::{Error, Result};
use holdall_tree::{Follow, Grants};

/// The folders down to the file are real, and all else in them is a link to the original. So a
/// checker finds the project's headers, modules and manifests where it expects them.
pub(super) struct Shadow<'a> {
    original: &'a Path,
    pub(super) root: PathBuf,
}

impl<'a> Shadow<'a> {
    pub(super) fn build(
        grants: &Grants,
        original: &'a Path,
        file: &Path,
        content: &[u8],
        within: &Path,
    ) -> Result<Self> {
        let failed = |error: io::Error| Error::io("cannot copy the file for its checker", &error);
        let shadow = Self { original, root: within.join("copy") };
        fs::create_dir_all(shadow.twin(file.parent().unwrap_or(original))).map_err(failed)?;
        fs::write(shadow.twin(file), content).map_err(failed)?;
        for path in file.ancestors().skip(1).take_while(|it| it.starts_with(original)) {
            let Some(folder) = grants.locate(path, Follow::Yes)?.as_folder() else { continue };
            for entry in grants.entries(&folder).map_err(failed)? {
                let target = path.join(entry.name());
                if !file.starts_with(&target) {
                    symlink(&target, shadow.twin(&target)).map_err(failed)?;
                }
            }
        }
        Ok(shadow)
    }

    /// The path that stands for one in the original.
    pub(super) fn twin(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix(self.original).unwrap_or(Path::new("")))
    }
}
