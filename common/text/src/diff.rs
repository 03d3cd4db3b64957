//! Unified diffs for a reader with a budget.

use std::fmt::Write;
use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, InternedInput};

use crate::lines::{count_endings, first_chars, shared_ends, split_ending};

const CONTEXT: usize = 2;
/// Histogram's diffs read better than Myers's, but many scattered changes cost it quadratic time.
const MAX_HISTOGRAM_ITEMS: usize = 2000;

/// Removed lines, and the lines added in their place.
pub type Run = (Range<usize>, Range<usize>);

/// The hunks that lead from one text to another.
#[derive(Debug, Default)]
pub struct Diff {
    /// Unified format, without file headers or carriage returns.
    pub text: String,
    pub added: usize,
    pub removed: usize,
    /// The line of the new text at which `text` stops short, if it does.
    pub stopped_at: Option<usize>,
    /// A changed line was too long to show whole.
    pub has_cut_lines: bool,
}

#[derive(Clone, Copy)]
pub struct DiffLimits {
    pub bytes: usize,
    pub line_chars: usize,
}

impl Diff {
    pub fn between(old: &str, new: &str, limits: DiffLimits) -> Self {
        let (first_line, old, new) = narrow(old, new);
        let old: Vec<&str> = old.split_inclusive('\n').collect();
        let new: Vec<&str> = new.split_inclusive('\n').collect();
        let runs = changed_runs(old.iter().copied(), new.iter().copied());
        let mut diff = Self {
            added: runs.iter().map(|(_, added)| added.len()).sum(),
            removed: runs.iter().map(|(removed, _)| removed.len()).sum(),
            ..Self::default()
        };
        let sides = Sides { old: &old, new: &new, first_line, limits };
        diff.stopped_at = runs
            .chunk_by(|a, b| b.0.start - a.0.end <= 2 * CONTEXT)
            .try_for_each(|hunk| sides.print(hunk, &mut diff))
            .err();
        diff
    }

    /// Whether every change can be read from `text`.
    pub fn is_whole(&self) -> bool {
        self.stopped_at.is_none() && !self.has_cut_lines
    }
}

/// Where the lines of a new text were in an old one.
pub struct LineMap(Vec<Run>);

impl LineMap {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
        Self(changed_runs(old.into_iter(), new.into_iter()))
    }

    /// None for a line that was added or changed. Both count from 0.
    pub fn old_line(&self, line: usize) -> Option<usize> {
        match self.0[..self.0.partition_point(|(_, added)| added.start <= line)].last() {
            Some((removed, added)) => Some(removed.end + line.checked_sub(added.end)?),
            None => Some(line),
        }
    }
}

/// The runs in which two sequences differ.
pub fn changed_runs<T: Hash + Eq + Default>(
    old: impl ExactSizeIterator<Item = T>,
    new: impl ExactSizeIterator<Item = T>,
) -> Vec<Run> {
    let is_short = old.len().min(new.len()) <= MAX_HISTOGRAM_ITEMS;
    let algorithm = if is_short { Algorithm::Histogram } else { Algorithm::Myers };
    let mut input = InternedInput::default();
    input.reserve(old.len() as u32, new.len() as u32);
    input.update_before(old);
    input.update_after(new);
    let mut diff = imara_diff::Diff::compute(algorithm, &input);
    diff.postprocess_no_heuristic(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (widen(hunk.before), widen(hunk.after))).collect()
}

/// Drops the lines that both texts share at either end, but for context. Most edits are small.
fn narrow<'a>(old: &'a str, new: &'a str) -> (usize, &'a str, &'a str) {
    let (prefix, suffix) = shared_ends(old, new);
    let start = old[..prefix].rmatch_indices('\n').nth(CONTEXT);
    let start = start.map_or(0, |(newline, _)| newline + 1);
    let end = old[old.len() - suffix..].match_indices('\n').nth(CONTEXT);
    let dropped = end.map_or(0, |(newline, _)| suffix - newline - 1);
    (
        count_endings(&old.as_bytes()[..start]) + 1,
        &old[start..old.len() - dropped],
        &new[start..new.len() - dropped],
    )
}

struct Sides<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    first_line: usize,
    limits: DiffLimits,
}

