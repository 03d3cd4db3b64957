//! Taking back edits that have not been committed.

use holdall_sdk::{Call, Code, Result, show};

use super::Outcome;
use crate::EditSegmentsRequest;
use crate::draft::Draft;
use crate::file::File;

pub(super) fn undo(
    draft: &mut Draft,
    file: &File<'_>,
    request: &EditSegmentsRequest,
) -> Result<Outcome> {
    let Some(last) = draft.edits.len().checked_sub(1) else {
        let call = Call::to("undo").text("file_path", file.path);
        return Err(Code::NotFound.because(format!(
            "{} has no pending edit. A commit is reverted by {call}",
            file.path
        )));
    };
    if request.all == Some(true) {
        draft.undo_all();
        return Ok(Outcome {
            summary: format!("Undid {}.", show::count(last as u64 + 1, "edit")),
            lines: 0..0,
        });
    }
    let index = request
        .address
        .as_deref()
        .map_or(Ok(last), |address| latest_of(draft, file, address.trim()))?;
    let (edit, later) = (draft.edits[index].clone(), &draft.edits[index + 1..]);
    let refusal = |cause: &str| {
        Code::InvalidArgument
            .because(format!("cannot undo \"{}\": {cause}. Undo that first.", edit.summary))
    };
    if let Some(later) = later.iter().rfind(|later| edit.is_structural && later.is_structural) {
        return Err(refusal(&format!(
            "inserts, deletes and moves are undone last first, and \"{}\" came after",
            later.summary
        )));
    }
    let lines =
        draft.undo(index).ok_or_else(|| refusal("a later edit has changed some of its lines"))?;
    Ok(Outcome { summary: format!("Undid: {}.", edit.summary), lines })
}

/// A segment that an edit deleted or renamed is known by the name that it had.
fn latest_of(draft: &Draft, file: &File<'_>, address: &str) -> Result<usize> {
    let had_name = |name: &str| {
        name.strip_suffix(address).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    let by_name =
        draft.edits.iter().rposition(|edit| !edit.name.is_empty() && had_name(&edit.name));
    let selection = match file.select(address, false) {
        Ok(selection) => selection,
        Err(failure) => return by_name.filter(|_| failure.code == Code::NotFound).ok_or(failure),
    };
    draft.latest_edit_of(file.lines.core(selection.lines())).ok_or_else(|| {
        Code::NotFound.because(format!(
            "{} has no pending edit. See those that are with {}",
            selection.label(),
            file.call("status")
        ))
    })
}
