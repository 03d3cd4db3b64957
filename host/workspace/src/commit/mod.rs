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

mod apply;
mod attributes;
mod fault;
mod lock;
mod plan;
mod settle;
mod stale;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::SystemTime;

use holdall_store::{Content, Dropped, Step};

use self::lock::{CommitLock, FolderLocks};
use self::plan::Planned;
pub use self::stale::{News, Refusal, Unseen};
use crate::{
    Change, ChangeId, Code, Follow, Grants, Interrupt, Query, Result, Session, Version, Workspace,
    secret,
};

pub(crate) const SCRATCH_PREFIX: &str = ".holdall-commit-";

/// What is to become of one path.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    pub path: String,
    /// The content that must be there now; `None` if nothing may be.
    pub expected: Option<Version>,
    /// The new content; `None` deletes. Writing follows a link; deleting removes the link itself.
    pub content: Option<Vec<u8>>,
    /// For a new file: take the mode, owner and extended attributes of this one.
    pub like: Option<String>,
    /// Sets or clears the execute bits.
    pub executable: Option<bool>,
    /// It alters only text that it has matched in the expected content, and keeps the rest.
    pub is_amendment: bool,
}

impl Edit {
    /// Whether a link at the end of its path is followed.
    pub fn follow(&self) -> Follow {
        if self.content.is_some() { Follow::Yes } else { Follow::No }
    }
}

/// The call that is committing.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub tool: &'a str,
    /// The workspace's, with any mounts.
    pub grants: &'a Grants,
    pub interrupt: Interrupt<'a>,
    /// The real paths of the only folders that it may change, if it is so limited.
    pub within: Option<&'a [PathBuf]>,
}

#[derive(Debug)]
pub struct Receipt {
    pub id: ChangeId,
    /// Changed files that had other hard links. Those keep the old content.
    pub split_links: Vec<String>,
    /// What left history to make room for it.
    pub dropped: Dropped,
    /// False if the workspace keeps no history.
    pub can_be_undone: bool,
}

/// What a commit would do to one path. None means that nothing is there.
#[derive(Debug)]
#[non_exhaustive]
pub struct Preview {
    /// As results show it.
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// Whether the file becomes executable or stops being so. None if neither.
    pub executable: Option<bool>,
}

pub fn version_of(content: &[u8]) -> Version {
    blake3::hash(content).to_hex().as_str().into()
}

/// Whether a name is that of a commit's own file. No tool sees or makes one.
pub(crate) fn is_scratch_name(name: &OsStr) -> bool {
    let start = name.as_encoded_bytes().get(..SCRATCH_PREFIX.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(SCRATCH_PREFIX.as_bytes()))
}

impl Session {
    /// Makes all the edits, or none of them.
    pub fn commit(
        &self,
        edits: Vec<Edit>,
        author: Author<'_>,
    ) -> std::result::Result<Receipt, Refusal> {
        let grants = author.grants;
        // A refusal should neither wait for the lock nor need a store.
        plan::check_policy(grants, &edits)?;
        let lock = self.workspace.lock_and_recover(grants, author.interrupt)?;
        let _folders = FolderLocks::of(&plan::check_policy(grants, &edits)?, author.interrupt)?;
        let steps = plan::edits(grants, edits)?;
        plan::check_targets(&self.workspace, &steps, author)?;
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
        plan::check_targets(&self.workspace, &steps, author)?;
        self.check_seen(&steps)?;
        Ok(previews(author.grants, steps))
    }

    /// As [`Session::rehearse`], for [`Session::revert`].
    pub fn rehearse_revert(&self, grants: &Grants, id: ChangeId) -> Result<Vec<Preview>> {
        Ok(previews(grants, plan::inverse(&self.workspace, grants, &self.change(id)?)?))
    }

    fn change(&self, id: ChangeId) -> Result<Change> {
        self.workspace.changes(&Query { id: Some(id), ..Query::default() })?.pop().ok_or_else(
            || {
                Code::NotFound.because(format!(
                    "there is no change {id}, or it has expired. `holdall log` lists the changes."
                ))
            },
        )
    }

    /// Commits the inverse of a change, if its files still hold what it left there.
    pub fn revert(&self, id: ChangeId, author: Author<'_>) -> Result<Receipt> {
        let workspace = &*self.workspace;
        let lock = workspace.lock_and_recover(author.grants, author.interrupt)?;
        let change = self.change(id)?;
        let _folders = FolderLocks::of_change(author.grants, &change, author.interrupt)?;
        let steps = plan::inverse(workspace, author.grants, &change)?;
        plan::check_targets(workspace, &steps, author)?;
        let receipt = self.carry_out(&lock, &steps, Some(id), author)?;
        settle::remove_empty_folders(author.grants, &change.new_folders);
        Ok(receipt)
    }