impl Sides<'_> {
    /// Prints one hunk, or fails with the new text's line at which the budget ran out.
    fn print(&self, hunk: &[Run], diff: &mut Diff) -> Result<(), usize> {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let lead = CONTEXT.min(first.0.start);
        let tail = CONTEXT.min(self.old.len() - last.0.end);
        let old = first.0.start - lead..last.0.end + tail;
        let new = first.1.start - lead..last.1.end + tail;
        let header = format!("@@ -{} +{} @@\n", self.span(&old), self.span(&new));
        self.push(&header, new.start, diff)?;

        let mut next = new.start;
        for (removed, added) in hunk {
            self.print_context(next..added.start, diff)?;
            let (old, new) = (&self.old[removed.clone()], &self.new[added.clone()]);
            for (index, line) in old.iter().enumerate() {
                let line = self.line('-', line, new.get(index), diff);
                self.push(&line, added.start, diff)?;
            }
            for (index, line) in new.iter().enumerate() {
                let line = self.line('+', line, old.get(index), diff);
                self.push(&line, added.start + index, diff)?;
            }
            next = added.end;
        }
        self.print_context(next..new.end, diff)
    }

    fn print_context(&self, mut lines: Range<usize>, diff: &mut Diff) -> Result<(), usize> {
        lines.try_for_each(|index| {
            let line = self.line(' ', self.new[index], None, diff);
            self.push(&line, index, diff)
        })
    }

    fn span(&self, lines: &Range<usize>) -> String {
        let start = self.first_line + lines.start - usize::from(lines.is_empty());
        format!("{start},{}", lines.len())
    }

    /// One line of the diff. A long one is shown from where it parts from its `counterpart`.
    fn line(&self, sign: char, line: &str, counterpart: Option<&&str>, diff: &mut Diff) -> String {
        let (content, ending) = split_ending(line);
        let width = self.limits.line_chars;
        let mut printed = String::from(sign);
        if first_chars(content, width).len() == content.len() {
            printed.push_str(content);
        } else {
            diff.has_cut_lines |= sign != ' ';
            let shared = counterpart.map_or(0, |other| shared_ends(content, other).0);
            let start = content.floor_char_boundary(shared.saturating_sub(width / 4));
            let shown = first_chars(&content[start..], width);
            let dots = |cut| if cut { "…" } else { "" };
            let (before, after) = (dots(start > 0), dots(start + shown.len() < content.len()));
            let _ = write!(printed, "{before}{shown}{after}");
        }
        printed.push('\n');
        if ending.is_empty() {
            printed.push_str("\\ No newline at end of file\n");
        }
        printed
    }

    fn push(&self, text: &str, index: usize, diff: &mut Diff) -> Result<(), usize> {
        if diff.text.len() + text.len() > self.limits.bytes {
            return Err(self.first_line + index);
        }
        diff.text.push_str(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOMY: DiffLimits = DiffLimits { bytes: 1000, line_chars: 20 };

    #[test]
    fn numbers_hunks_from_the_start_of_the_file() {
        let old: String = (1..=20).map(|n| format!("{n}\n")).collect();
        let new = old.replace("\n7\n", "\nseven\n").replace("20\n", "");
        assert_eq!(
            Diff::between(&old, &new, ROOMY).text,
            "@@ -5,5 +5,5 @@\n 5\n 6\n-7\n+seven\n 8\n 9\n@@ -18,3 +18,2 @@\n 18\n 19\n-20\n"
        );
    }

    #[test]
    fn shows_a_long_line_where_it_changed() {
        let line = |middle| format!("{0}{middle}{0}\n", "x".repeat(100));
        let diff = Diff::between(&line("old"), &line("new"), ROOMY);
        assert!(diff.text.contains("+…xxxxxnewxxxxxxxxxxxx…\n"), "{diff:?}");
        assert!(!diff.is_whole());
    }

    #[test]
    fn finds_each_of_many_changes_in_a_long_text() {
        let old: String = (0..20_000).map(|n| format!("def f{n}():\n    old({n})\n\n")).collect();
        let diff = Diff::between(&old, &old.replace("old", "new"), ROOMY);
        assert_eq!((diff.removed, diff.added), (20_000, 20_000));
    }

    #[test]
    fn says_where_it_stopped() {
        let limits = DiffLimits { bytes: 24, ..ROOMY };
        let diff = Diff::between("", "a\nb\nc\nd\n", limits);
        assert_eq!(diff.text, "@@ -0,0 +1,4 @@\n+a\n+b\n");
        assert_eq!((diff.stopped_at, diff.added), (Some(3), 4));
    }
}
