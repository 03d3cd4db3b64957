//! Bytes in, and moving, copying and removing.

use std::io::Read;
use std::path::PathBuf;

use holdall_addresses::{Addresses, Purpose};
use holdall_engine::Intent;
use holdall_journal::{Author, Condition, Operation, Preview, Spool};
use holdall_tree::Follow;

use super::{Api, Work};
use crate::{Changed, Result};

impl Api<'_> {
    /// Writes a file whole, or not at all, with flat memory. It makes missing folders.
    pub fn write(
        &self,
        path: &str,
        content: &mut dyn Read,
        condition: Condition,
    ) -> Result<Changed> {
        self.change("api.write", path, |work, path| {
            let content = work.spool_for(&path)?.add(content, false, work.interrupt)?;
            Ok(Operation::Write { path, content, condition })
        })
    }

    pub fn write_bytes(&self, path: &str, mut bytes: &[u8]) -> Result<Changed> {
        self.write(path, &mut bytes, Condition::Any)
    }

    /// With its missing parents. A folder that exists is no failure.
    pub fn make_folder(&self, path: &str) -> Result<Changed> {
        self.change("api.make_folder", path, |_, path| {
            Ok(Operation::MakeFolder(without_end_slash(path)))
        })
    }

    /// A folder goes with all that is in it, and a link by itself.
    pub fn remove(&self, path: &str) -> Result<Changed> {
        self.change("api.remove", path, |_, path| Ok(Operation::Remove(without_end_slash(path))))
    }

    /// Copies a file or a folder to the path `to`, and replaces a file there. Links stay links.
    pub fn copy(&self, from: &str, to: &str) -> Result<Changed> {
        self.change("api.copy", to, |work, to| {
            let from = work.noted(from, Intent::Read, |work| work.path(from, Purpose::Read))?;
            Ok(Operation::Copy { from, to: without_end_slash(to) })
        })
    }

    /// As [`Api::copy`] and [`Api::remove`] in one change.
    pub fn move_to(&self, from: &str, to: &str) -> Result<Changed> {
        self.change("api.move", to, |work, to| {
            Ok(Operation::Move {
                from: without_end_slash(work.path(from, Purpose::Change)?),
                to: without_end_slash(to),
            })
        })
    }

    /// `plan` is given where `path` leads.
    pub(super) fn change(
        &self,
        tool: &str,
        path: &str,
        plan: impl FnOnce(&mut Work<'_>, PathBuf) -> Result<Operation>,
    ) -> Result<Changed> {
        let (session, addresses) =
            (self.session, self.session.workspace().capabilities.get::<Addresses>());
        let approve = |files: &[Preview]| session.approve(tool, files, &self.cancel);
        self.work(tool, |work| {
            let changed = work.noted(path, Intent::Change, |work| {
                let own = work.path(path, Purpose::Change)?;
                let operation = plan(work, own)?;
                let remount = |grants: &_, change: &_| addresses.remount(grants, change);
                let author = Author {
                    tool,
                    grants: &work.grants,
                    interrupt: work.interrupt,
                    remount: &remount,
                    within: None,
                };
                session.inner.operate(operation, session.has_approver().then_some(&approve), author)
            })?;
            changed.paths.iter().for_each(|it| work.trail.note(it, Intent::Change, &Ok(())));
            Ok(changed)
        })
    }
}

impl Work<'_> {
    /// It refuses before a byte is taken, if the policy would refuse afterwards.
    pub(super) fn spool_for(&self, path: &std::path::Path) -> Result<Spool> {
        self.grants.locate_to_change(path, Follow::Yes)?;
        let workspace = self.session.workspace();
        workspace.journal.spool(workspace.policy.programs.limits.file_bytes)
    }
}

/// With one, a link would be followed, and a new folder would be missing.
pub(super) fn without_end_slash(path: PathBuf) -> PathBuf {
    path.components().collect()
}
