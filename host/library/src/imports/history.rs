//! `holdall:host/history`.

use holdall_workspace::{Change, Follow, Query};

use super::State;
use super::wit::history::{ChangedFile, Entry, Failure, Host, Receipt};
use crate::Code;

impl Host for State {
    fn latest(
        &mut self,
        path: Option<String>,
        before: Option<u64>,
    ) -> Result<Option<Entry>, Failure> {
        self.mount_all_writable();
        let path = path.map(|path| self.path_to_read(&path)).transpose()?;
        let place = path.map(|path| self.call.grants().locate(&path, Follow::Yes)).transpose()?;
        let change =
            self.call.session.inner.latest_change(place.as_ref().map(|it| it.path()), before)?;
        change.map(|change| self.entry(change)).transpose()
    }

    fn get(&mut self, id: u64) -> Result<Option<Entry>, Failure> {
        self.mount_all_writable();
        let query = Query { id: Some(id), ..Query::default() };
        let change = self.call.session.inner.workspace().changes(&query)?.pop();
        change.map(|change| self.entry(change)).transpose()
    }

    fn content(&mut self, version: String) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.call.session.inner.workspace().content(&version)?)
    }

    fn revert(&mut self, id: u64) -> Result<Receipt, Failure> {
        let files = self.get(id)?.into_iter().flat_map(|entry| entry.files);
        let paths: Vec<_> = files.map(|file| file.path).collect();
        let approved =
            self.approve(|session, author| Ok(session.rehearse_revert(author.grants, id)?));
        self.commit_with(&paths, |session, author| {
            Ok(approved.and_then(|()| session.revert(id, author))?)
        })
    }
}

impl State {
    /// A change may have been made under a wider policy. Its versions unlock its content, so it is
    /// shown only if all of its paths may be read now.
    fn entry(&self, change: Change) -> Result<Entry, Failure> {
        let grants = self.call.grants();
        let Change { id, tool, reverts, reverted, steps, .. } = change;
        let refusal = steps.iter().find_map(|step| {
            let code = self.locate_to_read(&step.path, Follow::No).err()?.code;
            matches!(code, Code::Denied | Code::OutsideGrant).then_some(code)
        });
        if let Some(code) = refusal {
            let message = format!(
                "change {id} touches a path that is not granted now. Ask the user to undo it."
            );
            return Err(code.because(message).into());
        }
        let files = steps.into_iter().map(|step| ChangedFile {
            path: grants.shown(&step.path),
            is_link: step.before.iter().chain(&step.after).any(|state| state.is_link),
            before: step.before.map(|state| state.version),
            after: step.after.map(|state| state.version),
        });
        Ok(Entry { id, tool, reverts, reverted, files: files.collect() })
    }
}