    fn carry_out(
        &self,
        lock: &CommitLock,
        steps: &[Planned],
        reverts: Option<ChangeId>,
        author: Author<'_>,
    ) -> Result<Receipt> {
        let (grants, store) = (author.grants, self.workspace.store()?);
        // What this commit may tell the session depends on what the session has seen.
        self.recorder.flush()?;
        (author.interrupt)()?;
        // Putting damage right must not wait for a quota.
        if reverts.is_none() {
            self.charge(grants, steps)?;
        }
        let mut change = Change {
            id: 0,
            session: self.name.clone(),
            tool: author.tool.into(),
            at: SystemTime::now(),
            tag: format!("-{}", &secret()?[..16]),
            reverts,
            reverted: false,
            steps: steps.iter().map(Planned::step).collect::<Vec<Step>>(),
            new_folders: plan::new_folders(steps),
        };
        let replaced: Vec<Content<'_>> = steps.iter().filter_map(Planned::replaced).collect();
        let written: Vec<Content<'_>> = steps.iter().filter_map(Planned::written).collect();

        lock.mark_unsettled().map_err(|error| self.workspace.state_failed(&error))?;
        change.id = store.begin(&change, &replaced)?;
        let applied = apply::apply(grants, &change, steps, lock);
        let settled = match applied {
            Ok(()) => settle::finish(&self.workspace, grants, &change, &written),
            Err(_) => settle::roll_back(&self.workspace, grants, &change).map(|()| false),
        };
        // If this fails nothing is dropped, and the next commit tries again.
        let dropped = (settled == Ok(true)).then(|| store.make_room().ok()).flatten();
        match settled {
            // One that could not be settled under these grants still waits for a process that can.
            Ok(_)
                if !grants.allows_changes()
                    && store.unfinished().is_ok_and(|it| !it.is_empty()) => {}
            Ok(_) => lock.mark_settled(),
            Err(error) => {
                tracing::warn!("change {} is left for the next call to settle: {error}", change.id)
            }
        }
        applied?;
        let split = steps.iter().filter(|step| step.splits_a_link());
        Ok(Receipt {
            id: change.id,
            split_links: split.map(|step| grants.shown(&step.place.path)).collect(),
            dropped: dropped.unwrap_or_default(),
            can_be_undone: !self.workspace.retention().max_age.is_zero(),
        })
    }

    /// Refuses what the store cannot hold, and counts the rest against the quotas.
    fn charge(&self, grants: &Grants, steps: &[Planned]) -> Result<()> {
        if !steps.iter().all(|it| self.workspace.can_store(&it.place.path)) {
            let most = Workspace::MAX_SHARED_PATH_BYTES;
            return Err(Code::TooLarge.because(format!(
                "a path may have {most} bytes here, with its root. Use a shorter one."
            )));
        }
        let size = |content: Option<Content<'_>>| content.map_or(0, |it| it.bytes.len() as u64);
        let is_stored =
            |step: &&Planned| grants.mount_of(&step.place.path).is_some_and(|it| it.1.is_own);
        let growth = |step: &Planned| size(step.written()).saturating_sub(size(step.replaced()));
        if let bytes @ 1.. = steps.iter().filter(is_stored).map(growth).sum() {
            self.workspace.reserve_storage(bytes)?;
        }
        self.workspace.meter.spend_writing(steps.iter().map(|step| size(step.written())).sum())
    }
}

fn previews(grants: &Grants, steps: Vec<Planned>) -> Vec<Preview> {
    let preview = |step: Planned| Preview {
        path: grants.shown(&step.place.path),
        executable: step.executable_change(),
        before: step.before.map(|it| it.bytes),
        after: step.after.map(|it| it.1),
    };
    steps.into_iter().map(preview).collect()
}

impl Workspace {
    /// Waits for a commit in progress, or settles one whose process died. It costs one `stat`
    /// when there is neither.
    pub fn recover(&self, interrupt: Interrupt<'_>) -> Result<()> {
        if self.grants().allows_changes() && lock::is_unsettled(self) {
            self.lock_and_recover(self.grants(), interrupt)?;
        }
        Ok(())
    }

    fn lock_and_recover(&self, grants: &Grants, interrupt: Interrupt<'_>) -> Result<CommitLock> {
        let store = self.store()?;
        let lock = CommitLock::acquire(self, interrupt)?;
        // The wait may have been long.
        grants.follow_roots();
        if self.grants().allows_changes() {
            for change in store.unfinished()? {
                let _folders = FolderLocks::of_change(grants, &change, interrupt)?;
                settle::recover(self, grants, &change).map_err(|error| {
                    error.code.because(format!(
                        "change {} was interrupted and cannot be settled: {}",
                        change.id, error.message
                    ))
                })?;
            }
            lock.mark_settled();
        }
        Ok(lock)
    }
}

/// The names of a step's own files, which lie beside its target.
struct Scratch {
    /// The new content, until it is renamed into place.
    staged: String,
    /// The old file, until the commit is settled.
    backup: String,
}

impl Scratch {
    fn of(change: &Change, step: usize) -> Self {
        let since = change.at.duration_since(SystemTime::UNIX_EPOCH);
        let stem = format!(
            "{SCRATCH_PREFIX}{:x}-{}{}-{step}",
            since.unwrap_or_default().as_millis(),
            change.id,
            change.tag
        );
        Self { staged: format!("{stem}.new"), backup: format!("{stem}.old") }
    }
}
