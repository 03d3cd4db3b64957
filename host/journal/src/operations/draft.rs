//! The state that an operation wants for each path.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_store::{FileKind, FileState, Step, version_of};
use holdall_tree::{Follow, Grants, Kind, Place, RuleCache};

use super::request::{Condition, Member, Operation};
use crate::body::Body;
use crate::commit::{Cursor, Present};
use crate::spool::Spooled;

/// Each costs about a kilobyte of memory.
const MAX_PATHS: usize = 250_000;
const OWNER_READS: u32 = 0o400;
const SET_IDS: u32 = 0o6000;

pub(super) struct Draft<'a> {
    grants: &'a Grants,
    interrupt: Interrupt<'a>,
    cursor: Cursor<'a>,
    pub(super) wanted: BTreeMap<PathBuf, Wanted>,
    /// FIFOs, sockets and devices that are to go. History cannot hold them.
    special: Vec<Place>,
    /// Files that were made readable so that their content can be saved.
    opened_up: Vec<Place>,
}

pub(super) struct Wanted {
    pub(super) step: Step,
    pub(super) source: Option<Source>,
    pub(super) size_before: u64,
    pub(super) size_after: u64,
}

/// Where a path's new content is.
pub(super) enum Source {
    Sent(Body),
    At(PathBuf),
}

impl<'a> Draft<'a> {
    pub(super) fn of(
        operation: Operation,
        grants: &'a Grants,
        interrupt: Interrupt<'a>,
    ) -> Result<Self> {
        let mut draft = Self {
            grants,
            interrupt,
            cursor: Cursor::of_any_size(grants),
            wanted: BTreeMap::new(),
            special: Vec::new(),
            opened_up: Vec::new(),
        };
        let locate = |path: &Path, follow| grants.locate_to_change(path, follow);
        match operation {
            Operation::Write { path, content, condition } => {
                draft.write(&locate(&path, Follow::Yes)?, content, &condition)?
            }
            Operation::MakeFolder(path) => draft.make_folder(&locate(&path, Follow::Yes)?)?,
            Operation::Remove(path) => draft.remove(&locate(&path, Follow::No)?)?,
            Operation::Copy { from, to } => {
                draft.copy(&grants.locate(&from, Follow::No)?, &locate(&to, Follow::No)?)?
            }
            Operation::Move { from, to } => {
                let from = locate(&from, Follow::No)?;
                draft.copy(&from, &locate(&to, Follow::No)?)?;
                draft.remove(&from)?;
            }
            Operation::Unpack { folder, members } => {
                draft.unpack(&locate(&folder, Follow::Yes)?, members)?
            }
        }
        Ok(draft)
    }

    /// The size of the replaced files that are too large for the store.
    pub(super) fn large_replaced_bytes(&self) -> u64 {
        self.wanted
            .values()
            .map(|it| it.size_before)
            .filter(|it| *it > self.grants.max_file_bytes())
            .sum()
    }

    /// Gives a notice for each.
    pub(super) fn remove_special_files(&self) -> Result<Vec<String>> {
        let remove = |place: &Place| {
            let shown = self.grants.shown(place.path());
            place
                .in_folder()
                .map_or(Ok(()), |(folder, name)| folder.remove_file(name))
                .map_err(|error| Error::io(&shown, &error))?;
            Ok(format!("{shown} was no ordinary file, so undo will not bring it back."))
        };
        self.special.iter().map(remove).collect()
    }

    fn write(&mut self, place: &Place, content: Spooled, condition: &Condition) -> Result<()> {
        let shown = self.grants.shown(place.path());
        match (condition, place.found()) {
            _ if place.as_folder().is_some() => Err(self.is_a_folder(place.path())),
            (Condition::Vacant, Some(_)) => {
                Err(Code::Exists.because(format!("{shown} already exists. Use another name.")))
            }
            (Condition::Tagged(tag), found) if found.is_none_or(|it| it.tag() != *tag) => {
                Err(Code::Stale
                    .because(format!("{shown} has changed since it had that tag. Read it again.")))
            }
            _ => self.put_file(place.path(), content),
        }
    }

