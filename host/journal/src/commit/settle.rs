//! Ending a journalled change, one way or the other. Each part can be repeated after a crash.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use holdall_base::{Code, Error, Result};
use holdall_store::{Change, Content, Step};
use holdall_tree::{Directory, Follow, Grants, Place, Rename, fault};

use super::apply;
use super::plan::{inspect, mode_of, same_content};
use super::scratch::Scratch;
use crate::journal::Journal;

/// Settles a change whose process died.
pub(super) fn recover(journal: &Journal, grants: &Grants, change: &Change) -> Result<()> {
    let sites = sites(grants, change)?;
    let progress = |site: &Site<'_>| site.progress(grants);
    let passed_commit_point = match sites.last().filter(|last| last.is_last).map(progress) {
        Some(Progress::Done) => true,
        Some(Progress::NotDone) => false,
        // Someone has changed the last file since. The steps before it can still tell.
        Some(Progress::Overtaken) | None => {
            let any = |wanted| sites.iter().any(|site| progress(site) == wanted);
            any(Progress::Done) && !any(Progress::NotDone)
        }
    };
    if passed_commit_point {
        tracing::warn!("finishing change {}, which was interrupted", change.id);
        finish(journal, grants, change, &[]).map(drop)
    } else {
        tracing::warn!("rolling back change {}, which was interrupted", change.id);
        roll_back(journal, grants, change)
    }
}

/// True if history is then over its size.
pub(super) fn finish(
    journal: &Journal,
    grants: &Grants,
    change: &Change,
    written: &[Content<'_>],
) -> Result<bool> {
    let sites = sites(grants, change)?;
    for site in &sites {
        site.inherit(&sites).map_err(|error| site.failed(&error))?;
    }
    for site in sites {
        site.clear().map_err(|error| site.failed(&error))?;
    }
    Ok(journal.store()?.finish(change, written)?)
}

/// Puts back each file that the change replaced, unless someone has changed it since.
pub(super) fn roll_back(journal: &Journal, grants: &Grants, change: &Change) -> Result<()> {
    for site in sites(grants, change)?.iter().rev() {
        if site.progress(grants) == Progress::Done {
            site.restore().map_err(|error| site.failed(&error))?;
        }
        site.clear().map_err(|error| site.failed(&error))?;
    }
    remove_empty_folders(grants, &change.new_folders);
    Ok(journal.store()?.abandon(change.id)?)
}

pub(super) fn remove_empty_folders(grants: &Grants, parents_first: &[PathBuf]) {
    for folder in parents_first.iter().rev() {
        if let (Some(parent), Some(name)) = (folder.parent(), folder.file_name())
            && let Some(parent) =
                grants.locate(parent, Follow::No).ok().and_then(|it| it.as_folder())
        {
            // It fails on a folder that has been put to other use, which should stay.
            let _ = parent.directory().remove_folder(name);
        }
    }
}

#[derive(PartialEq)]
enum Progress {
    NotDone,
    Done,
    /// The path holds neither the old content nor the new.
    Overtaken,
}

/// Where one step takes place.
struct Site<'a> {
    step: &'a Step,
    place: Place,
    scratch: Scratch,
    is_last: bool,
}

/// The steps whose folders exist. The others have left nothing behind.
fn sites<'a>(grants: &Grants, change: &'a Change) -> Result<Vec<Site<'a>>> {
    let mut sites = Vec::new();
    for (index, step) in change.steps.iter().enumerate() {
        let place = match grants.locate(&step.path, Follow::No) {
            Ok(place) if place.is_named_by(&step.path) && place.last_folder().1.len() == 1 => place,
            // Either code means that nothing can be there, as when a name is too long.
            Err(error) if !matches!(error.code, Code::NotFound | Code::InvalidArgument) => {
                return Err(error);
            }
            _ => continue,
        };
        sites.push(Site {
            step,
            place,
            scratch: Scratch::of(change, index),
            is_last: index + 1 == change.steps.len(),
        });
    }
    Ok(sites)
}

impl Site<'_> {
    fn dir_and_name(&self) -> (&dyn Directory, &OsStr) {
        let (dir, names) = self.place.last_folder();
        (&**dir, &names[0])
    }

    fn progress(&self, grants: &Grants) -> Progress {
        if self.is_staged(grants) {
            return Progress::NotDone;
        }
        let Ok(found) = inspect(grants, &self.place) else {
            return Progress::Overtaken;
        };
        let found = found.as_ref().map(|found| &found.state);
        let (before, after) = (self.step.before.as_ref(), self.step.after.as_ref());
        match (same_content(found, before), same_content(found, after)) {
            (true, true) if mode_of(found) == mode_of(before) => Progress::NotDone,
            (_, true) => Progress::Done,
            (true, false) => Progress::NotDone,
            (false, false) => Progress::Overtaken,
        }
    }

    /// Whether the new content still waits beside the target. After an exchange the old one lies there.
    fn is_staged(&self, grants: &Grants) -> bool {
        let Some(staged) = self.place.scratch_file(&self.scratch.staged) else { return false };
        let holds = |place, state: &Option<_>| {
            let found = inspect(grants, place).ok().flatten();
            found.is_some_and(|it| same_content(Some(&it.state), state.as_ref()))
        };
        !(holds(&staged, &self.step.before) && holds(&self.place, &self.step.after))
    }

    /// Where attributes cannot be set, takes those of the file that this one replaces, or that was moved here.
    fn inherit(&self, all: &[Self]) -> io::Result<()> {
        let (dir, name) = self.dir_and_name();
        let wanted = self.step.after.as_ref().and_then(|it| it.attributes.as_ref());
        let Some(wanted) = wanted.filter(|_| !dir.sets_attributes()) else { return Ok(()) };
        let had_them = |it: &&Self| {
            it.step.before.as_ref().is_some_and(|it| it.attributes.as_ref() == Some(wanted))
        };
        // A file that is copied, and changed too, keeps its own.
        let is_free = |it: &&Self| it.step.after.is_none() || it.step.path == self.step.path;
        let mut givers = all.iter().filter(had_them).filter(is_free);
        givers.try_for_each(|it| dir.inherit(name, wanted, it.dir_and_name().0, &it.scratch.backup))
    }

    fn restore(&self) -> io::Result<()> {
        let (dir, name) = self.dir_and_name();
        fault::point()?;
        if_present(match self.step.before {
            Some(_) => dir.rename(&self.scratch.backup, name, Rename::Replace),
            None => dir.remove_file(name),
        })?;
        apply::sync(dir)
    }

    fn clear(&self) -> io::Result<()> {
        fault::point()?;
        let (dir, _) = self.dir_and_name();
        // A read-only file system refuses to remove even what is not there.
        let remove = |name| if_present(dir.stat(name).and_then(|_| dir.remove_file(name)));
        remove(&self.scratch.staged).and_then(|()| remove(&self.scratch.backup))
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::io(self.step.path.display(), error)
    }
}

fn if_present(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
