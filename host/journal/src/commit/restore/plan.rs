//! Deciding whether a restore may happen, and exactly what it will do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_store::{FileState, Step};
use holdall_tree::{Follow, Grants, Kind, RuleCache, Stat, Zone};

use crate::commit::attributes::keep_later_attributes;
use crate::commit::cursor::{Cursor, Present};
use crate::commit::plan::{is_unchanged, same_content};
use crate::commit::request::Author;
use crate::journal::Journal;

const MAX_NAMED_CONFLICTS: usize = 20;

/// The steps, each folder's before those within it.
pub(super) struct Plan(pub(super) Vec<Planned>);

pub(super) struct Planned {
    /// Its `before` is what is there now.
    pub(super) step: Step,
    pub(super) found: Option<Stat>,
}

/// What becomes of a path that does not hold what is expected.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    /// It is a conflict.
    All,
    /// It stays as it is.
    WherePossible,
}

pub(super) fn check_policy(journal: &Journal, wanted: &[Step], author: Author<'_>) -> Result<()> {
    let (grants, mut rules, mut ordinary) =
        (author.grants, RuleCache::new(author.grants.clone()), Vec::new());
    for step @ Step { path, before, after, .. } in wanted {
        if author.within.is_some_and(|all| !all.iter().any(|it| path.starts_with(it))) {
            return Err(Code::OutsideGrant.because(format!(
                "{} has not been granted {}.",
                author.tool,
                grants.shown(path)
            )));
        }
        let is_folder = before.iter().chain(after).any(FileState::is_folder);
        let zone = rules.zone(path, is_folder);
        // A command may change `.git` and packages, so what it did there may be taken back.
        let is_allowed =
            rules.is_writable(path) && !rules.is_hidden(path, is_folder) && zone != Zone::Protected;
        if !is_allowed || grants.mount_holding(path).is_some() {
            grants.locate_to_change(path, Follow::No)?;
        }
        // A folder is made empty, and removed only if it is.
        if zone != Zone::Git && !step.is_of_a_folder() {
            // What is in the folder of a `HEAD` may have been put there since, for git to run.
            let is_head = before.is_none()
                && path.ends_with("HEAD")
                && grants.stamp_at(&path.with_file_name("")).is_some();
            ordinary.push((&**path, is_head.then_some(&b"ref:"[..])));
        }
    }
    journal.aliases.check(grants, &ordinary, author.interrupt)
}

impl Plan {
    pub(super) fn of(
        grants: &Grants,
        wanted: Vec<Step>,
        strictness: Strictness,
        interrupt: Interrupt<'_>,
    ) -> Result<Self> {
        let mut planner = Planner {
            cursor: Cursor::of_any_size(grants),
            strictness,
            steps: BTreeMap::new(),
            conflicts: Vec::new(),
        };
        let wanted: BTreeMap<_, _> = wanted.into_iter().map(|it| (it.path.clone(), it)).collect();
        for step in wanted.into_values() {
            interrupt()?;
            planner.add(step)?;
        }
        planner.keep_folders_in_use()?;
        planner.add_missing_folders()?;
        if strictness == Strictness::All && !planner.conflicts.is_empty() {
            return Err(conflict(grants, &planner.conflicts));
        }
        Ok(Self(planner.steps.into_values().collect()))
    }
}

struct Planner<'a> {
    cursor: Cursor<'a>,
    strictness: Strictness,
    steps: BTreeMap<PathBuf, Planned>,
    conflicts: Vec<PathBuf>,
}

