//! JSON has a comma between its members and none after the last, whichever that now is.

use holdall_outline::Lines;
use holdall_sdk::Result;
use holdall_text::LineMap;

use crate::draft::Draft;

/// Looks at each place where lines have become neighbours, unless both are new.
pub(super) fn mend(draft: &mut Draft, old: &str) -> Result<()> {
    let document = draft.document()?;
    let (lines, map) = (Lines::new(document.text()), LineMap::between(old, document.text()));
    let is_content =
        |&line: &usize| !lines.is_blank(line) && !lines.get(line).trim_start().starts_with("//");
    let content: Vec<_> = (0..lines.count()).filter(is_content).collect();
    for &[line, next] in content.array_windows() {
        let is_seam = match (map.old_line(line), map.old_line(next)) {
            (None, None) => false,
            (Some(was), Some(next_was)) => next_was - was != next - line,
            _ => true,
        };
        let (text, following) = (lines.get(line).trim_end(), lines.get(next).trim_start());
        let may_have_comment =
            text.rsplit('"').next().is_some_and(|tail| tail.contains('/')) || text.contains(" //");
        if !is_seam || may_have_comment {
            continue;
        }
        let mended = match following.starts_with(['}', ']', ',']) {
            true => text.strip_suffix(',').map(String::from),
            false => (!text.ends_with([',', '{', '[', ':'])).then(|| format!("{text},")),
        };
        mended.map_or(Ok(()), |mended| draft.tidy(line..line + 1, &(mended + "\n")))?;
    }
    Ok(())
}
