//! Setting any number of files, links and folders to stored states, all or nothing.
//!
//! This undoes a command, rewinds a session, merges a fork and carries out a program's operations. Unlike a commit, it stages nothing beside its targets, since
//! the store has both sides of every step. It:
//!
//! 1. checks that each path holds what is expected ([`plan`]);
//! 2. is journalled, durably, with the content that it replaces;
//! 3. changes the paths one by one, and syncs them ([`carry_out`]).
//!
//! If it stops before the last path, the same code takes the others back.

mod carry_out;
mod plan;

use std::path::Path;

use holdall_base::{Code, Result};
use holdall_store::{Change, ChangeId, FileState, Origin, Step, Version};
use holdall_tree::Grants;

use self::carry_out::{carry_out, remove_scratch_files, stored_body};
use self::plan::{Plan, Planned, Strictness};
use super::contents::ContentBatches;
use super::cursor::Cursor;
use super::folder_locks::FolderLocks;
use super::lock::CommitLock;
use super::plan::is_unchanged;
use super::request::{Author, Preview, Receipt};
use crate::body::Body;
use crate::journal::Journal;
use crate::session::Session;

/// Gives the content of a state that a path is to get.
type Source<'a> = &'a mut dyn FnMut(&Path, &FileState) -> Result<Body>;

impl Session {
    /// Each of the `wanted` steps leads from what must be there now to what is to be. None if all is so already.
    pub(crate) fn restore(
        &self,
        lock: &CommitLock,
        wanted: Vec<Step>,
        reverts: Option<ChangeId>,
        author: Author<'_>,
    ) -> Result<Option<Receipt>> {
        self.restore_with(lock, wanted, None, reverts, author)
    }

    /// As [`Session::restore`], for states whose content is not in the store.
    pub(crate) fn restore_from(
        &self,
        lock: &CommitLock,
        wanted: Vec<Step>,
        source: Source<'_>,
        author: Author<'_>,
    ) -> Result<Option<Receipt>> {
        self.restore_with(lock, wanted, Some(source), None, author)
    }

    fn restore_with(
        &self,
        lock: &CommitLock,
        wanted: Vec<Step>,
        source: Option<Source<'_>>,
        reverts: Option<ChangeId>,
        author: Author<'_>,
    ) -> Result<Option<Receipt>> {
        let (journal, grants, store) = (&*self.journal, author.grants, self.journal.store()?);
        plan::check_policy(journal, &wanted, author)?;
        let _folders = FolderLocks::of_steps(grants, &wanted, author.interrupt)?;
        let Plan(steps) = Plan::of(grants, wanted, Strictness::All, author.interrupt)?;
        if steps.is_empty() {
            return Ok(None);
        }
        self.recorder.flush()?;
        let mut change = self.new_change(Origin::Restore, reverts, author.tool)?;
        change.steps = steps.iter().map(|it| it.step.clone()).collect();
        lock.mark_unsettled().map_err(|error| journal.state_failed(&error))?;
        change.id = store.begin(&change, &[])?;
        let done = keep_contents(journal, grants, &steps, source)
            .and_then(|()| carry_out(journal, grants, &change, &steps, &|| lock.check()));
        let settled = match done {
            Ok(()) => store.finish(&change, &[]).map_err(Into::into),
            Err(_) => roll_back(journal, grants, &change).map(|()| false),
        };
        let dropped = lock.end(journal, &change, settled);
        done.map(|()| Some(Receipt::new(journal, change.id, dropped)))
    }

    /// Fails as [`Session::restore`] would before it touches a file, and changes nothing.
    pub(crate) fn rehearse_restore(
        &self,
        wanted: Vec<Step>,
        author: Author<'_>,
    ) -> Result<Vec<Preview>> {
        self.rehearse_restore_from(
            wanted,
            &mut |path, state| stored_body(&self.journal, author.grants, path, state),
            author,
        )
    }

