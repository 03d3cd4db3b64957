//! Paragraphs and tables.

use std::collections::HashMap;

use holdall_base::Result;
use roxmltree::Node;

use super::fields::Fields;
use super::lists::Lists;
use super::runs::Runs;
use super::styles::{Styles, style_of};
use crate::markdown::{self, remark};
use crate::model::{Block, Cell, Paragraph, Role, Row, Table};
use crate::package::{Package, Relations};
use crate::xml::{self, Element};
use crate::{chart, html, mail, rtf};

/// Gives the Markdown of a docx file that is inside this one.
type ReadInner<'r> = &'r dyn Fn(&[u8]) -> Option<String>;

pub(super) struct Reader<'r, 'p> {
    package: &'r mut Package<'p>,
    styles: &'r Styles,
    lists: Lists,
    read_inner: ReadInner<'r>,
    /// Those of the part that is being read.
    relations: Relations,
    fields: Fields,
    /// The number of each note that the text refers to, by its kind and id.
    notes: HashMap<(String, String), usize>,
}

impl<'r, 'p> Reader<'r, 'p> {
    pub(super) fn new(
        package: &'r mut Package<'p>,
        styles: &'r Styles,
        lists: Lists,
        read_inner: ReadInner<'r>,
    ) -> Self {
        Self {
            package,
            styles,
            lists,
            read_inner,
            relations: Relations::default(),
            fields: Fields::default(),
            notes: HashMap::new(),
        }
    }

    pub(super) fn enter(&mut self, part: &str) {
        (self.relations, self.fields) = (self.package.relations(part), Fields::default());
    }

    /// Does nothing if there is no such part.
    pub(super) fn with_part(
        &mut self,
        part: &str,
        read: impl FnOnce(&mut Self, Node<'_, '_>),
    ) -> Result<()> {
        if self.package.has(part) {
            let text = self.package.needed_text(part)?;
            self.enter(part);
            read(self, xml::parse(&text)?.root_element());
        }
        Ok(())
    }

    pub(super) fn number_of_note(&self, kind: &str, note: Node<'_, '_>) -> Option<usize> {
        self.notes.get(&(kind.into(), note.get("id")?.into())).copied()
    }

    pub(super) fn blocks(&mut self, parent: Node<'_, '_>) -> Vec<Block> {
        let mut blocks = Vec::new();
        for node in unwrapped(parent) {
            match node.name() {
                "p" => self.add_paragraph(node, &mut blocks),
                "tbl" => blocks.push(Block::Table(self.table(node))),
                "altChunk" => blocks.push(
                    self.inserted_file(node)
                        .unwrap_or_else(|| remark("A file that is inserted here cannot be read.")),
                ),
                _ => {}
            }
        }
        blocks
    }

    /// The text boxes and charts that are anchored in it follow it.
    fn add_paragraph(&mut self, node: Node<'_, '_>, blocks: &mut Vec<Block>) {
        let (properties, run_properties) = self.styles.of_paragraph(node);
        let runs = Runs::new(
            self.styles,
            run_properties,
            &self.relations,
            &mut self.fields,
            &mut self.notes,
        );
        let (spans, anchored) = runs.read(node);
        let mut paragraph = Paragraph {
            spans,
            keeps_indent: properties.is_code,
            origin: Some(node.id()),
            ..Paragraph::default()
        };
        if paragraph.is_blank() && node.at(&["pPr", "rPr"]).is_some_and(is_deleted) {
            return;
        }
        let item = properties
            .list
            .and_then(|it| self.lists.next(it, properties.list_level, style_of(node)));
        paragraph.role = match (properties.outline_level, &item) {
            (Some(level @ 0..9), _) => Role::Heading(level + 1),
            (_, Some(item)) => Role::Item(item.level),
            _ if properties.is_quote => Role::Quote,
            _ => Role::Plain,
        };
        paragraph.number = item.and_then(|it| it.number);
        // A number that stands alone, as in a table's first column, is all that its paragraph shows.
        let lone_number = paragraph.number.clone().filter(|_| paragraph.is_blank());
        blocks.push(Block::Paragraph(paragraph));
        blocks.extend(lone_number.map(Block::Markdown));
        for object in anchored {
            match object.name() {
                "txbxContent" => blocks.extend(self.blocks(object)),
                _ => blocks.extend(chart::graphic(object, &self.relations, self.package)),
            }
        }
    }

    fn table(&mut self, node: Node<'_, '_>) -> Table {
        let rows = unwrapped(node)
            .into_iter()
            .filter(|it| it.name() == "tr" && !it.child("trPr").is_some_and(is_deleted));
        Table {
            rows: rows.map(|row| Row { cells: self.cells(row), origin: Some(row.id()) }).collect(),
        }
    }

    fn cells(&mut self, row: Node<'_, '_>) -> Vec<Cell> {
        let count = |node: Option<Node<'_, '_>>| {
            node?.number::<usize>("val").map(|it| it.min(Table::MAX_SPAN))
        };
        let mut cells = Vec::new();
        cells.resize_with(count(row.at(&["trPr", "gridBefore"])).unwrap_or(0), || {
            Cell::Own(Vec::new())
        });
        for cell in unwrapped(row).into_iter().filter(|it| it.name() == "tc") {
            let continues = |merge| {
                cell.at(&["tcPr", merge]).is_some_and(|it| it.get("val") != Some("restart"))
            };
            let (end, is_below) = (
                cells.len() + count(cell.at(&["tcPr", "gridSpan"])).unwrap_or(1).max(1),
                continues("vMerge"),
            );
            cells.push(match () {
                () if is_below => Cell::Above,
                () if continues("hMerge") => Cell::Left,
                () => Cell::Own(self.blocks(cell)),
            });
            cells.resize_with(end, || if is_below { Cell::Above } else { Cell::Left });
        }
        cells
    }

    /// A file of another format, which Word takes in when it opens the document.
    fn inserted_file(&mut self, node: Node<'_, '_>) -> Option<Block> {
        let name = self.relations.target(node.relation())?.to_lowercase();
        let bytes = self.package.read(&name).ok()?;
        Some(Block::Markdown(match name.rsplit('.').next()? {
            _ if bytes.starts_with(b"PK") => (self.read_inner)(&bytes)?,
            _ if bytes.starts_with(br"{\rtf") => {
                markdown::sections(&rtf::read(&bytes).ok()?.sections())
            }
            "mht" | "mhtml" => mail::eml(&bytes).ok()?.body,
            "txt" => markdown::paragraph(holdall_text::Document::decode(bytes, None).ok()?.text()),
            _ => html::convert(holdall_text::Document::decode(bytes, None).ok()?.text()),
        }))
    }
}

fn is_deleted(properties: Node<'_, '_>) -> bool {
    properties.child("del").or(properties.child("moveFrom")).is_some()
}

/// Its children, with those of content controls and other wrappers in their places.
fn unwrapped<'a, 'i>(parent: Node<'a, 'i>) -> Vec<Node<'a, 'i>> {
    let mut nodes = Vec::new();
    for node in parent.elements() {
        match node.name() {
            "sdt" | "sdtContent" | "customXml" | "ins" | "moveTo" => nodes.extend(unwrapped(node)),
            "AlternateContent" => nodes.extend(node.chosen().into_iter().flat_map(unwrapped)),
            _ => nodes.push(node),
        }
    }
    nodes
}
