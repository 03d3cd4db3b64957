//! From parts, which leave gaps and share lines, to segments, which do neither.

use std::ops::Range;

use crate::part::{Part, Parts, first_words};
use crate::{Language, Lines, Segment, Shape, indent_of};

/// Lines that no part claims are cut into pieces of at most this many.
const MAX_LOOSE_LINES: usize = 100;

struct Tiler<'a> {
    lines: &'a Lines<'a>,
    /// For each line that holds nothing but a comment or an attribute.
    leads: Vec<Option<Lead>>,
    /// Which lines are commented out. Empty if none is.
    marked: &'a [bool],
    is_prose: bool,
}

#[derive(Clone, Copy)]
struct Lead {
    first_line: usize,
    is_attribute: bool,
}

/// A part, or several that share a line, with the lines that it has so far.
struct Spot {
    lines: Range<usize>,
    /// Its first line, not counting comments.
    head: usize,
    part: Part,
}

pub(crate) fn tile(
    found: Parts,
    lines: &Lines<'_>,
    language: &Language,
    marked: &[bool],
) -> Vec<Segment> {
    let mut leads = vec![None; lines.count()];
    let comments = found.comments.into_iter().map(|bytes| (bytes, false));
    for (bytes, is_attribute) in comments.chain(found.attributes.into_iter().map(|it| (it, true))) {
        let around = lines.around(bytes.clone());
        let starts_line = lines.text[lines.bytes(around.clone()).start..].trim_start().len()
            >= lines.text.len() - bytes.start;
        if starts_line {
            leads[around.clone()].fill(Some(Lead { first_line: around.start, is_attribute }));
        }
    }
    let is_prose = matches!(language.shape, Shape::Paragraphs | Shape::Markdown);
    Tiler { lines, leads, marked, is_prose }.tile(found.parts, 0..lines.count(), None)
}

