//! On Unix, nearly all of it is the standard library's.

use std::ffi::OsStr;
use std::fs::DirBuilder;
pub use std::fs::{File, canonicalize, read_link, remove_file};
use std::io;
pub use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;
pub use std::os::unix::fs::FileExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
pub use std::path::absolute;

use holdall_base::Stamp;

/// Whether anything is there. A link counts, wherever it leads.
pub fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Of what a path leads to.
pub fn stamp_at(path: &Path) -> io::Result<Stamp> {
    path.metadata().map(|about| Stamp::of(&about))
}

/// Creates a folder and its parents, for their owner only.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Creates an empty file, for its owner only. One that exists is not opened: closing it would drop
/// the locks that SQLite holds on it in this process.
pub fn create_private_file(path: &Path) -> io::Result<()> {
    match File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

#[cfg(target_os = "linux")]
pub fn nameless_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("holdall", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
pub fn nameless_file() -> io::Result<File> {
    tempfile::tempfile()
}

/// The path whose `as_encoded_bytes` these are.
pub fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn fill_at_random(bytes: &mut [u8]) -> io::Result<()> {
    getrandom::fill(bytes).map_err(|error| io::Error::other(error.to_string()))
}

/// The option by which the user grants a folder.
pub const GRANT_OPTION: &str = "--root";

/// A root's path, as the user knows it.
pub fn as_granted(root: &Path) -> &Path {
    root
}
