//! Paragraphs, lists, tables and frames.

use std::collections::HashMap;

use roxmltree::Node;

use super::styles::{LEVELS, OUTLINE, Styles};
use crate::markdown::{self, comment_by, on_one_line};
use crate::model::{Block, Paragraph, Role, Span, Spanning, Story, Style, Table};
use crate::package::{Package, beside};
use crate::pictures;
use crate::symbols::SymbolFont;
use crate::xml::{self, Element};
use crate::{html, math};

/// A run of spaces or of table cells is unrolled no further.
const MAX_REPEATS: usize = 1000;

type Counts = [Option<u32>; LEVELS];

pub(crate) struct Reader<'r, 'p> {
    package: &'r mut Package<'p>,
    pub(crate) styles: Styles,
    pub(super) notes: Vec<Story>,
    pub(crate) comments: Vec<(String, String)>,
    /// Where each list ended, by its id and by the name of its style, for a list that continues it.
    counts: HashMap<String, Counts>,
}

/// A paragraph as it is read.
#[derive(Default)]
struct Line {
    spans: Vec<Span>,
    /// What is anchored in it, and follows it.
    anchored: Vec<Block>,
}

impl<'r, 'p> Reader<'r, 'p> {
    pub(super) fn new(package: &'r mut Package<'p>, styles: Styles) -> Self {
        Self { package, styles, notes: Vec::new(), comments: Vec::new(), counts: HashMap::new() }
    }

    pub(crate) fn blocks(&mut self, parent: Node<'_, '_>) -> Vec<Block> {
        let mut blocks = Vec::new();
        parent.elements().for_each(|node| self.add_block(node, &mut blocks));
        blocks
    }

    fn add_block(&mut self, node: Node<'_, '_>, blocks: &mut Vec<Block>) {
        match node.name() {
            "p" | "h" => self.add_paragraph(node, None, blocks),
            "list" | "numbered-paragraph" => {
                let style = node.get("style-name").unwrap_or("no style");
                let continued = node
                    .get("continue-list")
                    .or(node.is_set("continue-numbering").then_some(style));
                let mut counts =
                    continued.and_then(|it| self.counts.get(it).copied()).unwrap_or_default();
                self.add_list(node, style, 0, &mut counts, blocks);
                self.counts.extend(
                    [node.get("id"), node.get("continue-list"), Some(style)]
                        .into_iter()
                        .flatten()
                        .map(|it| (it.into(), counts)),
                );
            }
            "table" => blocks.push(Block::Table(self.table(node))),
            "frame" => {
                let mut line = Line::default();
                self.add_frame(node, &mut line);
                blocks.push(Block::Paragraph(Paragraph::of(line.spans)));
                blocks.extend(line.anchored);
            }
            "annotation" => self.add_comment(node),
            "notes" | "tracked-changes" | "forms" | "title" | "desc" => {}
            name if name.ends_with("-source") || name.ends_with("-decls") => {}
            _ => blocks.extend(self.blocks(node)),
        }
    }

    /// `item` is its depth in a list, and its number there.
    fn add_paragraph(
        &mut self,
        node: Node<'_, '_>,
        item: Option<(usize, Option<String>)>,
        blocks: &mut Vec<Block>,
    ) {
        let (mut line, mut style) = (Line::default(), Style::default());
        if let Some(cell) = node.parent().filter(|it| it.name() == "table-cell") {
            self.styles.apply(cell, &mut style, &mut None);
        }
        self.add_inline(node, style, None, &mut line);
        let is_like = |name| self.styles.is_like(node, name);
        let mut paragraph = Paragraph {
            keeps_indent: is_like("Preformatted_20_Text"),
            ..Paragraph::of(line.spans)
        };
        let level = node.number::<usize>("outline-level").unwrap_or(1).clamp(1, LEVELS);
        paragraph.role = match &item {
            _ if node.name() == "h" || is_like("Title") => Role::Heading(level as u8),
            _ if node.within("frame").is_some_and(|it| it.get("class") == Some("title")) => {
                Role::Heading(2)
            }
            Some((depth, _)) => Role::Item(*depth as u8),
            None if is_like("Quotations") => Role::Quote,
            None => Role::Plain,
        };
        paragraph.number = match item {
            None if node.name() == "h" && !node.is_set("is-list-header") => {
                self.styles.next_number(
                    OUTLINE,
                    level - 1,
                    self.counts.entry(OUTLINE.into()).or_default(),
                    node.number("start-value"),
                )
            }
            item => item.and_then(|it| it.1),
        };
        blocks.push(Block::Paragraph(paragraph));
        blocks.extend(line.anchored);
    }

