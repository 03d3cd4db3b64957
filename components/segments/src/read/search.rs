//! Segments whose name or text has a phrase in it.

use holdall_sdk::{Code, Result, show};
use holdall_text::lines::first_chars;

use crate::address::Selection;
use crate::file::{File, numbers};
use crate::{ReadSegmentsRequest, display};

const QUOTED_CHARS: usize = 120;

pub(super) fn search(
    file: &File<'_>,
    heading: String,
    within: Option<&Selection<'_>>,
    request: &ReadSegmentsRequest,
) -> Result<String> {
    let query = request.query.as_deref().ok_or_else(|| {
        Code::InvalidArgument.because("`query` is required for this view. Give the text to find.")
    })?;
    let wanted = query.to_lowercase();
    let scope = within.map_or(0..file.lines.count(), Selection::lines);
    let (mut by_name, mut by_text) = (Vec::new(), Vec::new());
    for selection in file.all() {
        let (segment, lines) = (selection.first(), selection.lines());
        let row = || format!("{} {}", selection.label(), numbers(&lines));
        if lines.start < scope.start || scope.end < lines.end {
            continue;
        }
        // A match in the names around a segment is theirs.
        let name = selection.name().to_lowercase();
        if name.rfind(&wanted).is_some_and(|at| at + wanted.len() + segment.name.len() > name.len())
        {
            by_name.push(row());
        } else if segment.children.is_empty() {
            let text = file.lines.slice(lines.clone()).replace('\r', "").to_lowercase();
            let Some(at) = text.find(&wanted) else { continue };
            let line = lines.start + text[..at].matches('\n').count();
            let quoted = first_chars(file.lines.get(line).trim(), QUOTED_CHARS);
            let times = text.matches(&wanted).count();
            let times = if times > 1 { format!(", {times} times") } else { String::new() };
            by_text.push(format!("{}{times}; line {}: {quoted}", row(), line + 1));
        }
    }
    by_name.append(&mut by_text);
    let heading = match by_name.len() {
        0 => {
            format!("{heading}; no segment matches. `query` is plain text; for a pattern use grep.")
        }
        count => format!("{heading}; found in {}", show::count(count as u64, "segment")),
    };
    let call = file.call("search").text("query", query).text("address", request.address.as_deref());
    display::rows(heading, &by_name, request.offset, call)
}
