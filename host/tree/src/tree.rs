//! What an embedder implements to mount files that are not on a disk.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::SystemTime;

/// Files, folders and links that Holdall can mount as a root or behind an address.
///
/// Holdall applies the policy and follows links itself. So each path is relative, has only plain
/// names, and goes through folders only. The empty path is the top folder. A missing path fails with
/// [`ErrorKind::NotFound`].
///
/// A tree that can only be read needs the first three methods. A change is made as on a disk: the
/// new file is created beside its target, under a name that starts with `.holdall-commit-`, and then
/// renamed.
pub trait Tree: Send + Sync {
    /// Of a link itself, and not of what it leads to.
    fn metadata(&self, path: &Path) -> io::Result<Metadata>;

    /// A folder's entries, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>>;

    /// Copies out a file's content, or a link's target.
    fn read(&self, path: &Path, into: &mut dyn Write) -> io::Result<()>;

    /// Makes a file, a link or an empty folder. It fails with [`ErrorKind::AlreadyExists`] if the
    /// path is taken. `content` is the file's, or the link's target.
    #[expect(unused_variables, reason = "the names are for the reader")]
    fn create(&self, path: &Path, kind: Kind, mode: u32, content: &[u8]) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    /// Renames a file or a link within its folder, in one step, and keeps its [`Metadata`].
    #[expect(unused_variables, reason = "the names are for the reader")]
    fn rename(&self, from: &Path, to: &Path, how: Rename) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    /// Removes a file, a link or an empty folder.
    #[expect(unused_variables, reason = "the name is for the reader")]
    fn remove(&self, path: &Path) -> io::Result<()> {
        Err(ErrorKind::ReadOnlyFilesystem.into())
    }

    /// Whether its files outlast this process. If no root's do, history is kept in memory too.
    fn is_lasting(&self) -> bool {
        true
    }
}

impl fmt::Debug for dyn Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Tree")
    }
}

/// What is at a path. Tools can use only the first three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Fifo,
    Socket,
    Device,
}

/// What a [`Tree`] tells of one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    pub kind: Kind,
    /// In bytes.
    pub size: u64,
    /// Unix permission bits. A file with no write bit is not changed.
    pub mode: u32,
    /// It must move whenever a file's content changes, or a folder's entries do.
    pub modified: SystemTime,
}

impl Metadata {
    pub fn new(kind: Kind, size: u64, mode: u32, modified: SystemTime) -> Self {
        Self { kind, size, mode, modified }
    }
}

/// What a rename does about its destination.
///
/// A tree may refuse the last two with [`ErrorKind::Unsupported`]. They keep a change from
/// overwriting what another program writes at the same moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rename {
    /// Whatever is there is replaced.
    Replace,
    /// It fails with [`ErrorKind::AlreadyExists`] if anything is there.
    ToVacant,
    /// The two change places, and both must exist.
    Exchange,
}