    pub(crate) fn rehearse_restore_from(
        &self,
        wanted: Vec<Step>,
        source: Source<'_>,
        author: Author<'_>,
    ) -> Result<Vec<Preview>> {
        plan::check_policy(&self.journal, &wanted, author)?;
        let Plan(steps) = Plan::of(author.grants, wanted, Strictness::All, author.interrupt)?;
        let (mut cursor, mut previews) = (Cursor::of_any_size(author.grants), Vec::new());
        let limit = author.grants.max_file_bytes();
        for Planned { step, .. } in steps {
            let [before, after] =
                [&step.before, &step.after].map(|it| it.as_ref().filter(|it| !it.is_folder()));
            let runs = |state: Option<&FileState>| {
                state.and_then(FileState::mode).is_some_and(|it| it & 0o111 != 0)
            };
            if before.or(after).is_some() {
                previews.push(Preview {
                    path: author.grants.shown(&step.path),
                    before: cursor
                        .look(&step.path)?
                        .zip(before)
                        .map(|(it, state)| it.into_body().into_preview(&state.version, limit))
                        .transpose()?,
                    after: after
                        .map(|it| source(&step.path, it)?.into_preview(&it.version, limit))
                        .transpose()?,
                    executable: (after.is_some() && runs(before) != runs(after))
                        .then(|| runs(after)),
                });
            }
        }
        Ok(previews)
    }
}

/// Settles a restore whose process died.
pub(super) fn recover(journal: &Journal, grants: &Grants, change: &Change) -> Result<()> {
    let mut cursor = Cursor::of_any_size(grants);
    let is_done = |step: &Step| {
        cursor
            .look(&step.path)
            .is_ok_and(|it| is_unchanged(it.as_ref().map(|it| &it.state), step.after.as_ref()))
    };
    if change.steps.iter().all(is_done) {
        tracing::warn!("finishing change {}, which was interrupted", change.id);
        remove_scratch_files(grants, change)?;
        Ok(journal.store()?.finish(change, &[]).map(drop)?)
    } else {
        tracing::warn!("rolling back change {}, which was interrupted", change.id);
        roll_back(journal, grants, change)
    }
}

fn roll_back(journal: &Journal, grants: &Grants, change: &Change) -> Result<()> {
    remove_scratch_files(grants, change)?;
    let Plan(steps) = Plan::of(grants, inverse(change), Strictness::WherePossible, &|| Ok(()))?;
    carry_out(journal, grants, change, &steps, &|| Ok(()))?;
    Ok(journal.store()?.abandon(change.id)?)
}

/// The steps that take a change back.
pub(super) fn inverse(change: &Change) -> Vec<Step> {
    change
        .steps
        .iter()
        .cloned()
        .map(|it| Step { before: it.after, after: it.before, ..it })
        .collect()
}

/// Stores what the steps replace, and what they bring from a `source`.
fn keep_contents(
    journal: &Journal,
    grants: &Grants,
    steps: &[Planned],
    mut source: Option<Source<'_>>,
) -> Result<()> {
    let (mut cursor, mut batches) =
        (Cursor::of_any_size(grants), ContentBatches::new(journal.store()?));
    let mut keep = |version: &Version, body| match body {
        Body::Part(part) if part.size() > grants.max_file_bytes() => {
            journal.keep_large(version, part)
        }
        small => batches.add(version, small.into_bytes()?),
    };
    for Planned { step: Step { path, before, after, .. }, .. } in steps {
        if let (Some(source), Some(after)) =
            (&mut source, after.as_ref().filter(|it| !it.is_folder()))
        {
            keep(&after.version, source(path, after)?)?;
        }
        let Some(before) = before.as_ref().filter(|it| !it.is_folder()) else { continue };
        let present = cursor
            .look(path)?
            .filter(|it| it.state.version == before.version)
            .ok_or_else(|| {
                Code::Conflict.because(format!(
                    "{} changed during this call, so nothing was changed. Try again.",
                    grants.shown(path)
                ))
            })?;
        keep(&before.version, present.into_body())?;
    }
    batches.flush(true)
}