    fn put_file(
        &mut self,
        path: &Path,
        Spooled { version, part, attributes }: Spooled,
    ) -> Result<()> {
        let present = self.cursor.look(path)?;
        let kept = present
            .as_ref()
            .filter(|it| it.state.kind == FileKind::File)
            .and_then(|it| it.state.attributes.clone());
        if kept.as_ref().is_some_and(|it| it.mode & 0o222 == 0) {
            let shown = self.grants.shown(path);
            return Err(Code::ReadOnly.because(format!(
                "{shown} has no write permission. Make it writable first, if it is meant to change."
            )));
        }
        let state = FileState { version, kind: FileKind::File, attributes: kept.or(attributes) };
        self.want(path, present, Some((state, part.size(), Source::Sent(Body::Part(part)))))
    }

    fn make_folder(&mut self, place: &Place) -> Result<()> {
        match (place.as_folder(), place.found()) {
            (Some(_), _) => Ok(()),
            (None, Some(_)) => Err(Code::Exists.because(format!(
                "{} is a file already. Use another name.",
                self.grants.shown(place.path())
            ))),
            (None, None) => self.put_folder(place.path()),
        }
    }

    fn put_folder(&mut self, path: &Path) -> Result<()> {
        match self.cursor.look(path)? {
            Some(present) if present.state.is_folder() => Ok(()),
            present => self.want(
                path,
                present,
                Some((FileState::folder(None), 0, Source::At(path.into()))),
            ),
        }
    }

