//! The part of a passage that shows why it was found.

use std::collections::BTreeSet;

use holdall_sdk::host::ranker::{Hit, Word};

const BYTES: usize = 280;
/// How much may come before the first word that was asked for.
const LEAD_BYTES: usize = 70;

/// It is on one line, and comes with the number of the line to read from.
pub(crate) fn snippet(hit: &Hit) -> (u64, String) {
    let text = &*hit.text;
    let variety = |first: &Word| {
        let reach = first.start..first.start + (BYTES - LEAD_BYTES) as u32;
        hit.words
            .iter()
            .filter(|it| reach.contains(&it.start))
            .map(|it| it.id)
            .collect::<BTreeSet<_>>()
            .len()
    };
    let best = hit.words.iter().rev().max_by_key(|word| variety(word));
    let focus = best.map_or_else(|| after_markers(text), |word| word.start as usize);

    let line_start = text[..focus].rfind('\n').map_or(0, |at| at + 1);
    let earliest = text.ceil_char_boundary(focus.saturating_sub(LEAD_BYTES));
    let start = match text[earliest..focus].find(' ') {
        _ if line_start >= earliest => line_start,
        space => earliest + space.map_or(0, |at| at + 1),
    };
    let most = &text[start..text.floor_char_boundary(start + BYTES)];
    let is_cut = !text[start + most.len()..].trim().is_empty();
    let end = most.rfind(char::is_whitespace).filter(|at| is_cut && *at > BYTES / 2);
    let words =
        most[..end.unwrap_or(most.len())].split(|it: char| it.is_whitespace() || it.is_control());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let (before, after) =
        (if start > line_start { "…" } else { "" }, if is_cut { "…" } else { "" });
    (
        hit.line + text[..focus].matches('\n').count() as u64,
        format!("{before}{}{after}", words.join(" ")),
    )
}

/// A page starts with a comment that gives its number.
fn after_markers(text: &str) -> usize {
    let is_marker = |line: &&str| line.trim().is_empty() || line.starts_with("<!--");
    let length: usize = text.split_inclusive('\n').take_while(is_marker).map(str::len).sum();
    if length < text.len() { length } else { 0 }
}
