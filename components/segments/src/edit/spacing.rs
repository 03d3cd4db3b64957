//! The blank lines and the indentation that a segment should have among its neighbours.

use std::ops::Range;

use holdall_outline::{Segment, Shape, indent_of};

use crate::address::Selection;
use crate::file::File;

/// These set entries apart only if the file does.
const DENSE: &[&str] = &["json", "jsonc", "yaml", "html"];

/// Where new lines go.
#[derive(Default)]
pub(super) struct Place {
    pub(super) line: usize,
    /// The lines of the segment that it is beside.
    pub(super) anchor: Range<usize>,
    pub(super) blanks_before: usize,
    pub(super) blanks_after: usize,
    pub(super) indent: String,
}

pub(super) fn place(file: &File<'_>, anchor: &Selection<'_>, is_after: bool, text: &str) -> Place {
    // Before a closing brace is after the last member, and after the opening one is before the first.
    let beside = |index: usize| Selection { run: index..index + 1, ..anchor.clone() };
    match (&*anchor.first().kind, is_after) {
        ("footer", false) if previous(anchor).is_some() => {
            return place(file, &beside(anchor.run.start - 1), true, text);
        }
        ("header", true) if next(anchor).is_some() => {
            return place(file, &beside(anchor.run.end), false, text);
        }
        _ => {}
    }
    let core = file.lines.core(anchor.lines());
    let above = previous(anchor).map(|it| blanks_after(file, it));
    let below = next(anchor).map(|_| anchor.lines().end - core.end);
    let (near, far) = if is_after { (below, above) } else { (above, below) };
    let is_long = text.trim().contains('\n');
    let least = match file.language.shape {
        Shape::Markdown | Shape::Paragraphs => 1,
        _ if DENSE.contains(&&*file.language.name) => 0,
        _ if near.or(far).is_none()
            && is_long
            && file.language.name == "python"
            && anchor.parents.is_empty() =>
        {
            2
        }
        // A long segment among long ones is spaced as they are.
        _ => usize::from(is_long && (core.len() == 1 || near.or(far).is_none())),
    };
    let blanks = near.or(far).unwrap_or(0).max(least);
    let other_side = near.map_or(0, |near| blanks - near);
    let (line, blanks_before, blanks_after) =
        if is_after { (core.end, blanks, other_side) } else { (core.start, other_side, blanks) };
    Place {
        line,
        anchor: core,
        blanks_before,
        blanks_after,
        indent: indent_at(file, anchor).into(),
    }
}

/// A segment's lines, with the blank ones on the side that its neighbours will not need.
pub(super) fn removal(file: &File<'_>, target: &Selection<'_>) -> Range<usize> {
    let (whole, core) = (target.lines(), file.lines.core(target.lines()));
    if core.is_empty() {
        return core.start..whole.end;
    }
    let above = (0..core.start).rev().take_while(|&line| file.lines.is_blank(line)).count();
    let drops_above = match (previous(target), next(target)) {
        (_, None) => true,
        (None, _) => false,
        _ => above < whole.end - core.end,
    };
    if drops_above { core.start - above..core.end } else { core.start..whole.end }
}

pub(super) fn indent_at<'a>(file: &File<'a>, selection: &Selection<'_>) -> &'a str {
    let (text, opener) =
        (file.lines.slice(file.lines.core(selection.lines())), &file.language.comment.0);
    let marked = text.strip_prefix(&**opener).and_then(|rest| rest.strip_prefix("~ "));
    marked.map_or_else(|| super::indent::outer(&file.language, text), indent_of)
}

fn blanks_after(file: &File<'_>, segment: &Segment) -> usize {
    segment.lines.end - file.core(segment).end
}

fn previous<'f>(selection: &Selection<'f>) -> Option<&'f Segment> {
    selection.siblings[..selection.run.start].last().filter(|it| it.kind != "header")
}

fn next<'f>(selection: &Selection<'f>) -> Option<&'f Segment> {
    selection.siblings.get(selection.run.end).filter(|it| it.kind != "footer")
}
