//! Changing the paths of a restore, one by one.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;

use holdall_base::{Code, Error, Result};
use holdall_store::{Change, FileState, Step};
use holdall_tree::{Directory, Grants, fault};

use super::plan::{Planned, is_folder};
use crate::body::Body;
use crate::commit::apply::{Swap, create};
use crate::commit::cursor::Cursor;
use crate::commit::scratch::Scratch;
use crate::journal::Journal;

/// With more steps than this, one sync of the file system is quicker than one for each.
const MAX_SYNCED_ONE_BY_ONE: usize = 32;
/// In files.
const READ_AHEAD: usize = 8;
const OWNERS_BITS: u32 = 0o700;

/// `check` is asked before each path, and can stop it.
pub(super) fn carry_out(
    journal: &Journal,
    grants: &Grants,
    change: &Change,
    steps: &[Planned],
    check: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let is_small = steps.len() <= MAX_SYNCED_ONE_BY_ONE;
    let mut work = Work { cursor: Cursor::new(grants), to_sync: BTreeMap::new(), is_small };
    let scratch = Scratch::of(change, 0);
    let closed_mode = |state: &Option<FileState>| {
        state
            .as_ref()
            .filter(|it| it.is_folder())?
            .mode()
            .filter(|it| it & OWNERS_BITS != OWNERS_BITS)
    };
    for Planned { step, .. } in steps {
        if let Some(mode) = closed_mode(&step.before) {
            work.at(&step.path, |dir, name| set_mode(dir, name, mode | OWNERS_BITS))?;
        }
    }
    for Planned { step, found } in steps.iter().rev().filter(|it| is_removed_first(&it.step)) {
        check()?;
        if is_folder(&step.before) {
            work.at(&step.path, |dir, name| dir.remove_folder(name))?;
            work.cursor.forget();
        } else {
            work.at(&step.path, |dir, name| {
                Swap { dir, name, scratch: &scratch, found: found.as_ref() }.take_out()?;
                dir.remove_file(&scratch.backup)
            })?;
        }
    }
    thread::scope(|scope| {
        // Reading from the store takes about as long as writing, so the two overlap.
        let (sender, contents) = mpsc::sync_channel(READ_AHEAD);
        let files = steps.iter().filter_map(|it| {
            Some((&it.step.path, it.step.after.as_ref().filter(|it| !it.is_folder())?))
        });
        let bodies = files.map(|(path, state)| stored_body(journal, grants, path, state));
        let mut ahead = bodies.clone();
        let read = move || ahead.try_for_each(|body| sender.send(body).map_err(drop));
        let mut contents: Box<dyn Iterator<Item = _>> =
            match thread::Builder::new().spawn_scoped(scope, read) {
                Ok(_) => Box::new(contents.into_iter()),
                // The bundle has no threads.
                Err(_) => Box::new(bodies),
            };
        steps
            .iter()
            .try_for_each(|step| check().and_then(|()| work.put(step, &scratch, &mut contents)))
    })?;
    for Planned { step, .. } in steps.iter().rev().filter(|it| is_folder(&it.step.after)) {
        if let Some(mode) = step.after.as_ref().and_then(FileState::mode) {
            work.at(&step.path, |dir, name| set_mode(dir, name, mode))?;
        }
    }
    for dir in work.to_sync.values() {
        let synced = fault::point()
            .and_then(|()| if is_small { dir.sync() } else { dir.sync_file_system() });
        synced.map_err(|error| Error::io("nothing was changed; cannot sync the files", &error))?;
    }
    Ok(())
}

/// The content of a state that `path` is to get, whatever its size.
pub(super) fn stored_body(
    journal: &Journal,
    grants: &Grants,
    path: &Path,
    state: &FileState,
) -> Result<Body> {
    let small = journal.stored_content(grants, path, state);
    small
        .map(Body::Bytes)
        .or_else(|error| journal.large_content(&state.version).map(Body::Part).ok_or(error))
}

