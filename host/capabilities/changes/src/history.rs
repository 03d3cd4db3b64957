//! `holdall:host/history`.

use holdall_engine::State;
use holdall_journal::{self as journal, net_steps};
use holdall_store::{Change, Query};
use holdall_tree::Follow;

use crate::capability::Changes;
use crate::committing::{approve, as_author, commit, note};
use crate::wit::history::{self, Difference, Entry, Failure, Host, Receipt};

journal::convert_history_types!(history);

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
        let approved = approve(self, |session, author| Ok(session.rehearse_revert(id, author)?));
        Ok(commit(self, &paths, |session, author| {
            Ok(approved.and_then(|()| session.revert(id, author))?)
        })?)
    }

    fn rewind(&mut self, point: String) -> Result<Option<Receipt>, Failure> {
        let steps = net_steps(changes_since(self, &point)?);
        let paths: Vec<_> =
            steps.iter().map(|it| self.call.grants().shown(&it.step.path)).collect();
        let approved =
            approve(self, |session, author| Ok(session.rehearse_rewind(&point, author)?));
        let result = approved
            .and_then(|()| as_author(self, |session, author| Ok(session.rewind(&point, author)?)));
        Ok(result.transpose().map(|result| note(self, &paths, result)).transpose()?)
    }

    fn differences(
        &mut self,
        point: String,
        path: Option<String>,
    ) -> Result<Vec<Difference>, Failure> {
        let unmerged = self.call.journal().since_fork(&point, &self.call.interrupt())?;
        let steps = unmerged.map_or_else(|| changes_since(self, &point).map(net_steps), Ok)?;
        let all = journal::Difference::among(steps, path.as_deref(), self.scope())?;
        Ok(all.into_iter().map(Into::into).collect())
    }

    fn content_at(&mut self, path: String, version: String) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.call.journal().content_at(&path, &version, self.scope())?)
    }
}

/// With what running commands have done so far. The folders behind their addresses are mounted.
fn changes_since(state: &mut State, point: &str) -> holdall_base::Result<Vec<Change>> {
    state.call.journal().catch_up_with_commands(&|_| true, &state.call.interrupt())?;
    let (changes, addresses) =
        (state.call.session().changes_since(point)?, &state.capability::<Changes>().addresses);
    for change in changes.iter().filter(|it| it.steps.iter().any(|step| step.address.is_some())) {
        addresses.mount_writable(state, Some(change));
    }
    Ok(changes)
}

fn entry(state: &mut State, change: Change) -> Result<Entry, Failure> {
    state.capability::<Changes>().addresses.mount_writable(state, Some(&change));
    Ok(journal::Entry::of(change, state.scope())?.into())
}
