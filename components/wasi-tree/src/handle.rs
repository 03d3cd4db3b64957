//! Open files and folders.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_base::{Code, Error, Result};
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};

use crate::error::io_error;
use crate::{Grants, Place};

pub enum Handle {
    File(FileHandle),
    Folder(Folder),
}

#[derive(Clone)]
pub struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) descriptor: Arc<Descriptor>,
}

pub struct FileHandle {
    path: PathBuf,
    pub(crate) file: File,
    pub(crate) size: u64,
}

pub struct File(Descriptor);

pub struct Entry {
    pub(crate) name: String,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Folder,
    Other,
}

impl Place {
    /// A descriptor of its own, for reading.
    pub fn open(&self, grants: &Grants) -> Result<Descriptor> {
        let shown = grants.shown(&self.path);
        match self.stat.map(|stat| stat.type_) {
            None => Err(Code::NotFound.because(format!("{shown} does not exist."))),
            Some(DescriptorType::RegularFile | DescriptorType::Directory) => {
                open(&self.root, &self.relative).map_err(|error| Error::io(shown, &error))
            }
            // Opening a FIFO would wait for ever.
            Some(_) => Err(Code::Unsupported.because(format!(
                "{shown} is a special file. Only files and folders can be used."
            ))),
        }
    }

    /// None for a folder.
    pub fn size(&self) -> Option<u64> {
        self.stat.filter(|stat| stat.type_ != DescriptorType::Directory).map(|stat| stat.size)
    }

    pub fn as_folder(&self) -> Option<Folder> {
        self.stat.filter(|stat| stat.type_ == DescriptorType::Directory)?;
        Some(Folder {
            path: self.path.clone(),
            descriptor: Arc::new(open(&self.root, &self.relative).ok()?),
        })
    }
}

impl Grants {
    pub fn open_place(&self, place: &Place) -> Result<Handle> {
        let (descriptor, path) = (place.open(self)?, place.path.clone());
        Ok(match place.size() {
            Some(size) => Handle::File(FileHandle { path, file: File(descriptor), size }),
            None => Handle::Folder(Folder { path, descriptor: Arc::new(descriptor) }),
        })
    }
}

impl Folder {
    /// In the order of their names' bytes.
    pub(crate) fn entries(&self) -> io::Result<Vec<Entry>> {
        let (stream, mut entries) =
            (self.descriptor.read_directory().map_err(io_error)?, Vec::new());
        while let Some(entry) = stream.read_directory_entry().transpose() {
            // WASI cannot name a file whose name is not UTF-8.
            if matches!(entry, Err(ErrorCode::IllegalByteSequence)) {
                continue;
            }
            let entry = entry.map_err(io_error)?;
            let kind = match entry.type_ {
                DescriptorType::RegularFile => Kind::File,
                DescriptorType::Directory => Kind::Folder,
                _ => Kind::Other,
            };
            entries.push(Entry { name: entry.name, kind });
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn open_folder(&self, entry: &Entry) -> io::Result<Self> {
        let descriptor = Arc::new(open(&self.descriptor, &entry.name)?);
        Ok(Self { path: self.path.join(&entry.name), descriptor })
    }

    pub fn open_file(&self, entry: &Entry) -> io::Result<(File, u64)> {
        let descriptor = open(&self.descriptor, &entry.name)?;
        let size = descriptor.stat().map_err(io_error)?.size;
        Ok((File(descriptor), size))
    }
}

impl FileHandle {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn size(&self) -> u64 {
        self.size
    }
}

impl File {
    /// Fills the buffer unless the file ends, as a native read does and one WASI call does not.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            let wanted = (buffer.len() - filled) as u64;
            let (chunk, _) = self.0.read(wanted, offset + filled as u64).map_err(io_error)?;
            if chunk.is_empty() {
                break;
            }
            buffer[filled..][..chunk.len()].copy_from_slice(&chunk);
            filled += chunk.len();
        }
        Ok(filled)
    }
}

fn open(folder: &Descriptor, path: &str) -> io::Result<Descriptor> {
    folder
        .open_at(PathFlags::empty(), path, OpenFlags::empty(), DescriptorFlags::READ)
        .map_err(io_error)
}
