//! Open files.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, FileType, FileTypeExt};
use rustix::fs::{Mode, OFlags};

use crate::{Code, Error, Folder, Grants, Place, Result};

/// Something that policy allows to be read.
#[derive(Clone)]
pub enum Handle {
    File(FileHandle),
    Folder(Folder),
}

/// A regular file, open for reading.
#[derive(Clone)]
pub struct FileHandle {
    path: PathBuf,
    file: Arc<File>,
    opened_as: Metadata,
}

impl Handle {
    /// Its real, absolute path.
    pub fn path(&self) -> &Path {
        match self {
            Self::File(file) => &file.path,
            Self::Folder(folder) => &folder.path,
        }
    }
}

impl Grants {
    pub fn open_place(&self, place: &Place) -> Result<Handle> {
        match place.as_folder() {
            Some(folder) => Ok(Handle::Folder(folder)),
            None => self.open_file(place).map(Handle::File),
        }
    }

    pub(crate) fn open_file(&self, place: &Place) -> Result<FileHandle> {
        let shown = || self.shown(&place.path);
        let (Some(found), [name]) = (&place.metadata, &place.names[..]) else {
            return Err(Code::NotFound.because(format!("{} does not exist.", shown())));
        };
        // Merely opening a device can act on it.
        if !found.is_file() {
            let kind = describe(found.file_type());
            return Err(Code::Unsupported
                .because(format!("{} is {kind}. Only files and folders can be used.", shown())));
        }
        let opened = open_regular(&place.dir, name);
        let (file, opened_as) = opened.map_err(|error| Error::io(shown(), &error))?;
        Ok(FileHandle { path: place.path.clone(), file: Arc::new(file), opened_as })
    }
}

impl Place {
    /// The real, absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that is there, if it is one.
    pub fn as_folder(&self) -> Option<Folder> {
        self.names
            .is_empty()
            .then(|| Folder { path: self.path.clone(), dir: Arc::clone(&self.dir) })
    }

    /// The folder that holds it and its name there, which is `.` for a folder. None if that folder
    /// does not exist.
    pub fn in_folder(&self) -> Option<(&Dir, &OsStr)> {
        match &self.names[..] {
            [] => Some((&self.dir, OsStr::new("."))),
            [name] => Some((&self.dir, name)),
            _ => None,
        }
    }
}

impl FileHandle {
    /// Content that is on no disk. `name` stands for its path, and must not be absolute.
    pub fn in_memory(name: String, bytes: &[u8]) -> Result<Self> {
        let made = || {
            let file = nameless_file()?;
            file.write_all_at(bytes, 0)?;
            io::Result::Ok((file.metadata()?, file))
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
        self.opened_as.len()
    }

    /// Its metadata at the time it was opened.
    pub fn metadata(&self) -> &Metadata {
        &self.opened_as
    }

    /// The whole content, or `None` if the file has been written to since it was opened.
    pub fn snapshot(&self) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = vec![0; self.opened_as.len() as usize];
        match self.file.read_exact_at(&mut bytes, 0) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
            other => other?,
        }
        let stamp = |it: &Metadata| (it.len(), it.mtime(), it.mtime_nsec());
        Ok((stamp(&self.file.metadata()?) == stamp(&self.opened_as)).then_some(bytes))
    }
}

/// Opens one entry of a folder. It may have become a link or a FIFO since it was last looked at.
pub(crate) fn open_regular(dir: &Dir, name: &OsStr) -> io::Result<(File, Metadata)> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = File::from(rustix::fs::openat(dir, name, flags | OFlags::CLOEXEC, Mode::empty())?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is no longer a regular file"));
    }
    Ok((file, metadata))
}

#[cfg(target_os = "linux")]
fn nameless_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("holdall", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn nameless_file() -> io::Result<File> {
    tempfile::tempfile()
}

fn describe(kind: FileType) -> &'static str {
    if kind.is_symlink() {
        "a link"
    } else if kind.is_fifo() {
        "a FIFO"
    } else if kind.is_socket() {
        "a socket"
    } else {
        "a device"
    }
}
