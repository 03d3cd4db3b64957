//! Code as its segments, and plain text as its paragraphs.

use std::ops::Range;

use holdall_outline::{Language, Lines, Segment, Shape, segments};

use super::{Block, Style, add_words};

/// A longer paragraph is a log or a list, and is cut into runs of lines.
const MAX_PARAGRAPH_LINES: usize = 40;
/// About one line in this many ends such a run.
const RUN_LINES: u8 = 12;
const PROSE_ENDINGS: [&str; 6] = [".txt", ".text", ".rst", ".adoc", ".org", ".tex"];

pub(super) fn blocks(path: &str, language: &Language, lines: &Lines<'_>) -> (Style, Vec<Block>) {
    let mut blocks = Vec::new();
    // A file that is too large to parse still has paragraphs.
    if language.shape != Shape::Paragraphs
        && let Ok(segments) = segments(language, lines)
    {
        add_leaves(&segments, lines, &mut blocks);
        return (Style::Code, blocks);
    }
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_prose = name == "readme" || PROSE_ENDINGS.iter().any(|it| name.ends_with(it));
    let all: Vec<_> = (0..lines.count()).collect();
    for paragraph in all.split(|it| lines.is_blank(*it)).filter(|it| !it.is_empty()) {
        let range = paragraph[0]..paragraph[0] + paragraph.len();
        if range.len() > MAX_PARAGRAPH_LINES {
            blocks.extend(runs(range, lines).map(|run| Block::new("lines", lines, run, None)));
        } else {
            let mut words = String::new();
            add_words(&mut words, lines.slice(range.clone()).trim());
            blocks.push(Block::new("paragraph", lines, range, is_prose.then_some(&words)));
        }
    }
    (if is_prose { Style::Prose } else { Style::Code }, blocks)
}

fn add_leaves(segments: &[Segment], lines: &Lines<'_>, blocks: &mut Vec<Block>) {
    for segment in segments {
        let core = lines.core(segment.lines.clone());
        if !segment.children.is_empty() {
            add_leaves(&segment.children, lines, blocks);
        } else if !core.is_empty() {
            blocks.push(Block::new(&segment.kind, lines, core, None));
        }
    }
}

/// A run ends by what its last line says, so that a line added above moves no other run's edges.
fn runs(mut rest: Range<usize>, lines: &Lines<'_>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let ends_run = |line: &usize| {
            blake3::hash(lines.get(*line).as_bytes()).as_bytes()[0].is_multiple_of(RUN_LINES)
        };
        let most = rest.start..rest.end.min(rest.start + 2 * MAX_PARAGRAPH_LINES);
        let run = rest.start..most.clone().skip(2).find(ends_run).map_or(most.end, |last| last + 1);
        rest.start = run.end;
        Some(run).filter(|it| !it.is_empty())
    })
}
