//! Staging new files and renaming them into place.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use holdall_store::FileState;
use rustix::fs::{RenameFlags, renameat_with};
use rustix::io::Errno;

use super::lock::CommitLock;
use super::plan::Planned;
use super::{Scratch, attributes, fault};
use crate::folder::reopen;
use crate::{Change, Code, Error, Grants, Result};

/// Fails only before the commit point, and leaves the clearing up to the caller.
pub(super) fn apply(
    grants: &Grants,
    change: &Change,
    steps: &[Planned],
    lock: &CommitLock,
) -> Result<()> {
    let failed = |step: &Planned, error: io::Error| {
        let shown = grants.shown(&step.place.path);
        if error.kind() == ErrorKind::AlreadyExists {
            Code::Stale.because(format!("{shown} changed during this call. Read it and try again."))
        } else {
            Error::io(format!("nothing was changed; cannot write {shown}"), &error)
        }
    };
    let mut staged = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let is_last = index + 1 == steps.len();
        let ready = Staged::new(step, Scratch::of(change, index), is_last);
        staged.push(ready.map_err(|error| failed(step, error))?);
    }
    let Some((last, earlier)) = staged.split_last() else {
        return Ok(());
    };
    for it in earlier {
        lock.check()?;
        it.swap_in().map_err(|error| failed(it.step, error))?;
    }
    // The commit point must not reach the disk before the steps that it vouches for.
    let mut synced = HashSet::new();
    for it in earlier.iter().filter(|it| synced.insert(it.step.place.path.parent())) {
        sync(&it.dir).map_err(|error| failed(it.step, error))?;
    }
    lock.check()?;
    last.swap_in().map_err(|error| failed(last.step, error))?;
    if let Err(error) = sync(&last.dir) {
        tracing::warn!("change {} may not survive a power cut: {error}", change.id);
    }
    Ok(())
}

/// A step that needs only its rename.
struct Staged<'a> {
    step: &'a Planned,
    dir: Arc<Dir>,
    name: &'a OsStr,
    scratch: Scratch,
}

impl<'a> Staged<'a> {
    fn new(step: &'a Planned, scratch: Scratch, is_last: bool) -> io::Result<Self> {
        let (name, folders) = step.place.names.split_last().ok_or(ErrorKind::IsADirectory)?;
        let mut dir = Arc::clone(&step.place.dir);
        for folder in folders {
            fault::point()?;
            match dir.create_dir(folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => created.and_then(|()| sync(&dir))?,
            }
            dir = Arc::new(dir.open_dir_nofollow(folder)?);
        }
        // Settling finds a staged file by way of its target's name, which must therefore be valid.
        if let Err(error) = dir.symlink_metadata(name)
            && error.kind() == ErrorKind::InvalidFilename
        {
            return Err(error);
        }
        if let Some((state, bytes)) = &step.after {
            create(&dir, &scratch.staged, state, bytes, step.executable)?;
            if let Some(old) = step.before.as_ref().filter(|_| !is_last) {
                fault::point()?;
                // Not every file system has hard links.
                dir.hard_link(name, &dir, &scratch.backup)
                    .or_else(|_| create(&dir, &scratch.backup, &old.state, &old.bytes, false))?;
            }
        }
        Ok(Self { step, dir, name, scratch })
    }

    /// Fails with `AlreadyExists` if a program that does not take our lock got in first.
    ///
    /// What is taken out of place is looked at again there, and put back if it has changed. So not
    /// even a write between the last look and the rename is lost.
    fn swap_in(&self) -> io::Result<()> {
        let Self { step, dir, name, scratch } = self;
        let (staged, backup) = (OsStr::new(&scratch.staged), OsStr::new(&scratch.backup));
        fault::point()?;
        self.check_as_planned(name)?;
        match (&step.before, &step.after) {
            (None, _) => self.rename_to_vacant(staged, name),
            (Some(_), None) => {
                dir.rename(name, dir, backup)?;
                self.check_as_planned(backup)
                    .inspect_err(|_| _ = self.rename_to_vacant(backup, name))
            }
            (Some(_), Some(_)) => {
                let exchange = || renameat_with(dir, staged, dir, *name, RenameFlags::EXCHANGE);
                match exchange() {
                    Err(error) if is_unsupported(error) => dir.rename(staged, dir, name),
                    Err(Errno::NOENT) => Err(ErrorKind::AlreadyExists.into()),
                    Err(error) => Err(error.into()),
                    Ok(()) => self.check_as_planned(staged).inspect_err(|_| _ = exchange()),
                }
            }
        }
    }

    /// Whether an entry is the file that the plan found, unchanged.
    fn check_as_planned(&self, name: &OsStr) -> io::Result<()> {
        let stamp = |it: &Metadata| (it.ino(), it.len(), it.mtime(), it.mtime_nsec());
        let now = self.dir.symlink_metadata(name).ok();
        let is_same = now.as_ref().map(stamp) == self.step.place.metadata.as_ref().map(stamp);
        if is_same { Ok(()) } else { Err(ErrorKind::AlreadyExists.into()) }
    }

    fn rename_to_vacant(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        match renameat_with(&self.dir, from, &self.dir, to, RenameFlags::NOREPLACE) {
            Err(error) if is_unsupported(error) => self.dir.rename(from, &self.dir, to),
            renamed => Ok(renamed?),
        }
    }
}

/// Not every file system has the flags of a rename.
fn is_unsupported(error: Errno) -> bool {
    matches!(error, Errno::INVAL | Errno::NOSYS | Errno::NOTSUP)
}

fn create(
    dir: &Dir,
    name: &str,
    state: &FileState,
    bytes: &[u8],
    executable: bool,
) -> io::Result<()> {
    fault::point()?;
    if state.is_link {
        return dir.symlink_contents(Path::new(OsStr::from_bytes(bytes)), name);
    }
    let mode = match &state.attributes {
        // Until it has its owner and mode, it is no more open than the file that it replaces.
        Some(kept) => kept.mode & 0o400 | 0o200,
        None if executable => 0o777,
        None => 0o666,
    };
    let mut options = OpenOptions::new();
    let mut file = dir.open_with(name, options.write(true).create_new(true).mode(mode))?.into_std();
    fault::point()?;
    file.write_all(bytes)?;
    if let Some(kept) = &state.attributes {
        attributes::write(&file, kept)?;
    }
    fault::point()?;
    file.sync_all()
}

pub(super) fn sync(dir: &Dir) -> io::Result<()> {
    fault::point()?;
    match reopen(dir).and_then(|dir| dir.sync_all()) {
        // Some file systems cannot sync a folder, and a drop box cannot be opened.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::PermissionDenied
            ) =>
        {
            Ok(())
        }
        synced => synced,
    }
}