    fn unpack(&mut self, folder: &Place, members: Vec<(PathBuf, Member)>) -> Result<()> {
        let mut rules = RuleCache::new(self.grants.clone());
        self.make_folder(folder)?;
        for (name, member) in members {
            let path = folder.path().join(name);
            // A cursor checks the folders on the way, and not the last name.
            if rules.is_hidden(&path, false) {
                self.grants.locate(&path, Follow::No)?;
            }
            match member {
                Member::Folder => self.put_folder(&path)?,
                Member::File(content) => self.put_file(&path, content)?,
                Member::Link(target) => {
                    let state = FileState {
                        version: version_of(&target),
                        kind: FileKind::Link,
                        attributes: None,
                    };
                    let present = self.cursor.look(&path)?;
                    self.want(&path, present, Some((state, 0, Source::Sent(Body::Bytes(target)))))?;
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, from: &Place, to: &Place) -> Result<()> {
        if to.path().starts_with(from.path()) {
            return Err(Code::InvalidArgument.because(format!(
                "{} cannot go onto or into itself. Give another place.",
                self.grants.shown(from.path())
            )));
        } else if to.as_folder().is_some() {
            return Err(self.is_a_folder(to.path()));
        } else if from.as_folder().is_some() && to.found().is_some() {
            let cause = format!(
                "{} is a file, and a folder cannot replace it. Remove it first.",
                self.grants.shown(to.path())
            );
            return Err(Code::Exists.because(cause).of_kind(ErrorKind::NotADirectory));
        }
        for (path, _) in self.everything_at(from, false)? {
            let Some(Present { mut state, stat, .. }) = self.cursor.look(&path)? else { continue };
            state.attributes.iter_mut().for_each(|it| it.mode &= !SET_IDS);
            let target: PathBuf =
                to.path().iter().chain(path.strip_prefix(from.path()).unwrap_or(&path)).collect();
            let present = if target == to.path() { self.cursor.look(&target)? } else { None };
            let size = if state.is_folder() { 0 } else { stat.size() };
            self.want(&target, present, Some((state, size, Source::At(path))))?;
        }
        Ok(())
    }

    fn remove(&mut self, place: &Place) -> Result<()> {
        let is_a_mount =
            self.grants.mount_holding(place.path()).is_some_and(|it| it.1.as_os_str().is_empty());
        if is_a_mount || self.grants.roots().any(|(root, _)| root.starts_with(place.path())) {
            let shown = self.grants.shown(place.path());
            return Err(Code::InvalidArgument.because(format!(
                "{shown} is or holds a granted folder, which stays. Name what is in it."
            )));
        }
        for (path, kind) in self.everything_at(place, true)? {
            if !matches!(kind, Kind::File | Kind::Folder | Kind::Link) {
                self.special.push(self.grants.locate_to_change(&path, Follow::No)?);
                continue;
            }
            let present = self.cursor.look(&path).or_else(|error| match error.io_kind {
                Some(ErrorKind::PermissionDenied)
                    if kind == Kind::File && self.open_up(&path).is_some() =>
                {
                    self.cursor.look(&path)
                }
                _ => Err(error),
            })?;
            self.want(&path, present, None)?;
        }
        Ok(())
    }

    /// The owner of a file may remove it without the right to read it, and its content must be saved all the same.
    fn open_up(&mut self, path: &Path) -> Option<()> {
        let place = self.grants.locate_to_change(path, Follow::No).ok()?;
        let ((folder, name), mode) = (place.in_folder()?, place.found()?.mode);
        folder.set_file_mode(name, mode | OWNER_READS).ok()?;
        self.opened_up.push(place);
        Some(())
    }

    /// What is at a place, and under it. Denied entries are passed over, unless it must be `whole`.
    fn everything_at(&self, place: &Place, whole: bool) -> Result<Vec<(PathBuf, Kind)>> {
        let (grants, path) = (self.grants, place.path().to_owned());
        let kind = place.as_folder().map(|_| Kind::Folder).or(place.found().map(|it| it.kind));
        let kind = kind.ok_or_else(|| {
            Code::NotFound
                .because(format!("{} does not exist. Check the path.", grants.shown(&path)))
        })?;
        let mut all = vec![(path, kind)];
        let mut pending = Vec::from_iter((kind == Kind::Folder).then(|| place.path().to_owned()));
        while let Some(path) = pending.pop() {
            (self.interrupt)()?;
            let Some(folder) = grants.locate(&path, Follow::No)?.as_folder() else { continue };
            let failed = |error| Error::io(grants.shown(&path), &error);
            let entries = grants.entries(&folder).map_err(failed)?;
            if whole && entries.len() != folder.directory().list().map_err(failed)?.len() {
                return Err(Code::Denied.because(format!("{} holds something that is off limits by the user's rules, so nothing was changed. Name the other entries one by one.", grants.shown(&path))));
            }
            for entry in entries {
                let (path, kind) = (path.join(entry.name()), entry.kind());
                pending.extend((kind == Kind::Folder).then(|| path.clone()));
                all.push((path, kind));
            }
            check_count(all.len())?;
        }
        Ok(all)
    }

    /// `after` is the new state, with its size and its source.
    fn want(
        &mut self,
        path: &Path,
        present: Option<Present>,
        after: Option<(FileState, u64, Source)>,
    ) -> Result<()> {
        (self.interrupt)()?;
        let is_folder = |it: &Present| it.state.is_folder();
        if present.as_ref().is_some_and(is_folder)
            && after.as_ref().is_some_and(|it| !it.0.is_folder())
        {
            return Err(self.is_a_folder(path));
        }
        let size_before =
            present.as_ref().filter(|it| !is_folder(it)).map_or(0, |it| it.stat.size());
        let (after, size_after, source) =
            after.map_or((None, 0, None), |it| (Some(it.0), it.1, Some(it.2)));
        let address =
            self.grants.mount_holding(path).map(|(mount, within)| mount.address_of(within));
        let step = Step { path: path.into(), address, before: present.map(|it| it.state), after };
        self.wanted.insert(path.into(), Wanted { step, source, size_before, size_after });
        check_count(self.wanted.len())
    }

    fn is_a_folder(&self, path: &Path) -> Error {
        Code::InvalidArgument
            .because(format!("{} is a folder. Name a file.", self.grants.shown(path)))
            .of_kind(ErrorKind::IsADirectory)
    }
}

/// A file that has stayed after all gets its mode back.
impl Drop for Draft<'_> {
    fn drop(&mut self) {
        for ((folder, name), found) in
            self.opened_up.iter().filter_map(|it| it.in_folder().zip(it.found()))
        {
            let _ = folder.set_file_mode(name, found.mode);
        }
    }
}

fn check_count(paths: usize) -> Result<()> {
    match paths > MAX_PATHS {
        true => Err(Code::TooLarge.because(format!(
            "one change takes {MAX_PATHS} paths at most. Nothing was changed. Do it in parts."
        ))),
        false => Ok(()),
    }
}
