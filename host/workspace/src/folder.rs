//! Open folders, and walking down from them.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use crate::Grants;
use crate::handle::open_regular;

/// A folder that policy allows to be read.
#[derive(Clone)]
pub struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) dir: Arc<Dir>,
}

/// An entry that policy allows to be seen. Only [`Grants::entries`] makes one.
pub struct Entry {
    name: OsString,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Fifo,
    Socket,
    Device,
}

impl Grants {
    /// A folder's entries without the denied ones, in the order of their names' bytes.
    pub fn entries(&self, folder: &Folder) -> io::Result<Vec<Entry>> {
        self.list(folder, reopen(&folder.dir)?)
    }

    /// Opens an entry that is a folder, and gives its entries too. That takes one handle, not two.
    pub fn enter(&self, parent: &Folder, entry: &Entry) -> io::Result<(Folder, Vec<Entry>)> {
        let folder = parent.open_folder(entry)?;
        let entries = self.list(&folder, &*folder.dir)?;
        Ok((folder, entries))
    }

    /// `unread` is a handle to `folder` that has not been listed before.
    fn list(&self, folder: &Folder, unread: impl AsFd) -> io::Result<Vec<Entry>> {
        #[cfg(target_os = "linux")]
        let mut buffer = [std::mem::MaybeUninit::uninit(); 32 * 1024];
        #[cfg(target_os = "linux")]
        let mut listing = rustix::fs::RawDir::new(unread, &mut buffer);
        #[cfg(not(target_os = "linux"))]
        let mut listing = rustix::fs::Dir::read_from(unread)?;
        let mut entries = Vec::new();
        #[allow(clippy::while_let_on_iterator, reason = "a `RawDir` is no iterator")]
        while let Some(entry) = listing.next() {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name == "." || name == ".." {
                continue;
            }
            let Some(kind) = kind_of(&folder.dir, name, entry.file_type()) else {
                continue;
            };
            if !self.denies_entry(&folder.path, name, kind == Kind::Folder) {
                let name = name.to_owned();
                entries.push(Entry { name, kind });
            }
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }
}

impl Folder {
    /// Its real, absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn dir(&self) -> &Dir {
        &self.dir
    }

    /// Opens one of its entries that is a folder.
    pub fn open_folder(&self, entry: &Entry) -> io::Result<Self> {
        let dir = Dir::from_std_file(open_to_list(&self.dir, &entry.name)?);
        Ok(Self { path: self.path.join(&entry.name), dir: Arc::new(dir) })
    }

    /// Opens one of its entries that is a file, and gives its size.
    pub fn open_file(&self, entry: &Entry) -> io::Result<(File, u64)> {
        open_regular(&self.dir, &entry.name).map(|(file, metadata)| (file, metadata.len()))
    }
}

impl Entry {
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }
}

/// A `Dir` may be a mere path handle, which can be neither listed nor synced.
pub(crate) fn reopen(dir: &Dir) -> io::Result<File> {
    open_to_list(dir, ".".as_ref())
}

fn open_to_list(parent: &Dir, name: &OsStr) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(parent, name, flags, Mode::empty())?.into())
}

/// Some file systems leave the type out of a listing. `None` means that the entry has gone.
fn kind_of(dir: &Dir, name: &OsStr, listed: FileType) -> Option<Kind> {
    let known = match listed {
        FileType::Unknown => {
            let stat = rustix::fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
            FileType::from_raw_mode(stat.st_mode)
        }
        known => known,
    };
    Some(match known {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Folder,
        FileType::Symlink => Kind::Link,
        FileType::Fifo => Kind::Fifo,
        FileType::Socket => Kind::Socket,
        _ => Kind::Device,
    })
}
