//! From the edit buffer to the disk: diff, verify, commit and discard.

use holdall_outline::check_still_opens;
use holdall_sdk::host::changes::{self, Basis, Change};
use holdall_sdk::{Call, Code, Failure, Opened, Result, budget, show};
use holdall_text::{Diff, DiffLimits};

use super::call;
use crate::draft::Draft;
use crate::file::Saved;
use crate::{kept, verify};

const DIFF_LINE_CHARS: usize = 2000;

pub(super) fn diff(draft: &Draft, opened: &Opened) -> Result<String> {
    let (saved, content) = (Saved::load(opened)?, draft.content()?);
    let limits = DiffLimits {
        bytes: budget().saturating_sub(600 + 2 * draft.path.len()),
        line_chars: DIFF_LINE_CHARS,
    };
    let diff = Diff::between(saved.document.text(), content.text(), limits);
    let mut text = format!(
        "{} on disk, against the buffer (+{} -{})\n{}",
        draft.path, diff.added, diff.removed, diff.text
    );
    if saved.version() != draft.version {
        text += "[The file has changed on disk since the buffer was opened, so a commit would be stale.]\n";
    }
    if let Some(line) = diff.stopped_at {
        let call = Call::to("read_segments").text("file_path", &*draft.path);
        text += &format!(
            "… The diff is cut at line {line}. Find the segments from there with {call}\n"
        );
    }
    text.pop();
    Ok(text)
}

pub(super) fn verify(draft: &mut Draft, opened: &Opened, level: Option<u8>) -> Result<String> {
    let report = run_levels(draft, opened, level)?;
    Ok(match draft.edits.is_empty() {
        true => format!("No edit is pending, so this is the file as it is saved.\n{report}"),
        false => format!("{report}\nVerified. Save it with {}", call(&draft.path, "commit")),
    })
}

pub(super) fn verify_and_commit(
    draft: &mut Draft,
    opened: &Opened,
    level: Option<u8>,
) -> Result<String> {
    check_fresh(draft, opened)?;
    let report = run_levels(draft, opened, level)?;
    Ok(format!("{report}\n{}", commit(draft, opened)?))
}

fn run_levels(draft: &mut Draft, opened: &Opened, level: Option<u8>) -> Result<String> {
    let report = verify::verify(draft, opened, level)?;
    draft.verified = report.blocked.is_none().then(|| report.text.clone());
    kept::save(kept::DRAFT, draft)?;
    match report.blocked {
        None => Ok(report.text),
        Some(advice) => Err(Code::Unverified
            .because(format!("{} is not saved.\n{}\n{advice}", draft.path, report.text))),
    }
}

pub(super) fn commit(draft: &Draft, opened: &Opened) -> Result<String> {
    let (path, content) = (&draft.path, draft.content()?);
    if draft.verified.is_none() {
        let call = call(path, "verify").flag("commit", Some(true));
        return Err(Code::Unverified.because(format!(
            "{path} has not been verified since its last edit. Verify and save it with {call}"
        )));
    }
    // The file may hold it already, if a commit was cut short just after it landed.
    if Saved::load(opened).is_ok_and(|saved| saved.document.bytes() == content.bytes()) {
        return kept::remove(kept::DRAFT)
            .map(|()| "Nothing changed: the content is the same.".into());
    }
    check_still_opens(path, Some(draft.original()?.bytes()), content.bytes())?;
    let receipt = changes::commit_as(&[change(path, &draft.version, content.bytes().into())]);
    let receipt = receipt
        .map_err(|failure| if failure.code == Code::Stale { stale(path) } else { failure })?;
    kept::remove(kept::DRAFT)?;
    let links = if receipt.split_links.is_empty() {
        ""
    } else {
        " Its other hard links keep the old content."
    };
    Ok(format!(
        "Change {}: saved {} to {path}.{links}",
        receipt.id,
        show::count(draft.edits.len() as u64, "edit")
    ))
}

pub(super) fn discard(draft: Option<&Draft>) -> Result<String> {
    kept::remove(kept::DRAFT)?;
    Ok(format!(
        "Discarded {}. The edit buffer is empty.",
        show::count(draft.map_or(0, |it| it.edits.len()) as u64, "edit")
    ))
}

pub(super) fn change(path: &str, version: &str, content: Vec<u8>) -> (Change, Basis) {
    let change = Change {
        path: path.into(),
        expected: Some(version.into()),
        content: Some(content),
        like: None,
        executable: None,
    };
    // Only segments that have been displayed as they are can be changed.
    (change, Basis::Amendment)
}

/// Spares a compiler's time on what could not be saved.
fn check_fresh(draft: &Draft, opened: &Opened) -> Result<()> {
    if Saved::load(opened)?.version() == draft.version { Ok(()) } else { Err(stale(&draft.path)) }
}

fn stale(path: &str) -> Failure {
    Code::Stale.because(format!(
        "{path} has changed on disk since the buffer was opened, and was not overwritten. Your edits are kept: diff shows them. To start again from the file as it is, use {}",
        call(path, "discard")
    ))
}
