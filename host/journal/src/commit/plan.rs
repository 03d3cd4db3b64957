//! Deciding whether a commit may happen, and exactly what it will do.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Result};
use holdall_store::{Change, Content, FileKind, FileState, Step, version_of};
use holdall_tree::{Follow, Grants, Kind, Place};

use super::attributes::keep_later_attributes;
use super::request::{Author, Edit};
use crate::journal::Journal;

/// Each step holds a folder open.
const MAX_STEPS: usize = 500;

pub(super) struct Planned {
    pub(super) place: Place,
    pub(super) before: Option<Found>,
    pub(super) after: Option<(FileState, Vec<u8>)>,
    /// For a new file without attributes to follow.
    pub(super) executable: bool,
    /// As in [`Edit`].
    pub(super) is_amendment: bool,
}

/// What is at a place now.
pub(super) struct Found {
    pub(super) state: FileState,
    pub(super) bytes: Vec<u8>,
    has_other_links: bool,
}

impl Planned {
    pub(super) fn step(&self, grants: &Grants) -> Step {
        let mount = grants.mount_holding(self.place.path());
        Step {
            address: mount.map(|(mount, within)| mount.address_of(within)),
            path: self.place.path().into(),
            before: self.before.as_ref().map(|found| found.state.clone()),
            after: self.after.as_ref().map(|(state, _)| state.clone()),
        }
    }

    pub(super) fn replaced(&self) -> Option<Content<'_>> {
        let Found { state, bytes, .. } = self.before.as_ref()?;
        Some(Content { version: &state.version, bytes })
    }

    pub(super) fn written(&self) -> Option<Content<'_>> {
        let (state, bytes) = self.after.as_ref()?;
        Some(Content { version: &state.version, bytes })
    }

    /// Whether the file will be executable, if that differs from now.
    pub(super) fn executable_change(&self) -> Option<bool> {
        let runs = |state| mode_of(state).map(|mode| mode & 0o111 != 0);
        let will = runs(Some(&self.after.as_ref()?.0)).unwrap_or(self.executable);
        let does = runs(self.before.as_ref().map(|it| &it.state)).unwrap_or(false);
        (will != does).then_some(will)
    }

    pub(super) fn splits_a_link(&self) -> bool {
        self.after.is_some() && self.before.as_ref().is_some_and(|found| found.has_other_links)
    }
}

pub(super) fn check_policy(grants: &Grants, edits: &[Edit]) -> Result<Vec<Place>> {
    if edits.is_empty() {
        return Err(Code::InvalidArgument.because("the change has no files. Give at least one."));
    }
    if edits.len() > MAX_STEPS {
        return Err(Code::TooLarge.because(format!(
            "a change takes {MAX_STEPS} files at most, and this has {}. Split it.",
            edits.len()
        )));
    }
    edits.iter().map(|edit| place_of(grants, edit)).collect()
}

/// The checks that need real paths: the author's own folders, and what protected paths lead to.
pub(super) fn check_targets(
    journal: &Journal,
    steps: &[Planned],
    author: Author<'_>,
) -> Result<()> {
    let Author { tool, grants, within, interrupt, .. } = author;
    let is_outside = |step: &&Planned| {
        within.is_some_and(|all| !all.iter().any(|it| step.place.path().starts_with(it)))
    };
    if let Some(step) = steps.iter().find(is_outside) {
        let path = grants.shown(step.place.path());
        return Err(Code::OutsideGrant.because(format!("{tool} has not been granted {path}.")));
    }
    let targets = steps.iter().map(|step| (step.place.path(), step.written().map(|it| it.bytes)));
    journal.aliases.check(grants, &targets.collect::<Vec<_>>(), interrupt)
}

pub(super) fn edits(grants: &Grants, edits: Vec<Edit>) -> Result<Vec<Planned>> {
    let steps = edits.into_iter().map(|edit| plan_edit(grants, edit));
    let steps = steps.collect::<Result<Vec<_>>>()?;
    let folders = new_folders(&steps);
    let mut taken: HashSet<&Path> = folders.iter().map(PathBuf::as_path).collect();
    if let Some(twice) = steps.iter().find(|step| !taken.insert(step.place.path())) {
        return Err(Code::InvalidArgument.because(format!(
            "{} is used twice in one change, perhaps through a link or as a folder. Name it once.",
            grants.shown(twice.place.path())
        )));
    }
    Ok(steps)
}

fn plan_edit(grants: &Grants, edit: Edit) -> Result<Planned> {
    let place = place_of(grants, &edit)?;
    let shown = grants.shown(place.path());
    let before = inspect(grants, &place)?;
    match (&before, &edit.expected) {
        (Some(_), None) => {
            return Err(Code::Exists.because(format!(
                "{shown} already exists. Change it instead, or use another name."
            )));
        }
        (None, None) if edit.content.is_none() => {
            return Err(Code::NotFound.because(format!("{shown} does not exist. Check the path.")));
        }
        // Deleting a link loses no content, so what it leads to does not matter.
        (Some(found), Some(_)) if found.state.is_link() => {}
        (found, expected) if found.as_ref().map(|it| &it.state.version) == expected.as_ref() => {}
        _ => {
            return Err(Code::Stale
                .because(format!("{shown} changed during this call. Read it and try again.")));
        }
    }

    let mut kept = before.as_ref().and_then(|found| found.state.attributes.clone());
    if edit.content.is_some() && kept.as_ref().is_some_and(|it| it.mode & 0o222 == 0) {
        return Err(Code::ReadOnly.because(format!(
            "{shown} has no write permission. Make it writable first, if it is meant to change."
        )));
    }
    if let (None, Some(like)) = (&before, &edit.like) {
        let model = grants.open_file(&grants.locate(Path::new(like), Follow::No)?)?;
        kept = Some(model.attributes().map_err(|error| Error::io(like, &error))?);
    }
    if let (Some(kept), Some(executable)) = (&mut kept, edit.executable) {
        kept.mode = with_execute_bits(kept.mode, executable);
    }
    let after = edit.content.map(|bytes| {
        let state =
            FileState { version: version_of(&bytes), kind: FileKind::File, attributes: kept };
        (state, bytes)
    });
    let is_amendment = edit.is_amendment && after.is_some();
    Ok(Planned { place, before, after, executable: edit.executable == Some(true), is_amendment })
}