    fn add_list(
        &mut self,
        list: Node<'_, '_>,
        style: &str,
        depth: usize,
        counts: &mut Counts,
        blocks: &mut Vec<Block>,
    ) {
        let items: Vec<_> =
            if list.name() == "list" { list.elements().collect() } else { vec![list] };
        for item in items {
            for (index, node) in item
                .elements()
                .filter(|it| !matches!(it.name(), "number" | "soft-page-break"))
                .enumerate()
            {
                match node.name() {
                    "list" => self.add_list(
                        node,
                        node.get("style-name").unwrap_or(style),
                        (depth + 1).min(LEVELS - 1),
                        counts,
                        blocks,
                    ),
                    "p" | "h" if index == 0 && item.name() != "list-header" => {
                        let number = self.styles.next_number(
                            style,
                            depth,
                            counts,
                            item.number("start-value"),
                        );
                        self.add_paragraph(node, Some((depth, number)), blocks);
                    }
                    _ => self.add_block(node, blocks),
                }
            }
        }
    }

    fn table(&mut self, table: Node<'_, '_>) -> Table {
        let count = |node: Node<'_, '_>, name| node.number(name).unwrap_or(1).clamp(1, MAX_REPEATS);
        let mut rows = Vec::new();
        for row in table.all("table-row").filter(|it| it.within("table") == Some(table)) {
            let cells: Vec<_> = row
                .each("table-cell")
                .flat_map(|it| std::iter::repeat_n(it, count(it, "number-columns-repeated")))
                .collect();
            for _ in 0..count(row, "number-rows-repeated").min(if row.all_text().is_empty() {
                1
            } else {
                MAX_REPEATS
            }) {
                let cell = |it| Spanning {
                    blocks: self.blocks(it),
                    columns: count(it, "number-columns-spanned"),
                    rows: count(it, "number-rows-spanned"),
                };
                rows.push(cells.iter().copied().map(cell).collect());
            }
        }
        Table::from_spanning(rows)
    }

    fn add_inline(
        &mut self,
        parent: Node<'_, '_>,
        mut style: Style,
        mut font: Option<SymbolFont>,
        line: &mut Line,
    ) {
        self.styles.apply(parent, &mut style, &mut font);
        for node in parent.children() {
            let mut add = |text: String| line.spans.push(Span::text(text, &style));
            match node.name() {
                "" if node.is_text() => {
                    let text = html::collapsed(node.text().unwrap_or_default());
                    add(font.map(|it| it.signs(&text)).unwrap_or(text));
                }
                "s" => add(" ".repeat(node.number("c").unwrap_or(1).min(MAX_REPEATS))),
                "tab" => add("\t".into()),
                "line-break" => add("\n".into()),
                "ruby-text" => add(format!("({})", node.all_text())),
                "a" => {
                    let link = node.get("href").filter(|it| !it.starts_with('#')).map(Into::into);
                    self.add_inline(node, Style { link, ..style.clone() }, font, line);
                }
                "note" => {
                    let blocks =
                        node.child("note-body").map(|it| self.blocks(it)).unwrap_or_default();
                    self.notes.push(Story::note(self.notes.len() + 1, blocks));
                    line.spans.push(Span::note(self.notes.len()));
                }
                "annotation" => self.add_comment(node),
                "frame" => self.add_frame(node, line),
                "number" => {}
                _ if node.tag_name().namespace().is_some_and(|it| it.contains(":drawing:")) => {
                    line.anchored.extend(self.blocks(node))
                }
                _ => self.add_inline(node, style.clone(), font, line),
            }
        }
    }

    fn add_comment(&mut self, node: Node<'_, '_>) {
        let text = markdown::blocks(&self.blocks(node));
        self.comments.push((comment_by(node.child("creator").and_then(|it| it.text())), text));
    }

    /// A frame holds one thing in several forms, the best first.
    fn add_frame(&mut self, frame: Node<'_, '_>, line: &mut Line) {
        let is_margin =
            matches!(frame.get("class"), Some("page-number" | "date-time" | "footer" | "header"));
        let Some(content) = frame.first_element_child().filter(|_| !is_margin) else { return };
        match content.name() {
            "image" => {
                let description =
                    frame.child("desc").or(frame.child("title")).map(Element::all_text);
                let mut image = Span::image(&description.unwrap_or_default());
                image.text.extend(
                    content.get("href").filter(|_| self.package.marks_pictures).map(pictures::mark),
                );
                line.spans.push(image);
                line.anchored.extend(self.blocks(content));
            }
            "object" => {
                let text = self.package.text(&beside(
                    "",
                    &format!("{}/content.xml", content.get("href").unwrap_or_default()),
                ));
                match html::tree::parse(&text).tags().find(|it| it.name == "math") {
                    Some(math) => line.spans.push(math::mathml::equation(math)),
                    None => line.anchored.push(Block::Markdown(
                        xml::with_root(&text, chart).unwrap_or("[Embedded object]".into()),
                    )),
                }
            }
            _ => self.add_block(content, &mut line.anchored),
        }
    }
}

/// Each chart is a document of its own, with a copy of its data.
fn chart(root: Node<'_, '_>) -> Option<String> {
    let cells = |row: Node<'_, '_>| {
        row.all("table-cell").map(|cell| cell.each("p").map(Element::all_text).collect()).collect()
    };
    let rows: Vec<_> = root.find("chart")?.all("table-row").map(cells).collect();
    let title = root.find("title").map(|it| format!(": {}", on_one_line(&it.all_text())));
    Some(format!("[Chart{}]\n\n{}", title.unwrap_or_default(), markdown::table(&rows)))
}
