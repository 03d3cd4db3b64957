//! What a search needs of the folders that it walks.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::time::Duration;

use holdall_base::{Result, Stamp};

/// An open folder. A search sees only what these methods give it, so they apply any policy.
pub trait Folder: Clone + Send + Sync {
    type Entry: Entry;
    /// A file that is open for reading.
    type File;

    /// The time since any fixed moment. A guest has no clock in its standard library.
    fn clock() -> Duration;

    /// Fills the buffer, unless the file ends.
    fn read_at(file: &Self::File, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Real and absolute.
    fn path(&self) -> &Path;

    /// Its path as a result names it.
    fn shown(&self) -> String;

    /// The path of the innermost root that holds it. Ignore files count from there down.
    fn root(&self) -> &Path;

    /// Opens a folder between it and its root, by an absolute path.
    fn ancestor(&self, path: &Path) -> Result<Option<Self>>;

    /// Opens a folder at any depth below it.
    fn descendant(&self, relative: &Path) -> Option<Self>;

    /// Opens a file at any depth below it, following links, and gives its size.
    fn file_at(&self, relative: &Path) -> Option<(Self::File, u64)>;

    /// In the order of their names' bytes.
    fn entries(&self) -> io::Result<Vec<Self::Entry>>;

    fn open_folder(&self, entry: &Self::Entry) -> io::Result<Self>;

    /// Opens a folder and lists it, which some can do more cheaply in one step.
    fn enter(&self, entry: &Self::Entry) -> io::Result<(Self, Vec<Self::Entry>)> {
        let folder = self.open_folder(entry)?;
        folder.entries().map(|entries| (folder, entries))
    }

    /// Opens a file, and gives its size.
    fn open_file(&self, entry: &Self::Entry) -> io::Result<(Self::File, u64)>;

    fn stamp(&self, entry: &Self::Entry) -> io::Result<Stamp>;
}

/// A name in a folder. A link or a special file is neither a file nor a folder.
pub trait Entry: Send + Sync {
    fn name(&self) -> &OsStr;

    fn is_file(&self) -> bool;

    fn is_folder(&self) -> bool;
}

#[cfg(unix)]
pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes))
}

/// Every name in WASI is UTF-8, and paths are cut only at slashes.
#[cfg(not(unix))]
pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(str::from_utf8(bytes).unwrap_or_default())
}