fn place_of(grants: &Grants, edit: &Edit) -> Result<Place> {
    let place = writable_place(grants, Path::new(&edit.path), edit.follow())?;
    let size = edit.content.as_ref().map_or(0, Vec::len);
    check_size(grants, &place, size as u64)?;
    Ok(place)
}

fn writable_place(grants: &Grants, path: &Path, follow: Follow) -> Result<Place> {
    let place = grants.locate_to_change(path, follow)?;
    if place.as_folder().is_some() {
        let shown = grants.shown(place.path());
        return Err(Code::InvalidArgument.because(format!("{shown} is a folder. Name a file.")));
    }
    Ok(place)
}

fn check_size(grants: &Grants, place: &Place, size: u64) -> Result<()> {
    let limit = grants.max_file_bytes();
    if size > limit {
        return Err(Code::TooLarge.because(format!(
            "{} comes to {size} bytes, and the limit for a change is {limit}. Ask the user to raise `max_file_bytes`.",
            grants.shown(place.path())
        )));
    }
    Ok(())
}

/// The steps that take a change back.
pub(super) fn inverse(journal: &Journal, grants: &Grants, change: &Change) -> Result<Vec<Planned>> {
    let invert = |step: &Step| {
        let place = writable_place(grants, &step.path, Follow::No)?;
        let shown = grants.shown(&step.path);
        let found = inspect(grants, &place)?;
        let current = found.as_ref().map(|found| &found.state);
        if place.path() != step.path || !same_content(current, step.after.as_ref()) {
            return Err(Code::Stale.because(format!(
                "{shown} has changed since change {}, and undoing that would destroy the later work. Undo the later change first, or use edit.",
                change.id
            )));
        }
        let mut restored = step.before.clone();
        if let (Some(restored), Some(left), Some(current)) = (&mut restored, &step.after, current) {
            keep_later_attributes(restored, left, current);
        }
        let with_content =
            |state| journal.stored_content(grants, &step.path, &state).map(|it| (state, it));
        let after = restored.map(with_content).transpose()?;
        Ok(Planned { place, before: found, after, executable: false, is_amendment: false })
    };
    change.steps.iter().map(invert).collect()
}

pub(crate) fn same_content(a: Option<&FileState>, b: Option<&FileState>) -> bool {
    a.map(|it| (&it.version, it.kind)) == b.map(|it| (&it.version, it.kind))
}

/// As [`same_content`], with the same mode too, where both modes are known.
pub fn is_unchanged(a: Option<&FileState>, b: Option<&FileState>) -> bool {
    same_content(a, b) && mode_of(a).zip(mode_of(b)).is_none_or(|(a, b)| a == b)
}

pub(super) fn mode_of(state: Option<&FileState>) -> Option<u32> {
    state?.mode()
}

/// Reads the file or link at a place.
pub(super) fn inspect(grants: &Grants, place: &Place) -> Result<Option<Found>> {
    let (Some(found), Some((folder, name))) = (place.found(), place.in_folder()) else {
        return Ok(None);
    };
    let shown = || grants.shown(place.path());
    let failed = |error| Error::io(shown(), &error);
    let is_link = found.kind == Kind::Link;
    let (bytes, attributes, has_other_links) = if is_link {
        let target = folder.read_link(name).map_err(failed)?;
        (target.into_os_string().into_encoded_bytes(), None, false)
    } else {
        let file = grants.open_file(place)?;
        check_size(grants, place, file.size())?;
        let bytes = file.snapshot().map_err(failed)?.ok_or_else(|| {
            Code::Stale.because(format!("another program is writing {}. Try again.", shown()))
        })?;
        (bytes, Some(file.attributes().map_err(failed)?), file.opened_as().links > 1)
    };
    let kind = if is_link { FileKind::Link } else { FileKind::File };
    let state = FileState { version: version_of(&bytes), kind, attributes };
    Ok(Some(Found { state, bytes, has_other_links }))
}

/// The folders that the steps need and that do not exist, parents first.
pub(super) fn new_folders(steps: &[Planned]) -> Vec<PathBuf> {
    let places = steps.iter().map(|step| &step.place);
    let missing =
        places.flat_map(|place| place.path().ancestors().take(place.last_folder().1.len()).skip(1));
    let ordered: BTreeSet<&Path> = missing.collect();
    ordered.into_iter().map(Path::to_owned).collect()
}

/// Whoever may read may then execute, or nobody may.
fn with_execute_bits(mode: u32, executable: bool) -> u32 {
    if executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 }
}
