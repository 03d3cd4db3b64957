//! Running a commit in the name of a call.

use std::sync::Arc;

use holdall_base::{Error, Result};
use holdall_engine::{Call, Intent, State};
use holdall_journal::{Author, Preview, Receipt, Refusal, Session, StaleNotice, Unseen};

use crate::capability::Changes;
use crate::wit;

type Outcome<T> = std::result::Result<T, Refusal>;

/// Asks the embedder, if it wants to be asked.
pub(crate) fn approve(
    state: &mut State,
    rehearse: impl FnOnce(&Session, Author<'_>) -> Outcome<Vec<Preview>>,
) -> Result<()> {
    if state.call.caller.approver.is_none() {
        return Ok(());
    }
    let files = as_author(state, rehearse)?;
    state
        .call
        .off_the_clock(|call| call.caller.approver.iter().try_for_each(|decide| decide(&files)))
}

/// Runs a commit to `paths`, and records it for the audit log and for the caller.
pub(crate) fn commit(
    state: &mut State,
    paths: &[String],
    commit: impl FnOnce(&Session, Author<'_>) -> Outcome<Receipt>,
) -> Result<wit::changes::Receipt> {
    let result = as_author(state, commit);
    note(state, paths, result)
}

/// Records how a commit to `paths` went.
pub(crate) fn note(
    state: &mut State,
    paths: &[String],
    result: Result<Receipt>,
) -> Result<wit::changes::Receipt> {
    paths.iter().for_each(|path| state.call.trail.note(path, Intent::Change, &result));
    let receipt = result?;
    state.effect = Some("Its change was made all the same; `holdall log` lists it.");
    receipt.warnings().into_iter().for_each(|it| state.call.remarks.add(format!("[{it}]")));
    Ok(wit::changes::Receipt { id: receipt.id, split_links: receipt.split_links })
}

pub(crate) fn as_author<T>(
    state: &State,
    act: impl FnOnce(&Session, Author<'_>) -> Outcome<T>,
) -> Result<T> {
    let (call, within, changes) =
        (&state.call, state.scope().changeable(), state.capability::<Changes>());
    let author = Author {
        tool: &call.tool,
        grants: call.grants(),
        interrupt: &call.interrupt(),
        remount: &|grants, change| changes.addresses.remount(grants, change),
        within: within.as_deref(),
    };
    act(call.session(), author).map_err(|refusal| match refusal {
        Refusal::Stale(files) => stale(call, files),
        Refusal::Other(error) => error,
    })
}

fn stale(call: &Call, files: Vec<Unseen>) -> Error {
    let notice = StaleNotice::of(call.grants(), files, call.caller.result_bytes as usize);
    let (error, session) = (notice.error(), Arc::clone(call.session()));
    call.remarks.if_shown(notice.message.clone(), move || notice.mark_as_seen(&session));
    error
}
