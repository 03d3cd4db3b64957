//! Open files.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_base::{Error, Result};
use holdall_store::Attributes;
use holdall_system::{File, FileExt, nameless_file};

use crate::directory::{FilePart, read_attributes};
use crate::folder::Folder;
use crate::stat::Stat;

/// Something that policy allows to be read.
#[derive(Clone)]
pub enum Handle {
    File(FileHandle),
    Folder(Folder),
}

/// A regular file, open for reading.
#[derive(Clone)]
pub struct FileHandle {
    pub(crate) path: PathBuf,
    pub(crate) file: Arc<File>,
    pub(crate) opened_as: Stat,
}

impl Handle {
    /// Its real, absolute path.
    pub fn path(&self) -> &Path {
        match self {
            Self::File(file) => &file.path,
            Self::Folder(folder) => &folder.path,
        }
    }

    /// As it is now.
    pub fn stat(&self) -> io::Result<Stat> {
        match self {
            Self::File(file) => file.stat(),
            Self::Folder(folder) => folder.directory.stat(".".as_ref()),
        }
    }
}

impl FileHandle {
    /// Content that is in no mount. `name` stands for its path, and must not be absolute.
    pub fn in_memory(name: String, bytes: &[u8]) -> Result<Self> {
        let made = || {
            let file = nameless_file()?;
            file.write_all_at(bytes, 0)?;
            io::Result::Ok((Stat::of_file(&file)?, file))
        };
        let (opened_as, file) = made().map_err(|error| Error::io(&name, &error))?;
        Ok(Self { path: name.into(), file: Arc::new(file), opened_as })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self) -> &Arc<File> {
        &self.file
    }

    /// Its size at the time it was opened.
    pub fn size(&self) -> u64 {
        self.opened_as.size()
    }

    /// As many bytes as it had at the time it was opened.
    pub fn content(&self) -> FilePart {
        FilePart::new(Arc::clone(&self.file), 0..self.size())
    }

    /// As it was at the time it was opened.
    pub fn opened_as(&self) -> &Stat {
        &self.opened_as
    }

    /// Its mode, owner and extended attributes.
    pub fn attributes(&self) -> io::Result<Attributes> {
        let read = read_attributes(&self.file)?;
        // A tree's file is a copy, which has a mode of its own.
        Ok(if self.opened_as.is_on_disk() {
            read
        } else {
            Attributes { mode: self.opened_as.mode, ..read }
        })
    }

    /// The whole content, or `None` if the file has been written to since it was opened.
    pub fn snapshot(&self) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = vec![0; self.size() as usize];
        match self.file.read_exact_at(&mut bytes, 0) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
            other => other?,
        }
        Ok((self.stat()?.fingerprint() == self.opened_as.fingerprint()).then_some(bytes))
    }

    /// A tree's file is a copy, which never changes.
    fn stat(&self) -> io::Result<Stat> {
        if self.opened_as.is_on_disk() { Stat::of_file(&self.file) } else { Ok(self.opened_as) }
    }
}
