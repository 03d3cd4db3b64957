//! The one way to change files.
//!
//! Under locks that all processes share, a commit:
//!
//! 1. is planned: policy, expected content and what the session has seen are checked, and nothing
//!    is touched ([`plan`], [`stale`]);
//! 2. is journalled, durably, with the content that it replaces;
//! 3. stages each new file beside its target, and keeps a way back for the old ones;
//! 4. renames them into place. **The last rename is the commit point** ([`apply`]);
//! 5. is settled: made history if it got that far, and rolled back if not ([`settle`]).
//!
//! Settling goes by what is on disk, so the same code ends a failed commit and a dead process's.
//!
//! A change of any size, with folders in it, is a [`restore`]. What a shell command did is recorded
//! afterwards ([`commands`]).

mod apply;
mod attributes;
#[cfg(unix)]
mod commands;
mod contents;
mod cursor;
mod folder_locks;
mod lock;
mod plan;
mod recovery;
mod request;
mod restore;
mod scratch;
mod settle;
mod stale;

use std::path::Path;

use holdall_base::{Code, Result};
use holdall_store::{Change, ChangeId, Content, Dropped, Origin, Query};
use holdall_tree::Grants;

#[cfg(unix)]
pub(crate) use self::cursor::{Cursor, Present};
use self::folder_locks::FolderLocks;
pub(crate) use self::lock::CommitLock;
use self::plan::Planned;
pub use self::plan::is_unchanged;
pub(crate) use self::plan::same_content;
pub use self::request::{Author, Changed, Edit, Preview, Receipt, Remount};
pub use self::stale::{News, Refusal, Unseen};
use crate::journal::Journal;
use crate::session::Session;

impl Session {
    /// Makes all the edits, or none of them.
    pub fn commit(
        &self,
        edits: Vec<Edit>,
        author: Author<'_>,
    ) -> std::result::Result<Receipt, Refusal> {
        let grants = author.grants;
        // A refusal should neither wait for the lock nor need a store.
        let places = plan::check_policy(grants, &edits)?;
        // History must have a running command's change to a file before this one.
        self.journal.catch_up_with_commands(
            &|path| places.iter().any(|it| it.path() == path),
            author.interrupt,
        )?;
        drop(places);
        let lock = self.journal.lock_and_recover(grants, author.remount, author.interrupt)?;
        let _folders = FolderLocks::of(&plan::check_policy(grants, &edits)?, author.interrupt)?;
        let steps = plan::edits(grants, edits)?;
        plan::check_targets(&self.journal, &steps, author)?;
        self.check_seen(&steps)?;
        Ok(self.carry_out(&lock, &steps, None, author)?)
    }

    /// Fails as [`Session::commit`] would before it touches a file, and changes nothing.
    pub fn rehearse(
        &self,
        edits: Vec<Edit>,
        author: Author<'_>,
    ) -> std::result::Result<Vec<Preview>, Refusal> {
        plan::check_policy(author.grants, &edits)?;
        let steps = plan::edits(author.grants, edits)?;
        plan::check_targets(&self.journal, &steps, author)?;
        self.check_seen(&steps)?;
        Ok(previews(author.grants, steps))
    }

    /// As [`Session::rehearse`], for [`Session::revert`].
    pub fn rehearse_revert(&self, id: ChangeId, author: Author<'_>) -> Result<Vec<Preview>> {
        let change = self.change(id)?;
        match change.origin {
            Origin::Commit => {
                Ok(previews(author.grants, plan::inverse(&self.journal, author.grants, &change)?))
            }
            _ => self.rehearse_restore(restore::inverse(&change), author),
        }
    }

    fn change(&self, id: ChangeId) -> Result<Change> {
        self.journal.changes(&Query { id: Some(id), ..Query::default() })?.pop().ok_or_else(|| {
            Code::NotFound.because(format!(
                "there is no change {id}, or it has expired. `holdall log` lists the changes."
            ))
        })
    }

    /// Commits the inverse of a change, if its files still hold what it left there.
    pub fn revert(&self, id: ChangeId, author: Author<'_>) -> Result<Receipt> {
        let journal = &*self.journal;
        let lock = journal.lock_and_recover(author.grants, author.remount, author.interrupt)?;
        let change = self.change(id)?;
        if change.origin != Origin::Commit {
            return match self.restore(&lock, restore::inverse(&change), Some(id), author)? {
                Some(receipt) => Ok(receipt),
                None => self.note_reverted(id, author),
            };
        }
        let _folders = FolderLocks::of_steps(author.grants, &change.steps, author.interrupt)?;
        let steps = plan::inverse(journal, author.grants, &change)?;
        plan::check_targets(journal, &steps, author)?;
        let receipt = self.carry_out(&lock, &steps, Some(id), author)?;
        settle::remove_empty_folders(author.grants, &change.new_folders);
        Ok(receipt)
    }