impl Planner<'_> {
    fn add(
        &mut self,
        Step { path, address, before: expected, after: mut wanted }: Step,
    ) -> Result<()> {
        let (found, present) = match self.cursor.look(&path) {
            Ok(present) => present.map(|Present { stat, state, .. }| (stat, state)).unzip(),
            // It has become a FIFO, or is being written.
            Err(error) if matches!(error.code, Code::Unsupported | Code::Stale) => {
                self.conflicts.push(path);
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        if let (Some(wanted), Some(expected), Some(present)) = (&mut wanted, &expected, &present)
            && wanted.kind == present.kind
        {
            keep_later_attributes(wanted, expected, present);
        }
        let changes_kind =
            || expected.iter().zip(&wanted).any(|(a, b)| a.is_folder() != b.is_folder());
        // Between its two halves, a step from a file to a folder leaves nothing there. And a closed folder is
        // opened before it is removed.
        let is_half_done = self.strictness == Strictness::WherePossible
            && (present.is_none() && changes_kind() || is_folder(&present) && is_folder(&wanted));
        if is_unchanged(present.as_ref(), wanted.as_ref()) {
        } else if same_content(present.as_ref(), expected.as_ref()) || is_half_done {
            let step = Step { path: path.clone(), address, before: present, after: wanted };
            self.steps.insert(path, Planned { step, found });
        } else if !same_content(present.as_ref(), wanted.as_ref()) {
            self.conflicts.push(path);
        }
        Ok(())
    }

    /// A folder stays if it will still hold something, such as another person's file.
    fn keep_folders_in_use(&mut self) -> Result<()> {
        let removes_a_folder =
            |it: &&Planned| is_folder(&it.step.before) && !is_folder(&it.step.after);
        let folders: Vec<_> =
            self.steps.values().filter(removes_a_folder).map(|it| it.step.path.clone()).collect();
        for path in folders.into_iter().rev() {
            let Some(parent) = self.cursor.folder_of(&path)? else { continue };
            let entered = parent.enter(path.file_name().unwrap_or_default());
            let (_, entries) =
                entered.map_err(|error| Error::io(self.cursor.grants.shown(&path), &error))?;
            let goes =
                |name| self.steps.get(&path.join(name)).is_some_and(|it| it.step.after.is_none());
            if !entries.iter().all(|it| goes(it.name()))
                && self.steps.remove(&path).is_some_and(|it| it.step.after.is_some())
            {
                self.conflicts.push(path);
            }
        }
        Ok(())
    }

    /// Each new entry needs a folder to be in.
    fn add_missing_folders(&mut self) -> Result<()> {
        let is_new = |it: &&Planned| it.step.before.is_none();
        let new: Vec<_> =
            self.steps.values().filter(is_new).map(|it| it.step.path.clone()).collect();
        for path in new {
            let mut missing = Vec::new();
            if self.finds_room(&path, &mut missing)? {
                for path in missing {
                    let address = self
                        .cursor
                        .grants
                        .mount_holding(&path)
                        .map(|(mount, within)| mount.address_of(within));
                    let step = Step {
                        path: path.clone(),
                        address,
                        before: None,
                        after: Some(FileState::folder(None)),
                    };
                    self.steps.insert(path, Planned { step, found: None });
                }
            } else {
                self.steps.remove(&path);
                self.conflicts.push(path);
            }
        }
        Ok(())
    }

    /// False if a file or a link is in the way. `missing` gets the folders to be made.
    fn finds_room(&mut self, path: &Path, missing: &mut Vec<PathBuf>) -> Result<bool> {
        let Some(parent) = path.parent() else { return Ok(false) };
        if let Some(planned) = self.steps.get(parent) {
            return Ok(is_folder(&planned.step.after));
        } else if self.cursor.folder_of(path)?.is_some() {
            return Ok(true);
        }
        let around = self.cursor.folder_of(parent)?;
        let found = around.and_then(|it| it.stat(parent.file_name()?).ok());
        missing.push(parent.into());
        Ok(found.is_none_or(|it| it.kind == Kind::Folder) && self.finds_room(parent, missing)?)
    }
}

pub(super) fn is_folder(state: &Option<FileState>) -> bool {
    state.as_ref().is_some_and(FileState::is_folder)
}

fn conflict(grants: &Grants, paths: &[PathBuf]) -> Error {
    let named: Vec<_> = paths.iter().take(MAX_NAMED_CONFLICTS).map(|it| grants.shown(it)).collect();
    let more = match paths.len() - named.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    Code::Conflict.because(format!(
        "nothing was changed, since that would destroy other work on {}{more}. Undo any later change of yours first, or put those files right with edit.",
        named.join(", ")
    ))
}
