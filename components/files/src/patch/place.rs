//! Finding the one place where each hunk fits.

use std::iter;
use std::ops::Range;

use holdall_sdk::{Code, Failure, Result};

use super::likeness::{Catalogue, PASSES};
use super::syntax::Hunk;
use crate::nearest::{describe_nearest, list_lines};

/// The index of the line at which each hunk starts. `lines` have no endings. A place that the
/// patch's author may not have meant adds a line to `notes`.
pub(super) fn place(
    lines: &[&str],
    hunks: &[Hunk<'_>],
    name: &str,
    notes: &mut String,
) -> Result<Vec<usize>> {
    let catalogue = &Catalogue::of(lines);
    let fitters = hunks.iter().enumerate().map(|(index, hunk)| Fitter {
        lines,
        catalogue,
        hunk,
        old: hunk.old_lines().map(|line| line.text).collect(),
        label: format!("hunk {} of {name}", index + 1),
    });
    let fitters: Vec<Fitter<'_>> = fitters.collect();

    // Going forward, drop the places that leave no room for the hunks before.
    let (mut options, mut earliest, mut drift) = (Vec::new(), 0, 0);
    for fitter in &fitters {
        let starts = fitter.starts(earliest, drift)?;
        earliest = starts[0] + fitter.old.len();
        if let (Some(stated), [only]) = (fitter.hunk.stated_start, &starts[..]) {
            drift = only.wrapping_sub(stated);
        }
        options.push(starts);
    }
    // Going back, drop those that leave none for the hunks after. Each first place survives.
    let mut latest = lines.len();
    for (fitter, starts) in fitters.iter().zip(&mut options).rev() {
        starts.retain(|start| start + fitter.old.len() <= latest);
        latest = starts[starts.len() - 1];
    }
    let only = |(fitter, starts): (&Fitter<'_>, Vec<usize>)| match starts[..] {
        [only] => {
            notes.extend(fitter.doubts(only));
            Ok(only)
        }
        _ => Err(Code::Ambiguous.because(format!(
            "{} fits at {}. Add context lines, or name the enclosing line after `@@`.",
            fitter.label,
            list_lines(starts.iter().map(|start| start + 1))
        ))),
    };
    fitters.iter().zip(options).map(only).collect()
}

struct Fitter<'a> {
    lines: &'a [&'a str],
    catalogue: &'a Catalogue<'a>,
    hunk: &'a Hunk<'a>,
    old: Vec<&'a str>,
    label: String,
}