    /// Records an undo that had nothing left to do, so that the next one goes further back.
    fn note_reverted(&self, id: ChangeId, author: Author<'_>) -> Result<Receipt> {
        let (store, mut change) =
            (self.journal.store()?, self.new_change(Origin::Restore, Some(id), author.tool)?);
        change.id = store.begin(&change, &[])?;
        store.finish(&change, &[])?;
        Ok(Receipt::new(&self.journal, change.id, Dropped::default()))
    }

    fn carry_out(
        &self,
        lock: &CommitLock,
        steps: &[Planned],
        reverts: Option<ChangeId>,
        author: Author<'_>,
    ) -> Result<Receipt> {
        let (grants, store) = (author.grants, self.journal.store()?);
        // What this commit may tell the session depends on what the session has seen.
        self.recorder.flush()?;
        (author.interrupt)()?;
        // Putting damage right must not wait for a quota.
        if reverts.is_none() {
            self.charge(grants, steps)?;
        }
        let mut change = self.new_change(Origin::Commit, reverts, author.tool)?;
        change.steps = steps.iter().map(|it| it.step(grants)).collect();
        change.new_folders = plan::new_folders(steps);
        let replaced: Vec<Content<'_>> = steps.iter().filter_map(Planned::replaced).collect();
        let written: Vec<Content<'_>> = steps.iter().filter_map(Planned::written).collect();

        lock.mark_unsettled().map_err(|error| self.journal.state_failed(&error))?;
        change.id = store.begin(&change, &replaced)?;
        let applied = apply::apply(grants, &change, steps, lock);
        let settled = match applied {
            Ok(()) => settle::finish(&self.journal, grants, &change, &written),
            Err(_) => settle::roll_back(&self.journal, grants, &change).map(|()| false),
        };
        let dropped = lock.end(&self.journal, &change, settled);
        applied?;
        let split = steps.iter().filter(|step| step.splits_a_link());
        let split_links = split.map(|step| grants.shown(step.place.path())).collect();
        Ok(Receipt { split_links, ..Receipt::new(&self.journal, change.id, dropped) })
    }

    /// Refuses what the store cannot hold, and counts the rest against the quotas.
    fn charge(&self, grants: &Grants, steps: &[Planned]) -> Result<()> {
        let size = |content: Option<Content<'_>>| content.map_or(0, |it| it.bytes.len() as u64);
        let sizes =
            steps.iter().map(|it| (it.place.path(), size(it.replaced()), size(it.written())));
        self.charge_sizes(grants, &sizes.collect::<Vec<_>>())
    }

    /// As [`Session::charge`], for paths with their sizes before and after.
    pub(crate) fn charge_sizes(&self, grants: &Grants, sizes: &[(&Path, u64, u64)]) -> Result<()> {
        if !sizes.iter().all(|it| self.journal.can_store(it.0)) {
            let most = Journal::MAX_SHARED_PATH_BYTES;
            return Err(Code::TooLarge.because(format!(
                "a path may have {most} bytes here, with its root. Use a shorter one."
            )));
        }
        let is_stored = |path| {
            grants.mount_holding(path).is_some_and(|(mount, _)| mount.is_own)
                || grants.is_in_a_layer(path)
        };
        let growth = sizes
            .iter()
            .filter(|it| is_stored(it.0))
            .map(|(_, before, after)| after.saturating_sub(*before));
        if let bytes @ 1.. = growth.sum() {
            self.journal.reserve_storage(bytes)?;
        }
        self.journal.workspace().meter.spend_writing(sizes.iter().map(|it| it.2).sum())
    }
}

fn previews(grants: &Grants, steps: Vec<Planned>) -> Vec<Preview> {
    let preview = |step: Planned| Preview {
        path: grants.shown(step.place.path()),
        executable: step.executable_change(),
        before: step.before.map(|it| it.bytes),
        after: step.after.map(|it| it.1),
    };
    steps.into_iter().map(preview).collect()
}