impl Tiler<'_> {
    /// `head` is the first line of the container itself, if `range` is one.
    fn tile(&self, parts: Vec<Part>, range: Range<usize>, head: Option<usize>) -> Vec<Segment> {
        let mut spots =
            Vec::from_iter(head.map(|head| Spot::plain("header", range.start..head + 1)));
        self.place(parts, range.end, &mut spots);
        self.attach_leads(&mut spots, range.start);
        let spots = self.fill_gaps(spots, range.clone(), head.is_some());
        let mut spots = self.join(spots).into_iter().peekable();

        let (mut segments, mut start) = (Vec::new(), range.start);
        while let Some(Spot { head, part, .. }) = spots.next() {
            let end = spots.peek().map_or(range.end, |next| next.lines.start);
            segments.push(self.segment(part, start..end, head));
            start = end;
        }
        if start < range.end {
            segments.push(self.segment(Part::new("blank", "", 0..0), range, 0));
        }
        segments
    }

    fn segment(&self, part: Part, lines: Range<usize>, head: usize) -> Segment {
        let Part { mut kind, name, detail, members, .. } = part;
        let core = if self.marked.is_empty() { 0..0 } else { self.lines.core(lines.clone()) };
        let is_off = |line| self.is_marked(line) || self.lines.is_blank(line);
        let mut children = Vec::new();
        if !core.is_empty() && core.into_iter().all(is_off) {
            kind = "commented".into();
        } else if !members.is_empty() {
            children = self.tile(members, lines.clone(), Some(head));
        }
        if children.iter().all(|it| matches!(&*it.kind, "header" | "footer" | "code" | "comment")) {
            children.clear();
        }
        Segment { kind, name, detail, lines, children }
    }

    fn place(&self, parts: Vec<Part>, limit: usize, spots: &mut Vec<Spot>) {
        for mut part in parts {
            let Range { start, end } = self.lines.around(part.bytes.clone());
            let end =
                (end + (end..limit).take_while(|&it| self.lines.is_kept(it)).count()).min(limit);
            match spots.last_mut().filter(|last| start < last.lines.end) {
                _ if start >= limit || part.bytes.is_empty() => {}
                // An end tag is left to become the footer.
                None if part.kind == "frame" => {}
                None => spots.push(Spot { lines: start..end, head: start, part }),
                // Such as a function that is an argument of the container.
                Some(last) if last.part.kind == "header" && !part.members.is_empty() => {
                    self.place(part.members, limit, spots);
                }
                Some(last) => {
                    last.lines.end = last.lines.end.max(end);
                    if last.part.kind == "code" {
                        std::mem::swap(&mut last.part, &mut part);
                    }
                    last.part.members.append(&mut part.members);
                }
            }
        }
    }

    /// Gives each spot the comments and attributes directly above it.
    fn attach_leads(&self, spots: &mut [Spot], top: usize) {
        for index in 0..spots.len() {
            let floor = index.checked_sub(1).map_or(top, |before| spots[before].head + 1);
            let spot = &mut spots[index];
            while let Some(first) =
                self.lead_above(spot.lines.start, spot.head).filter(|&it| it >= floor)
            {
                spot.lines.start = first;
            }
            let start = spot.lines.start;
            if let Some(before) = index.checked_sub(1).map(|before| &mut spots[before].lines) {
                before.end = before.end.min(start);
            }
        }
    }

    fn lead_above(&self, line: usize, head: usize) -> Option<usize> {
        let above = (0..line).rev().find(|&above| !self.lines.is_blank(above))?;
        let Lead { first_line, is_attribute } = self.leads[above]?;
        let text = self.lines.get(first_line);
        let is_about_it = above + 1 == line
            && indent_of(text) == indent_of(self.lines.get(head))
            && !["#!", "//!", "/*!"].iter().any(|it| text.trim_start().starts_with(it));
        let belongs =
            (is_attribute || is_about_it) && self.is_marked(above) == self.is_marked(head);
        belongs.then_some(first_line)
    }

    /// Adds a spot for each paragraph of lines that no part has.
    fn fill_gaps(&self, spots: Vec<Spot>, range: Range<usize>, has_footer: bool) -> Vec<Spot> {
        let (mut filled, mut line) = (Vec::with_capacity(spots.len() + 1), range.start);
        for spot in spots {
            filled.extend(self.paragraphs(line..spot.lines.start));
            line = spot.lines.end;
            filled.push(spot);
        }
        let mut rest = self.paragraphs(line..range.end);
        if let Some(last) = rest.last_mut().filter(|it| has_footer && it.part.kind == "code") {
            last.part.kind = "footer".into();
        }
        filled.extend(rest);
        filled
    }

    fn paragraphs(&self, gap: Range<usize>) -> Vec<Spot> {
        let is_break = |line: usize| self.lines.is_blank(line) && self.leads[line].is_none();
        let (mut spots, mut start) = (Vec::new(), gap.start);
        while let Some(first) = (start..gap.end).find(|&line| !is_break(line)) {
            let ends_before = |&line: &usize| {
                let is_long = line - first >= MAX_LOOSE_LINES && self.leads[line].is_none();
                is_long || is_break(line) || self.is_marked(line) != self.is_marked(first)
            };
            start = (first..gap.end).find(ends_before).unwrap_or(gap.end);
            let is_comment = self.leads[first..start].iter().all(Option::is_some);
            let mut spot = Spot::plain(if is_comment { "comment" } else { "code" }, first..start);
            if self.is_prose {
                spot.part = Part::new("paragraph", &first_words(self.lines.get(first)), 0..0);
            }
            spots.push(spot);
        }
        spots
    }

    /// Joins imports, and statements with no blank line between them.
    fn join(&self, mut spots: Vec<Spot>) -> Vec<Spot> {
        spots.dedup_by(|next, last| {
            let touches = last.lines.end == next.lines.start && last.lines.len() < MAX_LOOSE_LINES;
            let joins = self.is_marked(last.head) == self.is_marked(next.head)
                && match (&*last.part.kind, &*next.part.kind) {
                    ("imports", "imports") => true,
                    ("code" | "header", "code") => touches,
                    _ => false,
                };
            if joins {
                last.lines.end = next.lines.end;
            }
            joins
        });
        spots
    }

    fn is_marked(&self, line: usize) -> bool {
        self.marked.get(line) == Some(&true)
    }
}

impl Spot {
    fn plain(kind: &'static str, lines: Range<usize>) -> Self {
        Self { head: lines.end - 1, lines, part: Part::new(kind, "", 0..0) }
    }
}
