//! Which of a file's lines are like a line of a patch.

use std::cell::OnceCell;

/// Ways for two lines to match, strictest first. The first that finds a place is used.
pub(super) const PASSES: [fn(&str, &str) -> bool; 4] = [
    |a, b| a == b,
    |a, b| a.trim_end() == b.trim_end(),
    |a, b| a.trim() == b.trim(),
    |a, b| a.trim().chars().map(plain).eq(b.trim().chars().map(plain)),
];

fn plain(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201B}' => '\'',
        '\u{201C}'..='\u{201F}' => '"',
        '\u{A0}' | '\u{2000}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}' => ' ',
        other => other,
    }
}

/// A file's lines by their text, so that a patch of many hunks does not scan it for each.
pub(super) struct Catalogue<'a> {
    lines: &'a [&'a str],
    /// Each line's key and index, sorted. Hunks that fit at their stated lines never need it.
    keyed: OnceCell<Vec<(u64, usize)>>,
}

impl<'a> Catalogue<'a> {
    pub(super) fn of(lines: &'a [&'a str]) -> Self {
        Self { lines, keyed: OnceCell::new() }
    }

    /// In ascending order, every line that some pass takes for `text`, and by chance others.
    pub(super) fn like(&self, text: &str) -> impl ExactSizeIterator<Item = usize> {
        let keyed = self.keyed.get_or_init(|| {
            let mut keyed: Vec<_> = self.lines.iter().map(|line| key(line)).zip(0..).collect();
            keyed.sort_unstable();
            keyed
        });
        let wanted = key(text);
        let from = &keyed[keyed.partition_point(|it| it.0 < wanted)..];
        from[..from.partition_point(|it| it.0 == wanted)].iter().map(|it| it.1)
    }
}

/// A hash of what the loosest pass compares.
fn key(line: &str) -> u64 {
    holdall_text::fnv1a(line.trim().chars().map(plain))
}
