//! What is done by path.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use holdall_base::Stamp;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, ErrorCode, OpenFlags, PathFlags};

use super::errors::io_error;
use super::file::File;
use super::preopens::{holder_of, placed};
use super::stamps::stamp_of;

const MAX_LINKS: usize = 40;

/// Makes one call on a path, in the folder that holds it.
pub(super) fn at<T>(
    path: &Path,
    call: impl FnOnce(&Descriptor, &str) -> Result<T, ErrorCode>,
) -> io::Result<T> {
    let (folder, within) = holder_of(path)?;
    call(folder, &within).map_err(io_error)
}

pub fn absolute(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    Ok(placed(path.as_ref()))
}

pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let mut path = placed(path.as_ref());
    for _ in 0..MAX_LINKS {
        let links = path.ancestors().filter_map(|it| Some((it, read_link(it).ok()?)));
        let Some((link, target)) = links.last() else {
            return stamp_at(&path).map(|_| path);
        };
        let rest = path.strip_prefix(link).unwrap_or(&path);
        path = placed(&link.with_file_name("").join(target).join(rest));
    }
    Err(io::Error::other("it goes through too many links"))
}

pub fn is_present(path: &Path) -> bool {
    at(path, |folder, within| folder.stat_at(PathFlags::empty(), within)).is_ok()
}

pub fn stamp_at(path: &Path) -> io::Result<Stamp> {
    at(path, |folder, within| {
        let stat = folder.stat_at(PathFlags::SYMLINK_FOLLOW, within)?;
        Ok(stamp_of(&stat, folder.metadata_hash_at(PathFlags::SYMLINK_FOLLOW, within)?))
    })
}

pub fn read_link(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    at(path.as_ref(), Descriptor::readlink_at).map(Into::into)
}

pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    at(path.as_ref(), Descriptor::unlink_file_at)
}

pub fn open_folder(path: &Path) -> io::Result<Descriptor> {
    at(path, |folder, within| {
        folder.open_at(PathFlags::empty(), within, OpenFlags::DIRECTORY, DescriptorFlags::READ)
    })
}

/// For reading too. It is created if it is missing.
pub fn open_to_write(path: &Path) -> io::Result<File> {
    let flags = DescriptorFlags::READ | DescriptorFlags::WRITE;
    at(path, |folder, within| folder.open_at(PathFlags::empty(), within, OpenFlags::CREATE, flags))
        .map(File::new)
}

/// WASI cannot set a mode, so it is only as private as the granted folder that it lies in.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if is_present(path) {
        return Ok(());
    }
    holder_of(path)?;
    placed(path).parent().map(create_private_folder).transpose()?;
    match at(path, Descriptor::create_directory_at) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created,
    }
}

pub fn create_private_file(path: &Path) -> io::Result<()> {
    open_to_write(path).map(drop)
}

/// Every name in WASI is UTF-8.
pub fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(str::from_utf8(bytes).unwrap_or_default())
}
