//! Open folders, and stepping down from them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_base::Stamp;
use holdall_system::File;

use crate::directory::{Directory, Entry};

/// A folder that policy allows to be read.
#[derive(Clone)]
pub struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) directory: Arc<dyn Directory>,
}

impl Folder {
    /// Its real, absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn directory(&self) -> &dyn Directory {
        &*self.directory
    }

    /// Opens one of its entries that is a folder.
    pub fn open_folder(&self, entry: &Entry) -> io::Result<Self> {
        Ok(Self {
            path: self.path.join(&entry.name),
            directory: self.directory.open_folder(&entry.name)?,
        })
    }

    /// Opens one of its entries that is a file, and gives its size.
    pub fn open_file(&self, entry: &Entry) -> io::Result<(File, u64)> {
        self.directory.open_to_search(&entry.name)
    }

    pub fn stamp(&self, entry: &Entry) -> io::Result<Stamp> {
        Ok(self.directory.stat(&entry.name)?.stamp)
    }
}
