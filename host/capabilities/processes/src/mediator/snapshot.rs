//! What is at a path in a guarded folder.

use std::io;
use std::path::Path;

use rustix::fs::{FileType, OFlags, Stat, fstat};
use rustix::io::Errno;

use super::namespace::{HANDLE, kind_of, on_host, read_link};
use crate::snapshot::Snapshot;

pub(super) fn stat_at(path: &Path) -> Option<Stat> {
    on_host(path, HANDLE).and_then(fstat).ok()
}

/// Fails with `FileTooLarge` past `max_bytes`.
pub(super) fn snapshot_at(path: &Path, max_bytes: u64) -> io::Result<Snapshot> {
    let handle = match on_host(path, HANDLE) {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => return Ok(Snapshot::default()),
        handle => handle?,
    };
    let stat = fstat(&handle)?;
    Ok(match kind_of(&stat) {
        FileType::Directory => Snapshot::of_folder(stat.st_mode),
        FileType::Symlink => Snapshot::of_link(read_link(&handle, "".as_ref())?),
        FileType::RegularFile => {
            Snapshot::of_file(&on_host(path, OFlags::RDONLY | OFlags::NONBLOCK)?.into(), max_bytes)?
        }
        _ => Snapshot::default(),
    })
}
