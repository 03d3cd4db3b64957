//! The `edit_segments` tool.

mod change;
mod commas;
mod comment;
mod indent;
mod paste;
mod save;
mod spacing;
mod undo;

use std::ops::Range;

use holdall_outline::Language;
use holdall_sdk::host::{changes, seen, state};
use holdall_sdk::{Call, Code, Failure, Found, Opened, Result, budget, find, show};

use crate::draft::Draft;
use crate::file::{File, Saved};
use crate::shown::Shown;
use crate::{Action, EditSegmentsRequest, display, kept};

/// What an edit or an undo did.
struct Outcome {
    summary: String,
    /// The lines to display.
    lines: Range<usize>,
}

pub(crate) fn edit_segments(request: &EditSegmentsRequest) -> Result<String> {
    if request.level.is_some_and(|level| level > 3) {
        return Err(Code::InvalidArgument.because("`level` must be 1, 2 or 3."));
    }
    let level = request.level.filter(|&level| level > 0);
    state::hold(kept::DRAFT)?;
    let stored: Option<Draft> = kept::load(kept::DRAFT)?;
    let Found { opened, note, .. } = match find(&request.file_path) {
        Ok(found) => found,
        Err(failure) => return without_a_file(request.action, stored, failure),
    };
    let (stored, other) = match stored {
        Some(other) if other.path != opened.path => {
            (None, Some(other).filter(|it| !it.edits.is_empty()))
        }
        stored => (stored, None),
    };
    if let Some(other) = other {
        return Err(busy(&other));
    }
    let result = match (request.action, stored) {
        (Action::Discard, stored) => save::discard(stored.as_ref()),
        (Action::Commit, None) => {
            Ok(format!("Nothing to commit: {} has no pending edits.", opened.path))
        }
        (Action::Commit, Some(mut draft)) if request.commit == Some(true) => {
            save::verify_and_commit(&mut draft, &opened, level)
        }
        (Action::Commit, Some(draft)) => save::commit(&draft, &opened),
        (action, stored) => {
            let mut draft = match stored.filter(|draft| !draft.edits.is_empty()) {
                Some(draft) => draft,
                None => open(&opened, action)?,
            };
            match action {
                Action::Diff => save::diff(&draft, &opened),
                Action::Verify if request.commit == Some(true) => {
                    save::verify_and_commit(&mut draft, &opened, level)
                }
                Action::Verify => save::verify(&mut draft, &opened, level),
                _ => edit(&mut draft, &opened, request, level),
            }
        }
    };
    Ok(note + &result?)
}

fn open(file: &Opened, action: Action) -> Result<Draft> {
    let saved = Saved::load(file)?;
    if !matches!(action, Action::Verify | Action::Diff) {
        // Better to hear now that it cannot be saved.
        changes::rehearse_as(&[save::change(&file.path, &saved.version(), Vec::new())])?;
    }
    Draft::open(&file.path, &saved)
}

fn edit(
    draft: &mut Draft,
    opened: &Opened,
    request: &EditSegmentsRequest,
    level: Option<u8>,
) -> Result<String> {
    let (path, before) = (&opened.path, draft.document()?);
    let file = File::new(path, before.text())?;
    count_what_read_showed(draft, opened, &file.language)?;
    let Outcome { summary, lines } = match request.action {
        Action::Undo => undo::undo(draft, &file, request)?,
        _ => change::change(draft, &file, request)?,
    };
    let after = draft.document()?;
    let file = File::new(path, after.text())?;
    kept::save(kept::DRAFT, draft)?;

    let lines = file.lines.core(lines);
    let shown = file.around(&lines).filter(|_| !lines.is_empty()).map(|selection| {
        // A broken edit can melt into a far larger segment, of which the start is of no interest.
        let from = if selection.lines().len() > 2 * lines.len() + 20 {
            lines.start
        } else {
            selection.lines().start
        };
        let room = (budget() / 2).min(2 * file.lines.bytes(lines.clone()).len() + 3000);
        display::segment(&file, &selection, from, room).map(|it| format!("\n{}", it.text))
    });
    let shown = shown.transpose()?.unwrap_or_default();
    if request.commit != Some(true) {
        let pending = show::count(draft.edits.len() as u64, "edit");
        return Ok(format!("{summary} Not saved: {pending} pending.{shown}"));
    }
    match save::verify_and_commit(draft, opened, level) {
        Ok(report) => Ok(format!("{summary}\n{report}{shown}")),
        Err(Failure { code, message }) => {
            Err(code.because(format!("{message}\nIn the buffer: {summary}{shown}")))
        }
    }
}

/// Lines that the `read` tool has shown count as displayed.
fn count_what_read_showed(draft: &Draft, opened: &Opened, language: &Language) -> Result<()> {
    let lines = seen::lines(&opened.handle, &draft.version)?;
    if lines.is_empty() {
        return Ok(());
    }
    let ranges: Vec<_> = lines
        .into_iter()
        .map(|(first, last)| first.saturating_sub(1) as usize..last as usize)
        .collect();
    let original = draft.original()?;
    let file = File::in_language(&opened.path, original.text(), language.clone())?;
    Shown::update(&file, |shown| shown.add(&file, &ranges))
}

/// A buffer whose file has gone must not stay open for ever.
fn without_a_file(action: Action, draft: Option<Draft>, failure: Failure) -> Result<String> {
    match draft.filter(|draft| !draft.edits.is_empty() && Opened::at(&draft.path).is_err()) {
        Some(draft) if action == Action::Discard => save::discard(Some(&draft)),
        Some(draft) if failure.code == Code::NotFound => Err(Code::Stale.because(format!(
            "{} is gone, and the edit buffer holds it. Put it back, or drop the edits with {}",
            draft.path,
            call(&draft.path, "discard")
        ))),
        _ => Err(failure),
    }
}

fn busy(draft: &Draft) -> Failure {
    Code::Busy.because(format!(
        "the edit buffer holds {}, with {} pending. Discard that, or save it with {}",
        draft.path,
        show::count(draft.edits.len() as u64, "edit"),
        call(&draft.path, "verify").flag("commit", Some(true))
    ))
}

fn call(path: &str, action: &str) -> Call {
    Call::to("edit_segments").text("file_path", path).text("action", action)
}
