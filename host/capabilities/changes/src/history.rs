//! `holdall:host/history`.

use holdall_base::Code;
use holdall_store::{Change, Query};
use holdall_tree::Follow;

use crate::capability::Changes;
use crate::committing::{approve, commit};
use crate::wit::history::{ChangedFile, Entry, Failure, Host, Receipt};
use holdall_engine::State;

impl Host for State {
    fn latest(
        &mut self,
        path: Option<String>,
        before: Option<u64>,
    ) -> Result<Option<Entry>, Failure> {
        let addresses = &self.capability::<Changes>().addresses;
        addresses.mount_writable(self, None);
        let path = path.map(|path| addresses.path_to_read(self, &path)).transpose()?;
        let place = path.map(|path| self.call.grants().locate(&path, Follow::Yes)).transpose()?;
        let change =
            self.call.session().latest_change(place.as_ref().map(|it| it.path()), before)?;
        change.map(|change| entry(self, change)).transpose()
    }

    fn get(&mut self, id: u64) -> Result<Option<Entry>, Failure> {
        let query = Query { id: Some(id), ..Query::default() };
        let change = self.call.journal().changes(&query)?.pop();
        change.map(|change| entry(self, change)).transpose()
    }

    fn content(&mut self, version: String) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.call.journal().content(&version)?)
    }

    fn revert(&mut self, id: u64) -> Result<Receipt, Failure> {
        let files = self.get(id)?.into_iter().flat_map(|entry| entry.files);
        let paths: Vec<_> = files.map(|file| file.path).collect();
        let approved =
            approve(self, |session, author| Ok(session.rehearse_revert(author.grants, id)?));
        Ok(commit(self, &paths, |session, author| {
            Ok(approved.and_then(|()| session.revert(id, author))?)
        })?)
    }
}

/// A change may have been made under a wider policy. Its versions unlock its content, so it is
/// shown only if all of its paths may be read now.
fn entry(state: &mut State, change: Change) -> Result<Entry, Failure> {
    state.capability::<Changes>().addresses.mount_writable(state, Some(&change));
    let grants = state.call.grants();
    let Change { id, tool, reverts, reverted, steps, .. } = change;
    let refusal = steps.iter().find_map(|step| {
        let code = state.locate_to_read(&step.path, Follow::No).err()?.code;
        matches!(code, Code::Denied | Code::OutsideGrant).then_some(code)
    });
    if let Some(code) = refusal {
        let message =
            format!("change {id} touches a path that is not granted now. Ask the user to undo it.");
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
