//! `holdall:host/changes`.

use holdall_workspace::{Author, Edit, Follow, Grants, Preview, Session, version_of};

use super::State;
use super::wit::changes::{Change, Failure, Host, Receipt};
use crate::{Intent, Proposal};

impl Host for State {
    fn size_limit(&mut self) -> u64 {
        self.call.grants().max_file_bytes()
    }

    fn version_of(&mut self, content: Vec<u8>) -> String {
        version_of(&content)
    }

    fn commit(&mut self, changes: Vec<Change>) -> Result<Receipt, Failure> {
        let (paths, edits) = self.edits(changes);
        let edits = edits.and_then(|edits| {
            self.approve(|session, grants| session.rehearse(grants, edits.clone())).map(|()| edits)
        });
        self.commit_with(&paths, |session, author| session.commit(edits?, author))
    }

    fn rehearse(&mut self, changes: Vec<Change>) -> Result<(), Failure> {
        let (paths, edits) = self.edits(changes);
        let result =
            edits.and_then(|edits| self.call.session.inner.rehearse(self.call.grants(), edits));
        paths.iter().for_each(|path| self.call.trail.note(path, Intent::Rehearse, &result));
        Ok(result.map(drop)?)
    }
}

impl State {
    /// The paths as they were given, and the edits if this plugin may make them.
    fn edits(&mut self, changes: Vec<Change>) -> (Vec<String>, crate::Result<Vec<Edit>>) {
        let paths = changes.iter().map(|change| change.path.clone()).collect();
        let edit = |Change { path, expected, content, like, executable }| {
            let path = self.path_to_change(&path, content.as_deref())?;
            let like = like.map(|like| self.path_to_read(&like)).transpose()?;
            Ok(Edit {
                path,
                expected,
                content,
                like: like.map(|it| it.to_string_lossy().into()),
                executable,
            })
        };
        let edits: crate::Result<Vec<_>> = changes.into_iter().map(edit).collect();
        (paths, edits.and_then(|edits| self.check_scope(&edits).map(|()| edits)))
    }

    /// The commit checks again under its lock. This keeps it from telling about other files first.
    fn check_scope(&self, edits: &[Edit]) -> crate::Result<()> {
        edits.iter().try_for_each(|edit| {
            self.locate_to_change(edit.path.as_ref(), edit.follow())?;
            edit.like
                .iter()
                .try_for_each(|like| self.locate_to_read(like.as_ref(), Follow::No).map(drop))
        })
    }

    /// Asks the embedder, if it wants to be asked.
    pub(super) fn approve(
        &mut self,
        rehearse: impl FnOnce(&Session, &Grants) -> crate::Result<Vec<Preview>>,
    ) -> crate::Result<()> {
        if !self.call.settings().hooks.has_approver() {
            return Ok(());
        }
        let files = &rehearse(&self.call.session.inner, self.call.grants())?;
        self.call.off_the_clock(|call| {
            call.settings().hooks.approve(&Proposal {
                session: &call.session,
                tool: &call.tool,
                files,
            })
        })
    }

    /// Runs a commit to `paths` in this call's name.
    pub(super) fn commit_with(
        &mut self,
        paths: &[String],
        commit: impl FnOnce(&Session, Author<'_>) -> crate::Result<holdall_workspace::Receipt>,
    ) -> Result<Receipt, Failure> {
        let (call, within) = (&self.call, self.changeable());
        let result = commit(
            &call.session.inner,
            Author {
                tool: &call.tool,
                grants: call.grants(),
                interrupt: &call.interrupt(),
                within: within.as_deref(),
            },
        );
        paths.iter().for_each(|path| call.trail.note(path, Intent::Change, &result));
        let receipt = result?;
        self.has_committed = true;
        Ok(Receipt { id: receipt.id, split_links: receipt.split_links })
    }
}
