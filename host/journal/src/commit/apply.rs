//! Staging new files and renaming them into place.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use holdall_base::{Code, Error, Result};
use holdall_store::{Change, FileState};
use holdall_tree::{
    Content, Directory, Follow, Grants, NewFile, Rename, Stat, Stored, StoredNames, fault,
};

use super::lock::CommitLock;
use super::plan::Planned;
use super::scratch::Scratch;

/// Fails only before the commit point, and leaves the clearing up to the caller.
pub(super) fn apply(
    grants: &Grants,
    change: &Change,
    steps: &[Planned],
    lock: &CommitLock,
) -> Result<()> {
    let failed = |step: &Planned, error: io::Error| {
        let shown = grants.shown(step.place.path());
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
        refuse_a_second_spelling(grants, it.step)?;
        it.swap_in().map_err(|error| failed(it.step, error))?;
    }
    // The commit point must not reach the disk before the steps that it vouches for.
    let mut synced = HashSet::new();
    for it in earlier.iter().filter(|it| synced.insert(it.step.place.path().parent())) {
        sync(&*it.dir).map_err(|error| failed(it.step, error))?;
    }
    lock.check()?;
    refuse_a_second_spelling(grants, last.step)?;
    last.swap_in().map_err(|error| failed(last.step, error))?;
    if let Err(error) = sync(&*last.dir) {
        tracing::warn!("change {} may not survive a power cut: {error}", change.id);
    }
    Ok(())
}

/// That a disk takes two new names for one shows only once the first is there.
fn refuse_a_second_spelling(grants: &Grants, step: &Planned) -> Result<()> {
    let path = step.place.path();
    let now = step.before.is_none().then(|| grants.locate(path, Follow::No).ok()).flatten();
    now.filter(|it| it.path() != path && it.is_named_by(path)).map_or(Ok(()), |stored| {
        let [path, stored] = [path, stored.path()].map(|it| grants.shown(it));
        Err(Code::Exists.because(format!(
            "nothing was changed, since on this disk {path} is the same as {stored}. Use one spelling."
        )))
    })
}

/// A step that needs only its rename.
struct Staged<'a> {
    step: &'a Planned,
    dir: Arc<dyn Directory>,
    name: &'a OsStr,
    scratch: Scratch,
}

impl<'a> Staged<'a> {
    fn new(step: &'a Planned, scratch: Scratch, is_last: bool) -> io::Result<Self> {
        let (dir, names) = step.place.last_folder();
        let (name, folders) = names.split_last().ok_or(ErrorKind::IsADirectory)?;
        let mut dir = Arc::clone(dir);
        for folder in folders {
            fault::point()?;
            match dir.create_folder(folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => created.and_then(|()| sync(&*dir))?,
            }
            dir = dir.open_folder(folder)?;
        }
        // Settling finds a staged file by way of its target's name, which must therefore be valid.
        if let Err(error) = dir.stat(name)
            && error.kind() == ErrorKind::InvalidFilename
        {
            return Err(error);
        }
        if let Some((state, bytes)) = &step.after {
            create(&*dir, &scratch.staged, state, bytes, step.executable, true)?;
            // The last step needs no way back, but its new file may have to inherit from the old.
            if let Some(old) = step.before.as_ref().filter(|_| !is_last || !dir.sets_attributes()) {
                fault::point()?;
                // Not every file system has hard links.
                dir.hard_link(name, &scratch.backup).or_else(|_| {
                    create(&*dir, &scratch.backup, &old.state, &old.bytes, false, true)
                })?;
            }
        }
        Ok(Self { step, dir, name, scratch })
    }

    fn swap_in(&self) -> io::Result<()> {
        let Self { step, dir, name, scratch } = self;
        let swap = Swap { dir: &**dir, name, scratch, found: step.place.found() };
        if step.after.is_some() { swap.put_in() } else { swap.take_out() }
    }
}

/// The rename that changes one entry. It fails with `AlreadyExists` if a program that does not take our
/// lock got in first.
///
/// What is taken out of place is looked at again there, and put back if it has changed. So not
/// even a write between the last look and the rename is lost.
pub(super) struct Swap<'a> {
    pub(super) dir: &'a dyn Directory,
    pub(super) name: &'a OsStr,
    pub(super) scratch: &'a Scratch,
    /// What the plan found there.
    pub(super) found: Option<&'a Stat>,
}

impl Swap<'_> {
    /// Puts the staged file in place. The old one may then have the staged name.
    pub(super) fn put_in(&self) -> io::Result<()> {
        let (Self { dir, name, .. }, staged) = (self, &*self.scratch.staged);
        fault::point()?;
        self.check_as_planned(name)?;
        if self.found.is_none() {
            return self.rename_to_vacant(staged, name);
        }
        let exchange = || dir.rename(staged, name, Rename::Exchange);
        match exchange() {
            Err(error) => match error.kind() {
                ErrorKind::Unsupported => dir.rename(staged, name, Rename::Replace),
                ErrorKind::NotFound => Err(ErrorKind::AlreadyExists.into()),
                _ => Err(error),
            },
            Ok(()) => self.check_as_planned(staged).inspect_err(|_| _ = exchange()),
        }
    }

    /// Gives the old file the backup's name.
    pub(super) fn take_out(&self) -> io::Result<()> {
        let backup = &*self.scratch.backup;
        fault::point()?;
        self.check_as_planned(self.name)?;
        self.dir.rename(self.name, backup, Rename::Replace)?;
        if self.dir.copies_to_rename() {
            return Ok(());
        }
        self.check_as_planned(backup).inspect_err(|_| _ = self.rename_to_vacant(backup, self.name))
    }

    /// Whether an entry is the file that the plan found, unchanged.
    fn check_as_planned(&self, name: &OsStr) -> io::Result<()> {
        let is_gone = |it: &Stat| {
            self.found.is_none()
                && StoredNames::default().look_up(self.dir, name, it) == Stored::NoLonger
        };
        let now = self.dir.stat(name).ok().filter(|it| !is_gone(it));
        let is_same = now.as_ref().map(Stat::fingerprint) == self.found.map(Stat::fingerprint);
        if is_same { Ok(()) } else { Err(ErrorKind::AlreadyExists.into()) }
    }

    fn rename_to_vacant(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        match self.dir.rename(from, to, Rename::ToVacant) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                self.dir.rename(from, to, Rename::Replace)
            }
            renamed => renamed,
        }
    }
}

pub(super) fn create(
    dir: &dyn Directory,
    name: &OsStr,
    state: &FileState,
    content: &dyn Content,
    executable: bool,
    is_durable: bool,
) -> io::Result<()> {
    fault::point()?;
    match state.is_link() {
        true => dir.create_link(name, &content.whole()?),
        false => dir.create_file(
            name,
            NewFile { content, attributes: state.attributes.as_ref(), executable, is_durable },
        ),
    }
}

pub(super) fn sync(dir: &dyn Directory) -> io::Result<()> {
    fault::point()?;
    dir.sync()
}