/// Removes what an interrupted restore has left beside its targets.
pub(super) fn remove_scratch_files(grants: &Grants, change: &Change) -> Result<()> {
    let (mut cursor, scratch) = (Cursor::new(grants), Scratch::of(change, 0));
    for step in &change.steps {
        if let Some(dir) = cursor.folder_of(&step.path)?.filter(|it| !it.sets_attributes()) {
            inherit(&*dir, step, &scratch)
                .map_err(|error| Error::io(grants.shown(&step.path), &error))?;
        }
    }
    let by_folder: BTreeMap<_, _> =
        change.steps.iter().map(|it| (it.path.parent(), &it.path)).collect();
    for path in by_folder.into_values() {
        if let Some(dir) = cursor.folder_of(path)? {
            let removed = [&scratch.staged, &scratch.backup]
                .iter()
                .try_for_each(|it| remove_if_there(&*dir, it));
            removed.map_err(|error| Error::io(grants.shown(path), &error))?;
        }
    }
    Ok(())
}

struct Work<'a> {
    cursor: Cursor<'a>,
    /// By device, and if the restore is small by inode too.
    to_sync: BTreeMap<(u64, u64), Arc<dyn Directory>>,
    is_small: bool,
}

impl Work<'_> {
    /// Makes what a step leads to. `contents` has the next file's content.
    fn put(
        &mut self,
        Planned { step, found }: &Planned,
        scratch: &Scratch,
        contents: &mut impl Iterator<Item = Result<Body>>,
    ) -> Result<()> {
        let (found, is_durable) =
            (found.as_ref().filter(|_| !is_removed_first(step)), self.is_small);
        match &step.after {
            Some(state) if !state.is_folder() => {
                let content = contents.next().unwrap_or_else(|| {
                    Err(Code::Internal.because("the store was not read. Report this bug."))
                })?;
                self.at(&step.path, |dir, name| {
                    create(dir, &scratch.staged, state, &content, false, is_durable)?;
                    let is_heir = found.is_some()
                        && !dir.sets_attributes()
                        && dir.hard_link(name, &scratch.backup).is_ok();
                    Swap { dir, name, scratch, found }.put_in()?;
                    if is_heir {
                        inherit(dir, step, scratch)?;
                        remove_if_there(dir, &scratch.backup)?;
                    }
                    if found.is_some() { remove_if_there(dir, &scratch.staged) } else { Ok(()) }
                })
            }
            Some(state) if found.is_none() => self.at(&step.path, |dir, name| {
                dir.create_folder(name)?;
                state.mode().map_or(Ok(()), |mode| set_mode(dir, name, mode | OWNERS_BITS))
            }),
            _ => Ok(()),
        }
    }

    /// Acts on one entry of a folder.
    fn at(
        &mut self,
        path: &Path,
        act: impl FnOnce(&dyn Directory, &OsStr) -> io::Result<()>,
    ) -> Result<()> {
        let (dir, grants) = (self.cursor.folder_of(path)?, self.cursor.grants);
        let acted = dir.ok_or(ErrorKind::AlreadyExists.into()).and_then(|dir| {
            let (device, inode) = dir.stat(".".as_ref())?.stamp.identity;
            self.to_sync.insert((device, if self.is_small { inode } else { 0 }), Arc::clone(&dir));
            fault::point()?;
            act(&*dir, path.file_name().unwrap_or_default())
        });
        acted.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty => {
                Code::Conflict.because(format!(
                    "{} changed during this call, so nothing was changed. Try again.",
                    grants.shown(path)
                ))
            }
            _ => Error::io(
                format!("nothing was changed; cannot write {}", grants.shown(path)),
                &error,
            ),
        })
    }
}

/// A rename can replace a file or a link with another, but not with a folder.
fn is_removed_first(Step { before, after, .. }: &Step) -> bool {
    before.is_some() && (after.is_none() || is_folder(before) != is_folder(after))
}

/// Where attributes cannot be set, a file keeps those of the one that it has replaced.
fn inherit(dir: &dyn Directory, step: &Step, scratch: &Scratch) -> io::Result<()> {
    let (name, old) = (step.path.file_name().unwrap_or_default(), step.before.as_ref());
    old.and_then(|it| it.attributes.as_ref())
        .map_or(Ok(()), |it| dir.inherit(name, it, dir, &scratch.backup))
}

fn set_mode(dir: &dyn Directory, name: &OsStr, mode: u32) -> io::Result<()> {
    match dir.set_folder_mode(name, mode) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(()),
        set => set,
    }
}

fn remove_if_there(dir: &dyn Directory, name: &OsStr) -> io::Result<()> {
    if dir.stat(name).is_ok() { dir.remove_file(name) } else { Ok(()) }
}
