//! `holdall:host/changes`.

use holdall_base::{Code, Result};
use holdall_journal::{self as journal, Author, Edit, Refusal, Session, StaleNotice, version_of};
use holdall_tree::Follow;

use crate::Portable;
use crate::errors::Answer;
use crate::host::changes::{Basis, Change, Guest, Receipt};
use crate::opening::as_path;
use crate::workspace::{Call, interrupt};

impl Guest for Portable {
    fn size_limit() -> u64 {
        Call::current().grants().max_file_bytes()
    }

    fn version_of(content: Vec<u8>) -> String {
        version_of(&content)
    }

    fn commit(changes: Vec<Change>) -> Answer<Receipt> {
        Self::commit_as(replacements(changes))
    }

    fn rehearse(changes: Vec<Change>) -> Answer<()> {
        Self::rehearse_as(replacements(changes))
    }

    fn commit_as(changes: Vec<(Change, Basis)>) -> Answer<Receipt> {
        let edits = changes.into_iter().map(edit_of).collect::<Result<_>>()?;
        Ok(noted(as_author(|session, author| session.commit(edits, author))?))
    }

    fn rehearse_as(changes: Vec<(Change, Basis)>) -> Answer<()> {
        let edits = changes.into_iter().map(edit_of).collect::<Result<_>>()?;
        Ok(as_author(|session, author| session.rehearse(edits, author)).map(drop)?)
    }
}

/// Acts in the name of the call.
pub(crate) fn as_author<T>(
    act: impl FnOnce(&Session, Author<'_>) -> std::result::Result<T, Refusal>,
) -> Result<T> {
    let call = Call::current();
    let within = call.scope().changeable();
    let author = Author {
        tool: &call.caller.tool,
        grants: call.grants(),
        interrupt: &interrupt,
        remount: &|grants, _| grants.clone(),
        within: within.as_deref(),
    };
    act(&call.session, author).map_err(|refusal| match refusal {
        Refusal::Stale(files) => {
            let notice = StaleNotice::of(call.grants(), files, call.result_bytes as usize);
            call.stale.borrow_mut().insert(notice).error()
        }
        Refusal::Other(error) => error,
    })
}

/// Adds what a commit means for `undo` to the call's result, unless that is nothing special.
pub(crate) fn noted(receipt: journal::Receipt) -> Receipt {
    Call::current()
        .remarks
        .borrow_mut()
        .extend(receipt.warnings().into_iter().map(|it| format!("[{it}]")));
    Receipt { id: receipt.id, split_links: receipt.split_links }
}

fn replacements(changes: Vec<Change>) -> Vec<(Change, Basis)> {
    changes.into_iter().map(|change| (change, Basis::Replacement)).collect()
}

/// The edit, if this family may make it.
fn edit_of(
    (Change { path, expected, content, like, executable }, basis): (Change, Basis),
) -> Result<Edit> {
    let edit =
        Edit { path, expected, content, like, executable, is_amendment: basis == Basis::Amendment };
    let call = Call::current();
    let place = call.scope().locate_to_change(as_path(&edit.path)?, edit.follow())?;
    edit.like
        .iter()
        .try_for_each(|like| call.scope().locate_to_read(as_path(like)?, Follow::No).map(drop))?;
    if executable
        .is_some_and(|is_wanted| is_wanted || place.found().is_some() || edit.like.is_some())
    {
        let shown = call.grants().shown(place.path());
        return Err(Code::Unsupported.because(format!("{shown} needs its mode set, which WASI cannot do. Leave the mode out, or use the `holdall` command.")));
    }
    Ok(edit)
}
