//! Merging two changes of one text, line by line.

use std::ops::Range;

use holdall_text::changed_runs;

pub(super) const FIRST_MARKER: &str = "<<<<<<< fork";

pub(super) struct MergedText {
    /// With markers around each conflict.
    pub(super) content: Vec<u8>,
    /// Each with its markers, and the line of the workspace's text at which it starts.
    pub(super) conflicts: Vec<(usize, Range<usize>)>,
}

/// One side's lines, and the runs in which they differ from the base.
struct Side<'a> {
    lines: Vec<&'a [u8]>,
    runs: std::iter::Peekable<std::vec::IntoIter<(Range<usize>, Range<usize>)>>,
    /// A line of the base and the same line here, with no change between them and the next run.
    aligned: (usize, usize),
}

impl<'a> Side<'a> {
    fn new(base: &[&'a [u8]], text: &'a [u8]) -> Self {
        let lines = lines_of(text);
        let runs = changed_runs(base.iter().copied(), lines.iter().copied()).into_iter().peekable();
        Self { lines, runs, aligned: (0, 0) }
    }

    fn line_for(&self, of_base: usize) -> usize {
        self.aligned.1 + (of_base - self.aligned.0)
    }

    /// Passes the next run if it starts by this line of the base, and gives its end there.
    fn take_run_by(&mut self, line: usize) -> Option<usize> {
        let (old, new) = self.runs.next_if(|it| it.0.start <= line)?;
        self.aligned = (old.end, new.end);
        Some(old.end)
    }
}

/// As in git, changes that touch are in conflict, unless they are the same.
pub(super) fn merge(base: &[u8], fork: &[u8], workspace: &[u8]) -> MergedText {
    let ending: &[u8] =
        if fork.split(|it| *it == b'\n').next().is_some_and(|it| it.ends_with(b"\r")) {
            b"\r\n"
        } else {
            b"\n"
        };
    let base = lines_of(base);
    let mut sides = [fork, workspace].map(|text| Side::new(&base, text));
    let (mut content, mut conflicts, mut done) = (Vec::new(), Vec::new(), 0);
    while let Some(start) = sides.iter_mut().filter_map(|it| Some(it.runs.peek()?.0.start)).min() {
        content.extend(base[done..start].concat());
        let starts = sides.each_ref().map(|it| it.line_for(start));
        done = start;
        while let Some(end) = sides.iter_mut().find_map(|it| it.take_run_by(done)) {
            done = done.max(end);
        }
        let [ours, theirs] =
            [0, 1].map(|it| sides[it].lines[starts[it]..sides[it].line_for(done)].concat());
        let old = base[start..done].concat();
        if ours == old || ours == theirs {
            content.extend(theirs);
        } else if theirs == old {
            content.extend(ours);
        } else {
            let at = content.len();
            for (marker, text) in [
                (FIRST_MARKER, ours),
                ("||||||| base", old),
                ("=======", theirs),
                (">>>>>>> workspace", Vec::new()),
            ] {
                let last_ending =
                    if text.is_empty() || text.ends_with(b"\n") { b"" } else { ending };
                content.extend([marker.as_bytes(), ending, &text, last_ending].concat());
            }
            conflicts.push((starts[1] + 1, at..content.len()));
        }
    }
    content.extend(base[done..].concat());
    MergedText { content, conflicts }
}

pub(super) fn lines_of(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|it| *it == b'\n').collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each character is a line.
    fn merged(texts: [&str; 3]) -> (String, Vec<usize>) {
        let [base, fork, workspace] =
            texts.map(|it| it.bytes().flat_map(|it| [it, b'\n']).collect::<Vec<_>>());
        let MergedText { content, conflicts } = merge(&base, &fork, &workspace);
        (
            String::from_utf8_lossy(&content).replace('\n', ""),
            conflicts.iter().map(|it| it.0).collect(),
        )
    }

    #[test]
    fn changes_that_are_apart_or_the_same_are_joined() {
        for (texts, expected) in [
            (["abcde", "Xabcde", "abcdY"], "XabcdY"),
            (["abcde", "acde", "abcYYe"], "acYYe"),
            (["abcde", "aXcde", "aXcd"], "aXcd"),
            (["abcdefg", "XbcdeZZg", "abYYdefg"], "XbYYdeZZg"),
            (["", "X", ""], "X"),
        ] {
            assert_eq!(merged(texts), (expected.into(), Vec::new()));
        }
    }

    #[test]
    fn changes_that_touch_are_shown_whole() {
        assert_eq!(
            merged(["abcde", "aXcZe", "WabYde"]),
            ("Wa<<<<<<< forkXcZ||||||| basebcd=======bYd>>>>>>> workspacee".into(), vec![3])
        );
        assert_eq!(merged(["", "X", "Y"]).1, [1]);
        assert_eq!(
            merge(b"a\r\nb", b"a\r\nX", b"a\r\n").content,
            b"a\r\n<<<<<<< fork\r\nX\r\n||||||| base\r\nb\r\n=======\r\n>>>>>>> workspace\r\n"
        );
    }
}
