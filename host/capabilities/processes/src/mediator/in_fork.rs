//! What a command's changes need in a fork.

use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use holdall_tree::{BaseFile, is_remade};
use rustix::fs::{AtFlags, Dir, Mode, OFlags, fchmod, fstat, mkdirat, openat, renameat, unlinkat};
use rustix::io::Errno;

use super::listener::{Result, errno};
use super::snapshot::snapshot_at;
use super::state::Mediator;
use crate::snapshot::Snapshot;

impl Mediator {
    /// Call it before any change to a file, since even one of its times moves it into the layer.
    pub(super) fn keep_base(&self, path: &Path) -> Result<()> {
        let Some(layer) = self.context.setup.layers.iter().find(|it| path.starts_with(it.root()))
        else {
            return Ok(());
        };
        let mut folders = path.ancestors().skip(1).take_while(|it| *it != layer.root());
        if folders.any(|it| it.ends_with(".git") || is_remade(it, Path::exists)) {
            return Ok(());
        }
        let present = || {
            let Snapshot { state, content } =
                snapshot_at(path, self.context.grants.max_file_bytes())?;
            Ok(state.filter(|it| !it.is_folder()).map(|it| BaseFile { mode: it.mode(), content }))
        };
        layer.keep_base(path, present).map_err(|it| errno(&it))
    }
}

/// An overlay cannot rename a folder of the workspace's, and not every program then copies it.
pub(super) fn move_by_entries(from: (&OwnedFd, &OsStr), to: (&OwnedFd, &OsStr)) -> Result<()> {
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let source = openat(from.0, from.1, flags, Mode::empty())?;
    match unlinkat(to.0, to.1, AtFlags::REMOVEDIR) {
        Ok(()) | Err(Errno::NOENT) => mkdirat(to.0, to.1, Mode::RWXU)?,
        Err(error) => return Err(error),
    }
    let target = openat(to.0, to.1, flags, Mode::empty())?;
    for entry in Dir::read_from(&source)?.collect::<Result<Vec<_>>>()? {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name != "." && name != ".." {
            match renameat(&source, name, &target, name) {
                Err(Errno::XDEV) => move_by_entries((&source, name), (&target, name))?,
                moved => moved?,
            }
        }
    }
    fchmod(&target, Mode::from_raw_mode(fstat(&source)?.st_mode))?;
    unlinkat(from.0, from.1, AtFlags::REMOVEDIR)
}
