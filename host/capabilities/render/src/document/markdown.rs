//! Writing anydoc's model.

use std::collections::HashMap;
use std::fmt::Write;

use anydoc::model::{
    Block, CellSlot, Document, ImageSource, Inline, LinkTarget, List, Style, Table, checkbox_text,
};

/// Numbers its notes in the order of their definitions.
#[derive(Default)]
pub(super) struct Writer<'a> {
    notes: HashMap<&'a str, usize>,
}

pub(super) fn document(document: &Document) -> String {
    let writer = Writer {
        notes: document.notes.iter().zip(1..).map(|(note, number)| (&*note.id, number)).collect(),
    };
    let mut text = writer.blocks(&document.blocks);
    for (note, number) in document.notes.iter().zip(1..) {
        let _ = write!(
            text,
            "{}\n\n",
            indented(&format!("[^{number}]: "), "    ", &writer.blocks(&note.blocks))
        );
    }
    text
}

impl Writer<'_> {
    /// Each ends with a blank line.
    pub(super) fn blocks(&self, blocks: &[Block]) -> String {
        let texts = blocks.iter().map(|block| self.block(block));
        texts
            .filter(|text| !text.trim().is_empty())
            .map(|text| format!("{}\n\n", text.trim_end()))
            .collect()
    }

    fn block(&self, block: &Block) -> String {
        match block {
            Block::Heading { level, content, .. } => {
                match on_one_line(&self.inlines(content, false)) {
                    title if title.is_empty() => title,
                    title => format!("{} {title}", "#".repeat(usize::from(*level).clamp(1, 6))),
                }
            }
            Block::Paragraph(content) => paragraph(&self.inlines(content, true)),
            Block::List(list) => self.list(list),
            Block::Table(table) => self.table(table),
            Block::BlockQuote(blocks) => indented("> ", "> ", &self.blocks(blocks)),
            Block::CodeBlock { lang, text } => fenced(lang.as_deref().unwrap_or_default(), text),
            Block::Rule => "---".into(),
            Block::Math(formula) => format!("$$\n{}\n$$", formula.trim()),
        }
    }

    fn list(&self, list: &List) -> String {
        let mut text = String::new();
        for (item, number) in list.items.iter().zip(list.start..) {
            let counted = || if list.ordered() { list.marker.label(number) } else { "-".into() };
            let marker = format!("{} ", item.marker_label.clone().unwrap_or_else(counted));
            let body: Vec<_> = item
                .blocks
                .iter()
                .map(|block| self.block(block))
                .filter(|it| !it.is_empty())
                .collect();
            let _ = writeln!(
                text,
                "{}",
                indented(&marker, &" ".repeat(marker.chars().count()), &body.join("\n"))
            );
        }
        text.trim_end().into()
    }

    fn table(&self, table: &Table) -> String {
        if let [row] = &table.grid[..]
            && let [CellSlot::Origin(only)] = &row[..]
        {
            return self.blocks(&only.blocks);
        }
        let row = |(index, row): (usize, &Vec<CellSlot>)| {
            let cell = |slot: &CellSlot| match slot {
                CellSlot::Origin(cell) => self.cell(&cell.blocks),
                CellSlot::Covered { origin_row, .. } => {
                    if *origin_row == index { "←" } else { "↑" }.into()
                }
            };
            row.iter().map(cell).collect()
        };
        self::table(&table.grid.iter().enumerate().map(row).collect::<Vec<_>>())
    }

    /// A table inside it gets a line for each row.
    fn cell(&self, blocks: &[Block]) -> String {
        let row = |row: &Vec<CellSlot>| {
            let cells = row.iter().filter_map(|slot| {
                if let CellSlot::Origin(cell) = slot {
                    Some(on_one_line(&self.cell(&cell.blocks)))
                } else {
                    None
                }
            });
            cells.collect::<Vec<_>>().join("; ")
        };
        let block = |block: &Block| match block {
            Block::Table(inner) => inner.grid.iter().map(row).collect::<Vec<_>>().join("\n"),
            Block::Heading { content, .. } | Block::Paragraph(content) => {
                self.inlines(content, true)
            }
            Block::Math(formula) => format!("${}$", on_one_line(formula)),
            other => self.block(other),
        };
        blocks.iter().map(block).collect::<Vec<_>>().join("\n")
    }

    fn inlines(&self, inlines: &[Inline], is_styled: bool) -> String {
        let mut text = String::new();
        let same_style = |a: &Inline, b: &Inline| matches!((a, b), (Inline::Text { style: a, .. }, Inline::Text { style: b, .. }) if a == b);
        let visible: Vec<_> =
            inlines.iter().filter(|it| !matches!(it, Inline::Anchor(_))).collect();
        for run in visible.chunk_by(|a, b| same_style(a, b)) {
            let _ = match run[0] {
                Inline::Text { style, .. } => {
                    let words: String = run
                        .iter()
                        .filter_map(|it| {
                            if let Inline::Text { text, .. } = it { Some(&**text) } else { None }
                        })
                        .collect();
                    text.write_str(&styled(
                        &words,
                        Style { bold: style.bold && is_styled, ..*style },
                    ))
                }
                Inline::Link { content, target } => {
                    match (self.inlines(content, is_styled), target) {
                        (label, LinkTarget::External(url) | LinkTarget::Relative(url))
                            if !url.is_empty() && label != *url =>
                        {
                            write!(
                                text,
                                "[{label}]({})",
                                url.replace(' ', "%20").replace(')', "%29")
                            )
                        }
                        (label, _) => text.write_str(&label),
                    }
                }
                Inline::Image { alt, source: ImageSource::External(url) }
                    if !url.starts_with("data:") =>
                {
                    write!(text, "![{}]({url})", on_one_line(alt))
                }
                Inline::Image { alt, .. } if alt.trim().is_empty() => text.write_str("[Image]"),
                Inline::Image { alt, .. } => write!(text, "[Image: {}]", on_one_line(alt)),
                Inline::NoteRef(id) => {
                    self.notes.get(&**id).map_or(Ok(()), |number| write!(text, "[^{number}]"))
                }
                Inline::LineBreak => text.write_str("\n"),
                Inline::Math(formula) => write!(text, "${}$", on_one_line(formula)),
                Inline::Checkbox(is_checked) => write!(text, "{} ", checkbox_text(*is_checked)),
                Inline::Anchor(_) => Ok(()),
            };
        }
        text
    }
}

