//! Paragraphs, lists and tables as lines.

use std::ops::Range;

use super::inline::Inline;
use super::text::{is_misleading, row};
use crate::model::{Block, Cell, Paragraph, Role, Table};

/// The lines of one paragraph or one row.
pub(crate) struct Unit<'a> {
    pub(crate) text: String,
    pub(crate) content: Content<'a>,
    /// No blank line comes before it.
    pub(crate) follows_closely: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    Paragraph(&'a Paragraph),
    /// A table, and the index of the row.
    Row(&'a Table, usize),
    Markdown,
}

/// A cell's text, before it is escaped.
#[derive(Default)]
pub(crate) struct CellText<'a> {
    pub(crate) text: String,
    /// Its paragraphs, each with where it is in `text`.
    pub(crate) paragraphs: Vec<(Range<usize>, &'a Paragraph)>,
}

/// It ends with a blank line, unless it is empty.
pub(crate) fn blocks(blocks: &[Block]) -> String {
    let mut text = String::new();
    for unit in units(blocks) {
        if unit.follows_closely {
            text.pop();
        }
        text.extend([&unit.text, "\n\n"]);
    }
    text
}

/// What is blank has none.
pub(crate) fn units(blocks: &[Block]) -> Vec<Unit<'_>> {
    let mut units = Vec::new();
    add_units(blocks, &mut units);
    units
}

fn add_units<'a>(blocks: &'a [Block], units: &mut Vec<Unit<'a>>) {
    // The items that the next one may be inside: each one's depth, and where its text starts.
    let mut parents = Vec::<(u8, usize)>::new();
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) if paragraph.is_blank() => continue,
            Block::Paragraph(paragraph @ Paragraph { role: Role::Item(depth), .. }) => {
                let follows_closely = !parents.is_empty();
                parents.retain(|it| it.0 < *depth);
                let prefix = " ".repeat(parents.last().map_or(0, |it| it.1)) + &prefix(paragraph);
                parents.push((*depth, prefix.chars().count()));
                units.push(Unit { follows_closely, ..paragraph_unit(paragraph, &prefix) });
                continue;
            }
            Block::Paragraph(paragraph) => {
                units.push(paragraph_unit(paragraph, &prefix(paragraph)))
            }
            Block::Table(table) if let Some(blocks) = table.framed() => add_units(blocks, units),
            Block::Table(table) => add_rows(table, units),
            Block::Markdown(text) if text.trim().is_empty() => continue,
            Block::Markdown(text) => {
                units.push(Unit {
                    text: text.trim_end().into(),
                    content: Content::Markdown,
                    follows_closely: false,
                });
            }
        }
        parents.clear();
    }
}

fn prefix(paragraph: &Paragraph) -> String {
    let number = paragraph.number.as_ref().map(|it| format!("{it} "));
    match paragraph.role {
        Role::Plain => String::new(),
        Role::Heading(level) => {
            format!("{} {}", "#".repeat(level.clamp(1, 6).into()), number.unwrap_or_default())
        }
        Role::Item(_) => number.unwrap_or_else(|| "- ".into()),
        Role::Quote => "> ".into(),
    }
}

fn paragraph_unit<'a>(paragraph: &'a Paragraph, prefix: &str) -> Unit<'a> {
    let mut text = String::from(prefix);
    for (index, line) in Inline::of(paragraph).text.split('\n').enumerate() {
        match paragraph.role {
            _ if index == 0 => {}
            Role::Heading(_) => text += "<br>",
            Role::Quote => text += "\n> ",
            _ => text.extend(["\n", &" ".repeat(prefix.chars().count())]),
        }
        text.extend([if prefix.is_empty() && is_misleading(line) { "\\" } else { "" }, line]);
    }
    Unit { text, content: Content::Paragraph(paragraph), follows_closely: false }
}

fn add_rows<'a>(table: &'a Table, units: &mut Vec<Unit<'a>>) {
    let width = table.rows.iter().map(|it| it.cells.len()).max().unwrap_or(0);
    for (index, own) in table.rows.iter().enumerate().filter(|_| width > 0) {
        let cells: Vec<_> = own.cells.iter().map(|it| CellText::of(it).text).collect();
        units.push(Unit {
            text: row(&cells, width, index == 0),
            content: Content::Row(table, index),
            follows_closely: index > 0,
        });
    }
}

impl<'a> CellText<'a> {
    pub(crate) fn of(cell: &'a Cell) -> Self {
        let mut own = Self::default();
        match cell {
            Cell::Own(blocks) => own.add(blocks, "\n", "\n"),
            Cell::Left => own.text += "←",
            Cell::Above => own.text += "↑",
        }
        own
    }

    /// `first` comes before the first block, and `between` before each other. A table gets a line for each row.
    fn add(&mut self, blocks: &'a [Block], first: &str, between: &str) {
        let start = self.text.len();
        for block in blocks {
            let separator = match self.text.len() {
                0 => "",
                length if length == start => first,
                _ => between,
            };
            match block {
                Block::Paragraph(paragraph) if paragraph.is_blank() => {}
                Block::Paragraph(paragraph) => {
                    self.text += separator;
                    let start = self.text.len();
                    match paragraph.role {
                        Role::Item(_) => self.text += &prefix(paragraph),
                        _ => self.text.extend(paragraph.number.iter().flat_map(|it| [it, " "])),
                    }
                    self.text += &Inline::of(paragraph).text;
                    self.paragraphs.push((start..self.text.len(), paragraph));
                }
                Block::Table(table) => {
                    for row in &table.rows {
                        let start = self.text.len();
                        for cell in &row.cells {
                            if let Cell::Own(blocks) = cell {
                                self.add(
                                    blocks,
                                    if self.text.len() == start { "\n" } else { "; " },
                                    " ",
                                );
                            }
                        }
                    }
                }
                Block::Markdown(text) => self.text.extend([separator, text.trim()]),
            }
        }
    }
}
