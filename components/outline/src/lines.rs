//! A text, with its lines found.

use std::ops::Range;

pub struct Lines<'a> {
    pub text: &'a str,
    /// Where each line starts, and then where the text ends.
    starts: Vec<usize>,
    /// The lines that look blank and are data, in order.
    kept: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|ending| ending + 1));
        if starts.last() != Some(&text.len()) {
            starts.push(text.len());
        }
        Self { text, starts, kept: Vec::new() }
    }

    /// The blank lines that end a `|+` scalar of YAML are part of its value, and so do not count as blank.
    pub fn with_yaml_scalars(mut self) -> Self {
        self.kept = (0..self.count())
            .filter_map(|line| self.kept_scalar_at(line))
            .flatten()
            .filter(|it| self.is_blank(*it))
            .collect();
        self.kept.sort_unstable();
        self
    }

    /// The lines of the `|+` or `>+` scalar that this line opens, if it opens one.
    pub fn kept_scalar_at(&self, line: usize) -> Option<Range<usize>> {
        block_scalar_header(self.get(line)).filter(|it| it.contains('+'))?;
        let is_inside = |it: &usize| {
            self.get(*it).trim().is_empty()
                || indent_of(self.get(*it)).len() > indent_of(self.get(line)).len()
        };
        Some(line + 1..line + 1 + (line + 1..self.count()).take_while(is_inside).count())
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.starts[lines.start]..self.starts[lines.end]
    }

    /// With their endings.
    pub fn slice(&self, lines: Range<usize>) -> &'a str {
        &self.text[self.bytes(lines)]
    }

    /// Without its ending. Empty past the last line.
    pub fn get(&self, line: usize) -> &'a str {
        let whole = if line < self.count() { self.slice(line..line + 1) } else { "" };
        holdall_text::lines::split_ending(whole).0
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a str> {
        (0..self.count()).map(|line| self.get(line))
    }

    /// The line that a byte is on. The end of the text is on the last.
    pub fn at(&self, byte: usize) -> usize {
        (self.starts.partition_point(|&start| start <= byte) - 1)
            .min(self.count().saturating_sub(1))
    }

    /// The lines on which a range of bytes has more than white space.
    pub fn around(&self, bytes: Range<usize>) -> Range<usize> {
        let inside = self.text.as_bytes().get(bytes.clone()).unwrap_or_default();
        let end = bytes.start + inside.trim_ascii_end().len();
        let start = end - inside.trim_ascii().len();
        self.at(start)..self.at(end.saturating_sub(1).max(start)) + 1
    }

    pub fn is_blank(&self, line: usize) -> bool {
        let bytes = if line < self.count() { self.bytes(line..line + 1) } else { 0..0 };
        // From the end, where there is no indentation to pass.
        self.text.as_bytes()[bytes].trim_ascii_end().is_empty() && !self.is_kept(line)
    }

    /// It looks blank, and is data.
    pub(crate) fn is_kept(&self, line: usize) -> bool {
        self.kept.binary_search(&line).is_ok()
    }

    /// A range without the blank lines at either end.
    pub fn core(&self, mut lines: Range<usize>) -> Range<usize> {
        while !lines.is_empty() && self.is_blank(lines.end - 1) {
            lines.end -= 1;
        }
        while !lines.is_empty() && self.is_blank(lines.start) {
            lines.start += 1;
        }
        lines
    }
}

pub fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Such as `|` or `>-`, if a line of YAML ends with that.
pub fn block_scalar_header(line: &str) -> Option<&str> {
    let (before, last) = line.split(" #").next()?.trim_end().rsplit_once(' ')?;
    let is_header = last
        .strip_prefix(['|', '>'])
        .is_some_and(|it| it.chars().all(|it| it.is_ascii_digit() || "+-".contains(it)));
    Some(last).filter(|_| is_header && before.trim_end().ends_with([':', '-']))
}
