//! Applying hunks to one file.

use holdall_sdk::{Code, Result};
use holdall_text::lines::{ending_near, split_ending};
use holdall_text::{Document, Rewrite, Rewritten};

use super::indent::added_lines;
use super::place::place;
use super::syntax::{Hunk, Line, Sign};
use holdall_changing::encode;

pub(super) fn apply(
    document: &mut Document,
    hunks: &[Hunk<'_>],
    name: &str,
    notes: &mut String,
) -> Result<Rewritten> {
    if hunks.iter().flat_map(|hunk| &hunk.lines).any(|line| line.text.starts_with('\u{FEFF}')) {
        document.expose_bom();
    }
    let text = document.text();
    let mut offsets = vec![0];
    let (lines, endings): (Vec<&str>, Vec<&str>) = text
        .split_inclusive('\n')
        .inspect(|line| offsets.push(offsets[offsets.len() - 1] + line.len()))
        .map(split_final_cr)
        .unzip();

    let mut splicer =
        Splicer { text, offsets, endings, rewrite: document.rewrite(), next: 0, owed: None };
    for (index, (hunk, start)) in hunks.iter().zip(place(&lines, hunks, name, notes)?).enumerate() {
        let added = added_lines(hunk, &lines[start..]).ok_or_else(|| {
            Code::NoMatch.because(format!(
                "hunk {} of {name} fits at line {} only with its indentation ignored, and no one shift mends that. Copy the indentation from the file.",
                index + 1,
                start + 1
            ))
        })?;
        splicer.keep_to(start);
        splicer.hunk(hunk, &added);
    }
    splicer.keep_to(lines.len());
    encode(splicer.finish(), document, name)
}

/// The content of a new file.
pub(super) fn added_text(hunks: &[Hunk<'_>]) -> String {
    let added = hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.sign != Sign::Removed);
    added.flat_map(|line| [line.text, line.ending.unwrap_or("\n")]).collect()
}

/// A diff cannot tell a CR that ends the file from one that is part of an ending.
fn split_final_cr(line: &str) -> (&str, &str) {
    line.strip_suffix('\r').map_or_else(|| split_ending(line), |content| (content, "\r"))
}

struct Splicer<'a> {
    text: &'a str,
    /// Where each old line starts, and where the last one ends.
    offsets: Vec<usize>,
    endings: Vec<&'a str>,
    rewrite: Rewrite<'a>,
    /// The first old line that is neither kept nor dropped yet.
    next: usize,
    owed: Option<Owed<'a>>,
}

/// The ending of the last line written, held back until it is known whether another follows.
struct Owed<'a> {
    ending: &'a str,
    even_at_the_end: bool,
}

impl<'a> Splicer<'a> {
    /// `added` has the text of the lines that it adds.
    fn hunk(&mut self, hunk: &Hunk<'a>, added: &[String]) {
        let mut added = added.iter();
        // A diff that has the old endings right means the new ones too. Others take the file's.
        let mut pairs = hunk.old_lines().zip(&self.endings[self.next..]).peekable();
        let is_verbatim = (hunk.is_from_git || pairs.peek().is_some())
            && pairs.all(|(line, ending)| line.ending == Some(ending));

        for run in
            hunk.lines.chunk_by(|a, b| (a.sign == Sign::Context) == (b.sign == Sign::Context))
        {
            if run[0].sign == Sign::Context {
                self.keep_to(self.next + run.len());
                continue;
            }
            let removed = run.iter().filter(|line| line.sign == Sign::Removed).count();
            let mut replaced = self.next..self.next + removed;
            for (line, text) in run.iter().filter(|line| line.sign == Sign::Added).zip(&mut added) {
                self.add(line, text, replaced.next(), is_verbatim);
            }
            self.next += removed;
        }
    }

    fn add(&mut self, line: &Line<'a>, text: &str, replaced: Option<usize>, is_verbatim: bool) {
        let previous = self.pay();
        match replaced {
            Some(old) => self
                .rewrite
                .swap(self.offsets[old]..self.offsets[old + 1] - self.endings[old].len(), text),
            None => self.rewrite.insert(text),
        }
        let inherited =
            replaced.map(|old| self.endings[old]).or(previous).filter(|it| it.ends_with('\n'));
        let local = inherited.unwrap_or_else(|| self.local_ending());
        self.owed = Some(match line.ending {
            Some("") => Owed { ending: local, even_at_the_end: false },
            Some(ending) if is_verbatim => Owed { ending, even_at_the_end: true },
            _ => Owed {
                ending: local,
                even_at_the_end: self.text.is_empty() || self.text.ends_with('\n'),
            },
        });
    }

    fn keep_to(&mut self, end: usize) {
        if self.next < end {
            self.pay();
            self.rewrite.keep(self.offsets[self.next]..self.offsets[end]);
            self.next = end;
            if !self.endings[end - 1].ends_with('\n') {
                self.owed = Some(Owed { ending: self.local_ending(), even_at_the_end: false });
            }
        }
    }

    fn local_ending(&self) -> &'a str {
        ending_near(self.text, self.offsets[self.next]).unwrap_or("\n")
    }

    fn pay(&mut self) -> Option<&'a str> {
        let ending = self.owed.take()?.ending;
        self.rewrite.insert(ending);
        Some(ending)
    }

    fn finish(mut self) -> Rewrite<'a> {
        if self.owed.as_ref().is_some_and(|owed| owed.even_at_the_end) {
            self.pay();
        }
        self.rewrite
    }
}
