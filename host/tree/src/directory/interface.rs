//! The operations on one open folder.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use holdall_store::Attributes;
use holdall_system::{BorrowedFd, File};

use super::content::Content;
use crate::stat::Stat;
use crate::tree::{Kind, Rename};

/// An open folder, on a disk, in a [`Tree`](crate::tree::Tree) or in a fork. Each method takes the name of one entry,
/// and follows no link.
///
/// It applies no policy. The only way to one is a walk through [`Grants`](crate::grants::Grants), which has
/// checked the name that it gives with it.
pub trait Directory: Send + Sync {
    /// `.` is the folder itself.
    fn stat(&self, name: &OsStr) -> io::Result<Stat>;

    /// In any order.
    fn list(&self) -> io::Result<Vec<Entry>>;

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Directory>>;

    /// Opens a folder and lists it.
    fn enter(&self, name: &OsStr) -> io::Result<(Arc<dyn Directory>, Vec<Entry>)>;

    /// Fails unless the entry is a regular file. A tree's file is copied into one that has no name.
    fn open_file(&self, name: &OsStr) -> io::Result<(File, Stat)>;

    /// As [`Directory::open_file`], for a search, which needs only the size.
    fn open_to_search(&self, name: &OsStr) -> io::Result<(File, u64)> {
        self.open_file(name).map(|(file, stat)| (file, stat.size()))
    }

    fn read_link(&self, name: &OsStr) -> io::Result<PathBuf>;

    fn create_folder(&self, name: &OsStr) -> io::Result<()>;

    /// The name must be vacant.
    fn create_file(&self, name: &OsStr, file: NewFile<'_>) -> io::Result<()>;

    /// False if a new file cannot be given attributes. It must then [inherit](Directory::inherit) them.
    fn sets_attributes(&self) -> bool {
        true
    }

    /// Gives the file `name` the attributes of the file `old` in `from`, if those are the `wanted` ones.
    /// The old file is given the content and then the name. So this can be repeated after a crash, and
    /// `name` is whole at every moment.
    fn inherit(
        &self,
        _name: &OsStr,
        _wanted: &Attributes,
        _from: &dyn Directory,
        _old: &OsStr,
    ) -> io::Result<()> {
        Ok(())
    }

    fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()>;

    fn hard_link(&self, original: &OsStr, name: &OsStr) -> io::Result<()>;

    /// Only [`Rename::Replace`] is sure to be supported.
    fn rename(&self, from: &OsStr, to: &OsStr, how: Rename) -> io::Result<()>;

    /// Whether a renamed file may be a copy, and so have another identity.
    fn copies_to_rename(&self) -> bool {
        false
    }

    fn remove_file(&self, name: &OsStr) -> io::Result<()>;

    /// It must be empty.
    fn remove_folder(&self, name: &OsStr) -> io::Result<()>;

    /// Makes the changes to its entries durable.
    fn sync(&self) -> io::Result<()>;

    /// Makes all changes on its file system durable, which is quicker than syncing many files.
    fn sync_file_system(&self) -> io::Result<()>;

    /// Sets the permission bits of a folder in it.
    fn set_folder_mode(&self, name: &OsStr, mode: u32) -> io::Result<()>;

    /// Sets the permission bits of a file in it, if it is plainly on a disk.
    fn set_file_mode(&self, _name: &OsStr, _mode: u32) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Whether it ignores case by a setting of its own, which says nothing of the rest of its disk.
    fn has_casefold(&self) -> bool {
        false
    }

    /// A new handle by which other processes can be locked out, if there can be one.
    fn open_to_lock(&self) -> Option<File>;

    /// For what only the system can do, such as watching it. None unless it is on a disk.
    fn descriptor(&self) -> Option<BorrowedFd<'_>>;

    /// In a fork: the workspace's folder and the layer's, as far as they exist. Otherwise none.
    fn sides(&self) -> Vec<&dyn Directory> {
        Vec::new()
    }
}

/// A name in a folder. Outside this crate, one can be had only from a listing.
pub struct Entry {
    pub(crate) name: OsString,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy)]
pub struct NewFile<'a> {
    pub content: &'a dyn Content,
    /// Those of the file that it replaces. With none, it gets what any new file would.
    pub attributes: Option<&'a Attributes>,
    /// It counts only without attributes.
    pub executable: bool,
    /// Its content is synced before the call returns.
    pub is_durable: bool,
}

impl Entry {
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }
}
