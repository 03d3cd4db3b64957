//! The outline of a file, folded to a size that is worth reading.

use std::fmt::Write;
use std::ops::Range;

use holdall_outline::Segment;
use holdall_sdk::Result;

use crate::address::Selection;
use crate::display;
use crate::file::{File, numbers};

/// A shorter stretch of lines is folded only past [`ROWS_WHEN_SHORT`].
const LONG_LINES: usize = 2000;
const ROWS_WHEN_SHORT: usize = 400;
/// A longer one gets a row for every so many lines, up to [`MAX_ROWS`].
const LINES_PER_ROW: usize = 64;
const MAX_ROWS: usize = 200;
/// A row names at most this many segments.
const MAX_NAMES: usize = 10;

/// How deep to go, and how many neighbours share a row.
#[derive(Clone, Copy, PartialEq)]
struct Fold {
    depth: usize,
    width: usize,
}

const UNFOLDED: Fold = Fold { depth: usize::MAX, width: 1 };

pub(super) fn skeleton(
    file: &File<'_>,
    mut heading: String,
    selection: Option<&Selection<'_>>,
    is_full: bool,
    offset: Option<u64>,
) -> Result<String> {
    let position = selection.map(Selection::position);
    let (prefix, first, segments) = match selection.zip(position.as_deref()) {
        None => (String::new(), 0, &file.segments[..]),
        Some((one, position)) if one.run.len() == 1 && !one.first().children.is_empty() => {
            let _ = write!(heading, "; in {}", one.label());
            (format!("{position}."), 0, &one.first().children[..])
        }
        Some((run, position)) => (
            position[..position.rfind('.').map_or(0, |dot| dot + 1)].into(),
            run.run.start,
            run.segments(),
        ),
    };
    let fold = if is_full { UNFOLDED } else { choose(segments) };
    let mut rows = Vec::new();
    fold.write(segments, first, &prefix, 0, &mut rows);
    if fold != UNFOLDED {
        heading += "; folded, and `address` unfolds a row";
    }
    let call = file.call(if is_full { "full_skeleton" } else { "skeleton" });
    display::rows(heading, &rows, offset, call.text("address", position.as_deref()))
}

/// The deepest fold that fits, with the fewest segments to a row.
fn choose(segments: &[Segment]) -> Fold {
    let lines: usize = segments.iter().map(|it| it.lines.len()).sum();
    let room =
        if lines < LONG_LINES { ROWS_WHEN_SHORT } else { MAX_ROWS.min(lines / LINES_PER_ROW) };
    let folds = (1..=depth_of(segments))
        .rev()
        .flat_map(|depth| (1..=MAX_NAMES).map(move |width| Fold { depth, width }));
    let fitting = [UNFOLDED].into_iter().chain(folds).find(|fold| fold.count(segments, 0) <= room);
    fitting.unwrap_or(Fold { depth: 1, width: weight(segments).div_ceil(room.max(1)) })
}

fn depth_of(segments: &[Segment]) -> usize {
    segments.iter().map(|it| 1 + depth_of(&it.children)).max().unwrap_or(0)
}

/// A folded row takes in any number of segments that have no name.
fn weight(segments: &[Segment]) -> usize {
    segments.iter().filter(|it| !it.name.is_empty()).count().max(segments.len() / MAX_NAMES)
}

impl Fold {
    fn opens(self, segment: &Segment, level: usize) -> bool {
        level + 1 < self.depth && !segment.children.is_empty()
    }

    /// The segments of each row.
    fn runs(self, segments: &[Segment], level: usize) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = segments.get(start..).filter(|rest| !rest.is_empty())?;
            let (mut names, mut length) = (0, 0);
            let joins = |it: &&Segment| {
                names += usize::from(!it.name.is_empty());
                length += 1;
                self.width > 1
                    && names <= self.width
                    && length <= self.width * MAX_NAMES
                    && !self.opens(it, level)
            };
            let run = start..start + rest.iter().take_while(joins).count().max(1);
            start = run.end;
            Some(run)
        })
    }

    fn count(self, segments: &[Segment], level: usize) -> usize {
        let inner = |it: &Segment| {
            if self.opens(it, level) { self.count(&it.children, level + 1) } else { 0 }
        };
        self.runs(segments, level).map(|run| 1 + inner(&segments[run.start])).sum()
    }

    fn write(
        self,
        segments: &[Segment],
        first: usize,
        prefix: &str,
        level: usize,
        rows: &mut Vec<String>,
    ) {
        for run in self.runs(segments, level) {
            let position = format!("{prefix}{}", numbers(&(first + run.start..first + run.end)));
            let run = &segments[run];
            let lines = numbers(&(run[0].lines.start..run[run.len() - 1].lines.end));
            let mut row =
                format!("{:indent$}{position} {} {lines}", "", describe(run), indent = 2 * level);
            match run {
                [one] if self.opens(one, level) => {
                    rows.push(row);
                    self.write(&one.children, 0, &format!("{position}."), level + 1, rows);
                    continue;
                }
                [one] if !one.children.is_empty() => {
                    row += &format!(" (+{} inside)", one.children.len())
                }
                _ => {}
            }
            rows.push(row);
        }
    }
}

/// Kinds and names, with a kind given once for each stretch of it.
fn describe(run: &[Segment]) -> String {
    let named: Vec<_> = run.iter().filter(|it| !it.name.is_empty()).collect();
    let mut text = String::new();
    let (listed, last) = if named.len() > MAX_NAMES {
        (&named[..MAX_NAMES / 2], named.last())
    } else {
        (&named[..], None)
    };
    for (index, segment) in listed.iter().enumerate() {
        let _ = match index.checked_sub(1).map(|before| listed[before].kind == segment.kind) {
            Some(true) => write!(text, ", {}", segment.name),
            Some(false) => write!(text, "; {} {}", segment.kind, segment.name),
            None => write!(text, "{} {}", segment.kind, segment.name),
        };
    }
    match (run, last) {
        (_, Some(last)) => format!("{text} … {} more to {}", named.len() - listed.len(), last.name),
        ([one], _) if !one.detail.is_empty() => format!("{text} ({})", one.detail),
        _ if text.is_empty() => run[0].kind.to_string(),
        _ => text,
    }
}