impl Fitter<'_> {
    /// Every place from `earliest` on, ascending; never none. `drift` is how far the previous
    /// hunk lay from its stated line, as a wrapping difference.
    fn starts(&self, earliest: usize, drift: usize) -> Result<Vec<usize>> {
        let anchors = self.anchor_scopes()?;
        let end = self.lines.len();
        let stated = self.hunk.stated_start.map(|stated| [stated.wrapping_add(drift), stated]);
        if self.old.is_empty() {
            let mut starts: Vec<usize> = match stated {
                _ if self.hunk.is_at_end => vec![end],
                Some([drifted, _]) => vec![drifted],
                None if anchors.is_empty() => vec![end],
                None => anchors.iter().map(|scope| scope.start + 1).collect(),
            };
            starts.retain(|start| (earliest..=end).contains(start));
            return if starts.is_empty() { Err(self.no_match(earliest)) } else { Ok(starts) };
        }

        let first = anchors.first().map_or(0, |scope| scope.start).max(earliest);
        let first =
            if self.hunk.is_at_end { first.max(end.saturating_sub(self.old.len())) } else { first };
        let is_in_scope = |start: &usize| anchors.iter().any(|scope| scope.contains(start));
        // An anchor need not enclose its hunk, but a place that it encloses comes first.
        for needs_scope in [true, false].into_iter().skip(usize::from(anchors.is_empty())) {
            for same in PASSES {
                let fits = |start: &usize| {
                    *start >= first
                        && self.fits(*start, same)
                        && (!needs_scope || is_in_scope(start))
                };
                let starts: Vec<usize> = match stated.into_iter().flatten().find(fits) {
                    Some(start) => vec![start],
                    None => self.candidates().filter(fits).collect(),
                };
                if !starts.is_empty() {
                    return Ok(starts);
                }
            }
        }
        Err(self.no_match(earliest))
    }

    /// The places at which the hunk's rarest line would meet one like it.
    fn candidates(&self) -> impl Iterator<Item = usize> {
        let likes = self.old.iter().map(|line| self.catalogue.like(line));
        let rarest = likes.enumerate().min_by_key(|(_, like)| like.len());
        rarest
            .into_iter()
            .flat_map(|(above, like)| like.filter_map(move |it| it.checked_sub(above)))
    }

    fn doubts(&self, start: usize) -> impl Iterator<Item = String> {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let is_shifted =
            |(old, line): (&&str, &&str)| !old.trim().is_empty() && indent(old) != indent(line);
        let adds_lines = self.hunk.lines.len() > self.old.len();
        let scopes = self.anchor_scopes().unwrap_or_default();
        let doubts = [
            (
                adds_lines && self.old.iter().zip(&self.lines[start..]).any(is_shifted),
                "only with indentation ignored. The lines it added were shifted to match",
            ),
            (
                !scopes.is_empty()
                    && !self.old.is_empty()
                    && !scopes.iter().any(|scope| scope.contains(&start)),
                "outside the block that its `@@` names. Check that this is the place",
            ),
        ];
        let due = doubts.into_iter().filter(|(is_due, _)| *is_due);
        due.map(move |(_, doubt)| {
            format!("[Note: {} fitted at line {}, {doubt}.]\n", self.label, start + 1)
        })
    }

    fn fits(&self, start: usize, same: fn(&str, &str) -> bool) -> bool {
        let there = self.lines.get(start..start.saturating_add(self.old.len()));
        there.is_some_and(|there| there.iter().zip(&self.old).all(|(line, old)| same(line, old)))
    }

    /// The blocks that the innermost anchor heads. Empty only if there are no anchors.
    fn anchor_scopes(&self) -> Result<Vec<Range<usize>>> {
        let mut scopes: Vec<Range<usize>> = Vec::new();
        for anchor in &self.hunk.anchors {
            let from = scopes.first().map_or(0, |outer| outer.start + 1);
            let is_whole = |&at: &usize| at >= from && PASSES[3](self.lines[at], anchor);
            let whole = self.catalogue.like(anchor).filter(is_whole).collect();
            let in_part: [fn(&str, &str) -> bool; 2] = [
                |line, anchor| starts_with_word(line.trim_start(), anchor),
                |line, anchor| line.contains(anchor),
            ];
            let find = |same: fn(&str, &str) -> bool| {
                (from..self.lines.len()).filter(|&at| same(self.lines[at], anchor)).collect()
            };
            let mut ways = iter::once(whole).chain(in_part.into_iter().map(find));
            let Some(mut found) = ways.find(|found: &Vec<usize>| !found.is_empty()) else {
                return Err(Code::NoMatch.because(format!(
                    "{} names the line `{anchor}` after `@@`, which is not there. {}",
                    self.label,
                    describe_nearest(self.lines, &[anchor])
                )));
            };
            let is_inside = |at: &usize| scopes.iter().any(|outer| outer.contains(at));
            if found.iter().any(is_inside) {
                found.retain(is_inside);
            }
            scopes = found.into_iter().map(|at| at..block_end(self.lines, at)).collect();
        }
        Ok(scopes)
    }

    fn no_match(&self, earliest: usize) -> Failure {
        let label = &self.label;
        let elsewhere = (0..self.lines.len()).find(|&start| self.fits(start, PASSES[3]));
        Code::NoMatch.because(match elsewhere.map(|start| start + 1) {
            _ if self.old.is_empty() => format!("{label} adds lines at a place that is out of order or past the end. Give it context lines."),
            Some(line) if line <= earliest => format!("{label} fits at line {line}, which is not after the hunk before it. Put the hunks in file order, without overlap."),
            Some(line) if self.hunk.is_at_end => format!("{label} fits at line {line}, but not at the end. Remove `*** End of File`."),
            Some(line) => format!("{label} fits at line {line}, but not after the line named by `@@`. Correct or remove that."),
            None => format!("{label} does not fit. {}", describe_nearest(self.lines, &self.old)),
        })
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn starts_with_word(line: &str, start: &str) -> bool {
    line.strip_prefix(start)
        .is_some_and(|rest| !start.ends_with(is_word) || !rest.starts_with(is_word))
}

/// Where the block headed by a line ends: at its next sibling, or where its indentation does.
fn block_end(lines: &[&str], head: usize) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let opening = |line| {
        let line = str::trim_start(line);
        let length = line.find(|it| !is_word(it)).unwrap_or(line.len());
        &line[..line.ceil_char_boundary(length.max(1))]
    };
    let mut has_body = false;
    let ends_block = |&at: &usize| {
        let line = lines[at];
        if line.trim().is_empty() || line.trim_start().starts_with([')', '{']) {
            return false;
        }
        let is_deeper = indent(line) > indent(lines[head]);
        has_body |= is_deeper;
        !is_deeper && (has_body || opening(line) == opening(lines[head]))
    };
    (head + 1..lines.len()).find(ends_block).unwrap_or(lines.len())
}
