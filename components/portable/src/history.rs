//! `holdall:host/history`.

use holdall_journal::{self as journal, net_steps};
use holdall_store::{Change, Query};
use holdall_tree::Follow;

use crate::Portable;
use crate::changes::{as_author, noted};
use crate::errors::Answer;
use crate::host::history::{self, Difference, Entry, Guest, Receipt};
use crate::opening::as_path;
use crate::workspace::Call;

journal::convert_history_types!(history);

impl Guest for Portable {
    fn latest(path: Option<String>, before: Option<u64>) -> Answer<Option<Entry>> {
        let call = Call::current();
        let place =
            path.map(|path| call.grants().locate(as_path(&path)?, Follow::Yes)).transpose()?;
        entry(call.session.latest_change(place.as_ref().map(|it| it.path()), before)?)
    }

    fn get(id: u64) -> Answer<Option<Entry>> {
        entry(
            Call::current()
                .session
                .journal()
                .changes(&Query { id: Some(id), ..Query::default() })?
                .pop(),
        )
    }

    fn content(version: String) -> Answer<Option<Vec<u8>>> {
        Ok(Call::current().session.journal().content(&version)?)
    }

    fn revert(id: u64) -> Answer<Receipt> {
        // It fails for a change that this family may not see.
        Self::get(id)?;
        Ok(noted(as_author(|session, author| Ok(session.revert(id, author)?))?))
    }

    fn rewind(point: String) -> Answer<Option<Receipt>> {
        Ok(as_author(|session, author| Ok(session.rewind(&point, author)?))?.map(noted))
    }

    fn differences(point: String, path: Option<String>) -> Answer<Vec<Difference>> {
        let call = Call::current();
        let steps = net_steps(call.session.changes_since(&point)?);
        Ok(journal::Difference::among(steps, path.as_deref(), call.scope())?
            .into_iter()
            .map(Into::into)
            .collect())
    }

    fn content_at(path: String, version: String) -> Answer<Option<Vec<u8>>> {
        let call = Call::current();
        Ok(call.session.journal().content_at(&path, &version, call.scope())?)
    }
}

fn entry(change: Option<Change>) -> Answer<Option<Entry>> {
    Ok(change
        .map(|it| journal::Entry::of(it, Call::current().scope()))
        .transpose()?
        .map(Into::into))
}
