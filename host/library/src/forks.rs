//! Forks: private layers over a workspace, for sub-agents and experiments.

use std::sync::Arc;
use std::time::SystemTime;

use holdall_addresses::Addresses;
use holdall_base::locked;
use holdall_engine::Intent;
use holdall_journal::{Author, Changed, FORK_POINT};
use holdall_processes::find_fork_mount;

use serde::Serialize;

use crate::{CancellationToken, Result, Session, Workspace};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ForkSummary {
    pub name: String,
    #[serde(serialize_with = "crate::times::as_text")]
    pub created: SystemTime,
    /// Of its files and its history.
    pub bytes: u64,
}

impl Workspace {
    /// Makes a fork, which starts as this workspace and copies nothing. It lasts until it is discarded.
    pub fn create_fork(&self, name: &str) -> Result<Self> {
        self.journal.create_fork(name)?;
        self.fork(name)
    }

    /// A fork as a workspace of its own, with the same paths and policy. Nothing outside it sees its changes,
    /// and the files that it has not changed are this workspace's as they are now.
    pub fn fork(&self, name: &str) -> Result<Self> {
        let mut open = locked(&self.forks);
        let _discarded: Vec<_> = open.extract_if(|_, it| !it.journal.is_alive()).collect();
        let fork = match open.get(name) {
            Some(known) => Ok(known.clone()),
            None => self.journal.open_fork(name, find_fork_mount).map(|journal| {
                let fork =
                    Self::around(self.host.clone(), journal.into(), Arc::clone(&self.policy));
                open.entry(name.into()).or_insert(fork).clone()
            }),
        };
        // Dropping a fork waits for its commands, so the lock goes first.
        drop(open);
        fork
    }

    /// None unless this is a fork.
    pub fn fork_name(&self) -> Option<&str> {
        self.journal.fork_name()
    }

    /// In the order of their names.
    pub fn forks(&self) -> Vec<ForkSummary> {
        self.journal
            .forks()
            .map(|(name, created, bytes)| ForkSummary { name, created, bytes })
            .collect()
    }

    /// What a fork has changed and not merged yet, as a patch that `git apply` accepts.
    pub fn diff_fork(&self, name: &str) -> Result<String> {
        self.fork(name)?.session(FORK_POINT)?.diff(FORK_POINT)
    }

    /// Ends a fork's commands, and erases its files and its history. This cannot be undone.
    pub fn discard_fork(&self, name: &str) -> Result<()> {
        let fork = self.fork(name)?;
        self.journal.end_fork(name)?;
        fork.end_commands();
        let purged = fork.capabilities.all().try_for_each(|capability| capability.purge());
        locked(&self.forks).remove(name);
        drop(fork);
        self.journal.sweep_forks().and(purged)
    }

    pub(crate) fn open_forks(&self) -> impl Iterator<Item = Self> {
        self.journal.fork_names().into_iter().filter_map(|name| self.fork(&name).ok())
    }
}

impl Session {
    /// Merges a fork into this session's workspace, as one change that it can undo. On a `conflict` nothing
    /// changes. The fork stays, and can be merged again. `approve_changes` is asked, with the tool `merge`.
    pub fn merge_fork(&self, name: &str) -> Result<Changed> {
        self.change_as("merge", |author| {
            let fork = self.workspace().fork(name)?;
            fork.recover(author.interrupt)?;
            self.workspace().journal.catch_up_with_commands(&|_| true, author.interrupt)?;
            let merge = self.inner.plan_merge(&fork.journal, author)?;
            if self.has_approver() {
                let files = self.inner.rehearse_merge(&merge, author)?;
                (!files.is_empty())
                    .then(|| self.approve(author.tool, &files, &CancellationToken::new()))
                    .transpose()?;
            }
            self.inner.merge(merge, author)
        })
    }

    /// Takes the workspace's side into a fork, at each file that both have changed, with markers around each
    /// conflict. It is a change of the session of this name in the fork.
    pub fn update_fork(&self, name: &str) -> Result<Changed> {
        let inside = self.in_workspace(self.workspace().fork(name)?);
        inside.change_as("update", |author| {
            inside.workspace().journal.catch_up_with_commands(&|_| true, author.interrupt)?;
            inside.inner.update_fork(author)
        })
    }

    /// Makes a change that is no tool's, and audits it as if it were.
    fn change_as(
        &self,
        tool: &str,
        change: impl FnOnce(Author<'_>) -> Result<Changed>,
    ) -> Result<Changed> {
        let (workspace, grants) = (self.workspace(), self.workspace().journal.grants());
        let remount = |grants: &_, change: &_| {
            workspace.capabilities.get::<Addresses>().remount(grants, change)
        };
        grants.follow_roots();
        self.audited(tool, |trail| {
            let merged = change(Author {
                tool,
                grants,
                interrupt: &|| Ok(()),
                remount: &remount,
                within: None,
            })?;
            merged.paths.iter().for_each(|path| trail.note(path, Intent::Change, &Ok(())));
            Ok(merged)
        })
    }
}
