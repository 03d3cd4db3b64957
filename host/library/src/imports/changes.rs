//! `holdall:host/changes`.

use holdall_workspace::{Author, Edit, Follow, IfMissing, Preview, Refusal, Session, version_of};

use super::State;
use super::wit::changes::{Basis, Change, Failure, Host, Receipt};
use crate::{Error, Intent, Proposal};

impl Host for State {
    fn size_limit(&mut self) -> u64 {
        self.call.grants().max_file_bytes()
    }

    fn version_of(&mut self, content: Vec<u8>) -> String {
        version_of(&content)
    }

    fn commit(&mut self, changes: Vec<Change>) -> Result<Receipt, Failure> {
        self.commit_as(replacements(changes))
    }

    fn rehearse(&mut self, changes: Vec<Change>) -> Result<(), Failure> {
        self.rehearse_as(replacements(changes))
    }

    fn commit_as(&mut self, changes: Vec<(Change, Basis)>) -> Result<Receipt, Failure> {
        let (paths, edits) = (paths_of(&changes), self.approved_edits(changes));
        self.commit_with(&paths, |session, author| session.commit(edits?, author))
    }

    fn rehearse_as(&mut self, changes: Vec<(Change, Basis)>) -> Result<(), Failure> {
        let (paths, result) = (paths_of(&changes), self.try_out(changes));
        paths.iter().for_each(|path| self.call.trail.note(path, Intent::Rehearse, &result));
        Ok(result?)
    }
}

fn replacements(changes: Vec<Change>) -> Vec<(Change, Basis)> {
    changes.into_iter().map(|change| (change, Basis::Replacement)).collect()
}

/// As they were given.
fn paths_of(changes: &[(Change, Basis)]) -> Vec<String> {
    changes.iter().map(|(change, _)| change.path.clone()).collect()
}

impl State {
    fn approved_edits(&mut self, changes: Vec<(Change, Basis)>) -> crate::Result<Vec<Edit>> {
        // The folder behind an address is made only for a change that is going to land.
        let mut needs_a_folder = false;
        for (Change { path, content, .. }, _) in &changes {
            needs_a_folder |=
                self.path_to_change(path, content.as_deref(), IfMissing::Rehearse)?.is_none();
        }
        if needs_a_folder {
            self.try_out(changes.clone())?;
        }
        let edits = self.edits(changes, IfMissing::Create)?;
        self.approve(|session, author| session.rehearse(edits.clone(), author))?;
        Ok(edits)
    }

    fn try_out(&mut self, changes: Vec<(Change, Basis)>) -> crate::Result<()> {
        let (has_any, edits) = (!changes.is_empty(), self.edits(changes, IfMissing::Rehearse)?);
        if has_any && edits.is_empty() {
            return Ok(());
        }
        self.as_author(|session, author| session.rehearse(edits, author)).map(drop)
    }

    /// The edits, if this plugin may make them. A new file in an address's folder that does not
    /// exist is left out, since nothing can be in its way.
    fn edits(
        &mut self,
        changes: Vec<(Change, Basis)>,
        if_missing: IfMissing,
    ) -> crate::Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for (Change { path, expected, content, like, executable }, basis) in changes {
            let Some(path) = self.path_to_change(&path, content.as_deref(), if_missing)? else {
                continue;
            };
            let like = like.map(|like| self.path_to_read(&like)).transpose()?;
            let (like, is_amendment) =
                (like.map(|it| it.to_string_lossy().into()), basis == Basis::Amendment);
            edits.push(Edit { path, expected, content, like, executable, is_amendment });
        }
        self.check_scope(&edits).map(|()| edits)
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
        rehearse: impl FnOnce(&Session, Author<'_>) -> Result<Vec<Preview>, Refusal>,
    ) -> crate::Result<()> {
        if !self.call.settings().hooks.has_approver() {
            return Ok(());
        }
        let files = &self.as_author(rehearse)?;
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
        commit: impl FnOnce(&Session, Author<'_>) -> Result<holdall_workspace::Receipt, Refusal>,
    ) -> Result<Receipt, Failure> {
        let result = self.as_author(commit);
        paths.iter().for_each(|path| self.call.trail.note(path, Intent::Change, &result));
        let receipt = result?;
        self.has_committed = true;
        self.call.notices.note_commit(&receipt);
        Ok(Receipt { id: receipt.id, split_links: receipt.split_links })
    }

    fn as_author<T>(
        &self,
        act: impl FnOnce(&Session, Author<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Error> {
        let (call, within) = (&self.call, self.changeable());
        let (tool, grants, interrupt) = (&call.tool, call.grants(), &call.interrupt());
        let author = Author { tool, grants, interrupt, within: within.as_deref() };
        act(&call.session.inner, author).map_err(|refusal| match refusal {
            Refusal::Stale(files) => {
                call.notices.stale(files, grants, call.settings().result_bytes() as usize)
            }
            Refusal::Other(error) => error,
        })
    }
}
