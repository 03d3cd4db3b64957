//! The session's two buffers.

use holdall_sdk::{Opened, Result, budget, show};

use crate::draft::Draft;
use crate::file::Saved;
use crate::kept;

pub(super) fn status(draft: Option<&Draft>) -> Result<String> {
    let opened: Option<String> = kept::load(kept::OPENED)?;
    let mut lines =
        vec![format!("Read buffer: {}", show::path(opened.as_deref().unwrap_or("empty")))];
    let Some(draft) = draft.filter(|draft| !draft.edits.is_empty()) else {
        return Ok(lines.concat() + "\nEdit buffer: empty, with no pending edits");
    };
    let count = draft.edits.len();
    lines.push(format!(
        "Edit buffer: {}, with {}",
        show::path(&draft.path),
        show::count(count as u64, "pending edit")
    ));
    let skipped = count.saturating_sub(budget() / 400);
    lines.extend((skipped > 0).then(|| format!("  … {skipped} earlier")));
    let edits = draft.edits.iter().enumerate().skip(skipped);
    lines.extend(edits.map(|(index, edit)| format!("  {}. {}", index + 1, edit.summary)));
    let saved = Opened::at(&draft.path).and_then(|file| Saved::load(&file));
    if !saved.is_ok_and(|saved| saved.version() == draft.version) {
        lines.push("The file has changed on disk since, so a commit would be stale.".into());
    }
    lines.push(match &draft.verified {
        Some(report) => format!("Verified:\n{report}"),
        None => "Not verified.".into(),
    });
    Ok(lines.join("\n"))
}
