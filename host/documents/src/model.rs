//! Text, whatever format it came from.

use std::rc::Rc;

use roxmltree::NodeId;

pub(crate) enum Section {
    /// Markdown that no edit can change, such as a slide's marker. It ends with a blank line.
    Fixed(String),
    Story(Story),
}

/// One flow of text: the body, a note, a header, or a slide.
#[derive(Default)]
pub(crate) struct Story {
    /// What its first line starts with, such as `[^1]: `.
    pub(crate) label: String,
    /// What its other lines start with.
    pub(crate) indent: &'static str,
    pub(crate) blocks: Vec<Block>,
    /// The part of the package that its origins are in.
    pub(crate) part: String,
    /// Stories that read the same, such as the headers of other sections. They are shown and changed as one.
    pub(crate) copies: Vec<Story>,
}

pub(crate) enum Block {
    Paragraph(Paragraph),
    Table(Table),
    /// Shown as it is, such as a chart's data.
    Markdown(String),
}

#[derive(Default)]
pub(crate) struct Paragraph {
    pub(crate) role: Role,
    /// Its number as it is shown, such as `2.1` or `(b)`.
    pub(crate) number: Option<String>,
    pub(crate) spans: Vec<Span>,
    /// The spaces that start its lines matter, as in code.
    pub(crate) keeps_indent: bool,
    pub(crate) origin: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Plain,
    /// From 1.
    Heading(u8),
    /// Of a list, at this depth from 0.
    Item(u8),
    Quote,
}

#[derive(Clone, Default)]
pub(crate) struct Span {
    /// A line break is `\n`.
    pub(crate) text: String,
    pub(crate) style: Style,
    /// The text stands for something else, such as a picture or a note, and can change only as a whole.
    pub(crate) is_object: bool,
    /// It is what a field shows, which its program may work out again.
    pub(crate) is_in_field: bool,
    pub(crate) origin: Option<NodeId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Style {
    pub(crate) bold: bool,
    pub(crate) italic: bool,
    pub(crate) struck: bool,
    pub(crate) code: bool,
    pub(crate) hidden: bool,
    pub(crate) shift: Shift,
    pub(crate) link: Option<Rc<str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shift {
    #[default]
    None,
    Up,
    Down,
}

#[derive(Default)]
pub(crate) struct Table {
    pub(crate) rows: Vec<Row>,
}

#[derive(Default)]
pub(crate) struct Row {
    pub(crate) cells: Vec<Cell>,
    pub(crate) origin: Option<NodeId>,
}

pub(crate) enum Cell {
    Own(Vec<Block>),
    /// Part of the cell to its left.
    Left,
    /// Part of the cell above it.
    Above,
}

impl Story {
    pub(crate) fn of(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }

    pub(crate) fn note(number: usize, blocks: Vec<Block>) -> Self {
        Self { label: format!("[^{number}]: "), indent: "    ", ..Self::of(blocks) }
    }

    /// An entry in a list beside the body, such as a `Header`.
    pub(crate) fn aside(name: &str, blocks: Vec<Block>) -> Self {
        Self { label: format!("- {name}: "), indent: "  ", ..Self::of(blocks) }
    }

    pub(crate) fn speaker_notes(blocks: Vec<Block>) -> Self {
        Self { label: "> Speaker notes: ".into(), indent: "> ", ..Self::of(blocks) }
    }

    pub(crate) fn in_part(self, part: &str) -> Self {
        Self { part: part.into(), ..self }
    }
}

impl Paragraph {
    pub(crate) fn of(spans: Vec<Span>) -> Self {
        Self { spans, ..Self::default() }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.spans.iter().all(|it| it.text.trim().is_empty())
    }

    pub(crate) fn plain_text(&self) -> String {
        self.spans.iter().map(|it| &*it.text).collect()
    }
}

impl Span {
    pub(crate) fn text(text: impl Into<String>, style: &Style) -> Self {
        Self { text: text.into(), style: style.clone(), ..Self::default() }
    }

    pub(crate) fn object(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_object: true, ..Self::default() }
    }

    pub(crate) fn image(description: &str) -> Self {
        match description.split_whitespace().collect::<Vec<_>>().join(" ") {
            words if words.is_empty() => Self::object("[Image]"),
            words => Self::object(format!("[Image: {words}]")),
        }
    }

    pub(crate) fn note(number: usize) -> Self {
        Self::object(format!("[^{number}]"))
    }

    pub(crate) fn checkbox(is_ticked: bool) -> Self {
        Self::object(if is_ticked { "[x]" } else { "[ ]" })
    }

    pub(crate) fn equation(tex: &str, is_apart: bool) -> Self {
        let (tex, fence) = (
            tex.split_whitespace().collect::<Vec<_>>().join(" "),
            if is_apart { "$$" } else { "$" },
        );
        Self::object(if tex.is_empty() { tex } else { format!("{fence}{tex}{fence}") })
    }
}

impl Shift {
    pub(crate) fn by(rise: f32) -> Self {
        match rise {
            _ if rise > 0.0 => Self::Up,
            _ if rise < 0.0 => Self::Down,
            _ => Self::None,
        }
    }

    pub(crate) fn named(name: &str) -> Self {
        match name {
            "superscript" | "super" => Self::Up,
            "subscript" | "sub" => Self::Down,
            _ => Self::None,
        }
    }
}

/// A cell of a format that lists only the cells which start in a row.
pub(crate) struct Spanning {
    pub(crate) blocks: Vec<Block>,
    pub(crate) columns: usize,
    pub(crate) rows: usize,
}

impl Table {
    /// More than any word processor allows.
    pub(crate) const MAX_SPAN: usize = 1000;

    pub(crate) fn from_spanning(rows: Vec<Vec<Spanning>>) -> Self {
        // For each column, how many more rows the cell above covers.
        let (mut table, mut covered) = (Self::default(), Vec::<usize>::new());
        for row in rows {
            let (mut cells, mut own) = (Vec::new(), row.into_iter());
            loop {
                if let Some(rows) = covered.get_mut(cells.len()).filter(|it| **it > 0) {
                    *rows -= 1;
                    cells.push(Cell::Above);
                } else if let Some(Spanning { blocks, columns, rows }) = own.next() {
                    let (start, end) =
                        (cells.len(), cells.len() + columns.clamp(1, Self::MAX_SPAN));
                    covered.resize(covered.len().max(end), 0);
                    covered[start..end].fill(rows.saturating_sub(1));
                    cells.push(Cell::Own(blocks));
                    cells.resize_with(end, || Cell::Left);
                } else if covered.iter().skip(cells.len()).any(|it| *it > 0) {
                    cells.push(Cell::Own(Vec::new()));
                } else {
                    break;
                }
            }
            table.rows.push(Row { cells, origin: None });
        }
        table
    }

    /// The content of a table with one cell, which is only a frame.
    pub(crate) fn framed(&self) -> Option<&[Block]> {
        match &self.rows[..] {
            [row] if let [Cell::Own(blocks)] = &row.cells[..] => Some(blocks),
            _ => None,
        }
    }
}
