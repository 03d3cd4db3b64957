//! Settling the changes of processes that died.

use holdall_base::{Interrupt, Result, clock};
use holdall_store::{Change, Origin};
use holdall_tree::{Follow, Grants};

use super::folder_locks::FolderLocks;
use super::lock::{CommitLock, is_unsettled};
use super::request::Remount;
use super::{restore, settle};
use crate::journal::Journal;

impl Journal {
    /// Waits for a commit in progress, or settles one whose process died. It also records the
    /// commands that have ended. It costs two system calls when there is nothing to do.
    pub fn recover(&self, remount: Remount<'_>, interrupt: Interrupt<'_>) -> Result<()> {
        if is_unsettled(self) {
            self.lock_and_recover(self.grants(), remount, interrupt)?;
        }
        self.record_commands(interrupt)
    }

    /// Erases the history, the snapshots and the sessions.
    pub fn purge(&self) -> Result<()> {
        let _lock = CommitLock::acquire(self, &|| Ok(()))?;
        self.store()?.purge()?;
        self.sweep_large(clock::now())
    }

    pub(crate) fn lock_and_recover(
        &self,
        grants: &Grants,
        remount: Remount<'_>,
        interrupt: Interrupt<'_>,
    ) -> Result<CommitLock> {
        let store = self.store()?;
        let mut lock = CommitLock::acquire(self, interrupt)?;
        // The wait may have been long.
        grants.follow_roots();
        for change in store.unfinished()? {
            if let Origin::Command(_) = change.origin {
                // Its trace is still there.
                store.abandon(change.id)?;
                continue;
            }
            let grants = &remount(grants, &change);
            if !grants.allows_changes() && !may_write_all(grants, &change) {
                lock.leave_unsettled();
                continue;
            }
            let _folders = FolderLocks::of_steps(grants, &change.steps, interrupt)?;
            let settle =
                if change.origin == Origin::Restore { restore::recover } else { settle::recover };
            settle(self, grants, &change).map_err(|error| {
                error.code.because(format!(
                    "change {} was interrupted and cannot be settled: {}",
                    change.id, error.message
                ))
            })?;
        }
        lock.mark_settled();
        self.record_traces(&lock)?;
        Ok(lock)
    }
}

fn may_write_all(grants: &Grants, change: &Change) -> bool {
    change.steps.iter().all(|step| grants.locate_to_change(&step.path, Follow::No).is_ok())
}
