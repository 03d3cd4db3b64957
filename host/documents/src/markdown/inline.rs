//! A paragraph's text with the marks of its styles.

use std::ops::Range;
use std::rc::Rc;

use crate::model::{Paragraph, Role, Shift, Style};

/// Its lines are trimmed, and none is blank.
#[derive(Default)]
pub(crate) struct Inline {
    pub(crate) text: String,
    /// The parts of `text` that are not marks, in order.
    pub(crate) pieces: Vec<Piece>,
    open: Vec<Mark>,
    /// White space, which is written only if more text follows on its line.
    waiting: Vec<(usize, Range<usize>)>,
}

pub(crate) struct Piece {
    pub(crate) shown: Range<usize>,
    /// The index of its span, and where it starts in that.
    pub(crate) span: usize,
    pub(crate) offset: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Mark {
    Link(Rc<str>),
    Hidden,
    Struck,
    Bold,
    Italic,
    Code,
    Up,
    Down,
}

impl Mark {
    /// The outermost first.
    fn all_of(style: &Style, role: Role) -> Vec<Self> {
        let is_bold = style.bold && !matches!(role, Role::Heading(_));
        let marks = [
            style.link.clone().map(Self::Link),
            style.hidden.then_some(Self::Hidden),
            style.struck.then_some(Self::Struck),
            is_bold.then_some(Self::Bold),
            style.italic.then_some(Self::Italic),
            style.code.then_some(Self::Code),
            (style.shift == Shift::Up).then_some(Self::Up),
            (style.shift == Shift::Down).then_some(Self::Down),
        ];
        marks.into_iter().flatten().collect()
    }

    pub(crate) fn apply_to(&self, style: &mut Style) {
        match self {
            Self::Link(url) => style.link = Some(Rc::clone(url)),
            Self::Hidden => style.hidden = true,
            Self::Struck => style.struck = true,
            Self::Bold => style.bold = true,
            Self::Italic => style.italic = true,
            Self::Code => style.code = true,
            Self::Up => style.shift = Shift::Up,
            Self::Down => style.shift = Shift::Down,
        }
    }

    /// What opens it and what closes it. A link's URL follows that, and a bracket.
    pub(crate) fn ends(&self) -> (&'static str, &'static str) {
        match self {
            Self::Link(_) => ("[", "]("),
            Self::Hidden => ("[Hidden: ", "]"),
            Self::Struck => ("~~", "~~"),
            Self::Bold => ("**", "**"),
            Self::Italic => ("*", "*"),
            Self::Code => ("`", "`"),
            Self::Up => ("<sup>", "</sup>"),
            Self::Down => ("<sub>", "</sub>"),
        }
    }
}

impl Inline {
    pub(crate) fn of(paragraph: &Paragraph) -> Self {
        let mut inline = Self::default();
        for (index, span) in paragraph.spans.iter().enumerate() {
            let mut marks = Mark::all_of(&span.style, paragraph.role);
            // A link that shows its own URL needs no marks.
            marks.retain(|it| !matches!(it, Mark::Link(url) if **url == *span.text.trim()));
            let mut start = 0;
            for line in span.text.split_inclusive('\n') {
                let (end, core_start) =
                    (start + line.len(), start + line.len() - line.trim_start().len());
                let core = core_start..core_start + line.trim().len();
                inline.waiting.push((index, start..core.start));
                if !core.is_empty() {
                    inline.change_marks(paragraph, &marks);
                    inline.push(paragraph, index, core.clone());
                    inline.waiting.push((index, core.end..end));
                }
                start = end;
            }
        }
        inline.close_to(0);
        inline
    }

    /// White space goes between the marks that close and those that open.
    fn change_marks(&mut self, paragraph: &Paragraph, marks: &[Mark]) {
        let text_of =
            |(span, range): &(usize, Range<usize>)| &paragraph.spans[*span].text[range.clone()];
        let mut waiting = std::mem::take(&mut self.waiting);
        let line_end = waiting.iter().rposition(|it| text_of(it).ends_with('\n'));
        let shared = self.open.iter().zip(marks).take_while(|(a, b)| a == b).count();
        self.close_to(if line_end.is_some() { 0 } else { shared });
        if let Some(index) = line_end {
            if !self.text.is_empty() {
                let (span, range) = &waiting[index];
                self.push(paragraph, *span, range.end - 1..range.end);
            }
            waiting.drain(..=index);
        }
        if paragraph.keeps_indent || line_end.is_none() && !self.text.is_empty() {
            waiting.into_iter().for_each(|(span, range)| self.push(paragraph, span, range));
        }
        for mark in &marks[self.open.len()..] {
            self.text += mark.ends().0;
            self.open.push(mark.clone());
        }
    }

    fn close_to(&mut self, depth: usize) {
        for mark in self.open.drain(depth..).rev() {
            self.text += mark.ends().1;
            if let Mark::Link(url) = mark {
                self.text
                    .extend([&url.replace(char::is_whitespace, "%20").replace(')', "%29"), ")"]);
            }
        }
    }

    fn push(&mut self, paragraph: &Paragraph, span: usize, range: Range<usize>) {
        let (start, offset, text) =
            (self.text.len(), range.start, &paragraph.spans[span].text[range]);
        // Other programs would count these as the ends of lines.
        match text.contains(['\r', '\u{b}', '\u{c}']) {
            true => self.text += &text.replace(['\r', '\u{b}', '\u{c}'], " "),
            false => self.text += text,
        }
        self.pieces.extend((!text.is_empty()).then_some(Piece {
            shown: start..self.text.len(),
            span,
            offset,
        }));
    }
}
