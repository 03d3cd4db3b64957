//! What is on a slide.

use roxmltree::Node;

use super::bullets::{Bullet, Inherited, LEVELS, kind_of, label, levels, placeholder_of};
use crate::model::{Block, Cell, Paragraph, Role, Row, Shift, Span, Story, Style, Table};
use crate::package::{Package, Relations};
use crate::symbols::{SymbolFont, is_private};
use crate::xml::Element;
use crate::{chart, math, pictures};

/// A slide is itself a part of the whole.
const TITLE: Role = Role::Heading(2);

pub(super) struct Reader<'r, 'p> {
    package: &'r mut Package<'p>,
    relations: &'r Relations,
    inherited: &'r Inherited,
    body: Vec<Block>,
    footers: Vec<Story>,
}

impl<'r, 'p> Reader<'r, 'p> {
    pub(super) fn new(
        package: &'r mut Package<'p>,
        relations: &'r Relations,
        inherited: &'r Inherited,
    ) -> Self {
        Self { package, relations, inherited, body: Vec::new(), footers: Vec::new() }
    }

    /// Gives the body and the footers.
    pub(super) fn read(mut self, root: Node<'_, '_>) -> (Vec<Block>, Vec<Story>) {
        root.at(&["cSld", "spTree"]).into_iter().for_each(|it| self.add_group(it));
        (self.body, self.footers)
    }

    fn add_group(&mut self, group: Node<'_, '_>) {
        for shape in group.elements() {
            match shape.name() {
                "sp" | "cxnSp" => self.add_text(shape),
                "grpSp" => self.add_group(shape),
                "AlternateContent" => shape.chosen().into_iter().for_each(|it| self.add_group(it)),
                "pic" => {
                    let description = shape.find("cNvPr").and_then(|it| it.get("descr"));
                    self.body.push(Block::Markdown(
                        Span::image(description.unwrap_or_default()).text
                            + &pictures::mark_of(shape, self.relations),
                    ));
                }
                "graphicFrame" if let Some(data) = shape.find("graphicData") => {
                    let block = match data.child("tbl") {
                        Some(table) => Some(Block::Table(self.table(table))),
                        None => chart::graphic(data, self.relations, self.package),
                    };
                    self.body
                        .push(block.unwrap_or_else(|| Block::Markdown("[Embedded object]".into())));
                }
                _ => {}
            }
        }
    }

    fn add_text(&mut self, shape: Node<'_, '_>) {
        let placeholder = placeholder_of(shape);
        let blocks = self.paragraphs(shape, placeholder);
        match placeholder.map(kind_of) {
            Some("sldNum" | "sldImg") => {}
            Some("ftr") => self.footers.push(Story::aside("Footer", blocks)),
            Some("hdr") => self.footers.push(Story::aside("Header", blocks)),
            Some("dt") => self.footers.push(Story::aside("Date", blocks)),
            _ => self.body.extend(blocks),
        }
    }

    fn table(&self, table: Node<'_, '_>) -> Table {
        let cell = |cell: Node<'_, '_>| match () {
            () if cell.is_set("vMerge") => Cell::Above,
            () if cell.is_set("hMerge") => Cell::Left,
            () => Cell::Own(self.paragraphs(cell, None)),
        };
        Table {
            rows: table
                .each("tr")
                .map(|row| Row {
                    cells: row.each("tc").map(cell).collect(),
                    origin: Some(row.id()),
                })
                .collect(),
        }
    }

    fn paragraphs(&self, owner: Node<'_, '_>, placeholder: Option<Node<'_, '_>>) -> Vec<Block> {
        let Some(body) = owner.child("txBody") else { return Vec::new() };
        let (own_levels, mut blocks) = (levels(body.child("lstStyle")), Vec::new());
        // The bullet that each level last had, and how many items have had it in a row.
        let mut counts: [Option<(Bullet, u32)>; LEVELS] = Default::default();
        for node in body.each("p") {
            let spans = node
                .elements()
                .filter_map(|it| Some(Span { origin: Some(it.id()), ..self.span(it)? }))
                .collect();
            let mut paragraph = Paragraph { origin: Some(node.id()), ..Paragraph::of(spans) };
            let level =
                node.child("pPr").and_then(|it| it.number("lvl")).unwrap_or(0).min(LEVELS - 1);
            let inherited = || {
                own_levels[level]
                    .as_ref()
                    .or_else(|| self.inherited.bullet(placeholder?, level))
                    .cloned()
            };
            let bullet =
                node.child("pPr").and_then(Bullet::of).or_else(inherited).unwrap_or(Bullet::None);
            let before = counts[level].as_ref().filter(|it| it.0 == bullet).map_or(0, |it| it.1);
            paragraph.role = match bullet {
                _ if placeholder.map(kind_of) == Some("title") => TITLE,
                Bullet::None => Role::Plain,
                _ => Role::Item(level as u8),
            };
            if let Bullet::Number(scheme, first) = &bullet {
                paragraph.number = Some(label(scheme, first.saturating_add(before)));
            }
            if !paragraph.is_blank() {
                counts[level..].fill(None);
                counts[level] = Some((bullet, before + 1));
            }
            blocks.push(Block::Paragraph(paragraph));
        }
        blocks
    }

    fn span(&self, item: Node<'_, '_>) -> Option<Span> {
        let style = item.child("rPr").map(|it| self.style(it)).unwrap_or_default();
        let text = item.child("t").and_then(|it| it.text());
        match item.name() {
            "br" => Some(Span::text("\n", &style)),
            "fld" => Some(Span { is_object: true, ..Span::text(text?, &style) }),
            "r" => {
                let font = |name| SymbolFont::named(item.at(&["rPr", name])?.get("typeface")?);
                let sign = |it| {
                    font(if is_private(it) { "sym" } else { "latin" })
                        .or(font("latin"))
                        .map_or(it, |font| font.sign(it))
                };
                let has_symbols = font("sym").or(font("latin")).is_some();
                let shown: String =
                    if has_symbols { text?.chars().map(sign).collect() } else { text?.into() };
                Some(Span { is_object: Some(&*shown) != text, ..Span::text(shown, &style) })
            }
            _ => item.find("oMathPara").or(item.find("oMath")).map(math::office::equation),
        }
    }

    fn style(&self, set: Node<'_, '_>) -> Style {
        let rise = set.get("baseline").and_then(|it| it.trim_end_matches('%').parse().ok());
        let link = set.child("hlinkClick").filter(|it| it.get("action").is_none());
        Style {
            bold: set.is_set("b"),
            italic: set.is_set("i"),
            struck: set.get("strike").is_some_and(|it| it != "noStrike"),
            shift: rise.map(Shift::by).unwrap_or_default(),
            link: link.and_then(|it| self.relations.target(it.relation())).map(Into::into),
            ..Style::default()
        }
    }
}