fn styled(text: &str, style: Style) -> String {
    let marks = [(style.strike, "~~"), (style.bold, "**"), (style.italic, "*"), (style.code, "`")];
    let opening: String = marks.iter().filter(|it| it.0).map(|it| it.1).collect();
    let (core, closing) = (text.trim(), opening.chars().rev().collect::<String>());
    if core.is_empty() {
        text.into()
    } else {
        text.replacen(core, &format!("{opening}{core}{closing}"), 1)
    }
}

/// Its lines cannot pass for a heading, a table or a marker.
pub(super) fn paragraph(text: &str) -> String {
    let line = |line: &str| {
        let is_misleading = ["# ", "##", "|", "<!--", "```"].iter().any(|it| line.starts_with(it));
        format!("{}{line}", if is_misleading { "\\" } else { "" })
    };
    text.split(['\n', '\r', '\u{b}'])
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The first row is the header.
pub(super) fn table(rows: &[Vec<String>]) -> String {
    let (mut text, width) = (String::new(), rows.iter().map(Vec::len).max().unwrap_or(0));
    for (index, row) in rows.iter().enumerate().filter(|_| width > 0) {
        for column in 0..width {
            let _ = write!(text, "| {} ", row.get(column).map(|it| cell(it)).unwrap_or_default());
        }
        text += "|\n";
        if index == 0 {
            let _ = writeln!(text, "{}|", "|---".repeat(width));
        }
    }
    text
}

pub(super) fn cell(text: &str) -> String {
    let lines = text.split(['\n', '\r', '\u{b}']).map(str::trim).filter(|it| !it.is_empty());
    lines.collect::<Vec<_>>().join("<br>").replace("\\|", "\\\\|").replace('|', "\\|")
}

pub(super) fn fenced(language: &str, code: &str) -> String {
    let longest = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{}\n{}\n{fence}", on_one_line(language), code.trim_end_matches(['\n', '\r']))
}

pub(super) fn on_one_line(text: &str) -> String {
    text.split(|it: char| it.is_whitespace() || it.is_control())
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

pub(super) fn indented(first: &str, rest: &str, text: &str) -> String {
    let lines = text.trim_end().lines().enumerate();
    lines
        .map(|(index, line)| {
            format!("{}{line}", if index == 0 { first } else { rest }).trim_end().to_owned()
        })
        .collect::<Vec<_>>()
        .join("\n")
}
