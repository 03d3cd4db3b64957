//! What is inside a paragraph.

use std::collections::HashMap;
use std::rc::Rc;

use roxmltree::Node;

use super::fields::{Fields, link_in};
use super::styles::{RunProperties, Styles};
use crate::markdown::on_one_line;
use crate::model::{Span, Style};
use crate::package::Relations;
use crate::symbols::{SymbolFont, is_private};
use crate::xml::Element;
use crate::{math, pictures};

pub(super) struct Runs<'r, 'a, 'i> {
    styles: &'r Styles,
    /// What the paragraph's style says of its runs.
    inherited: RunProperties,
    relations: &'r Relations,
    fields: &'r mut Fields,
    notes: &'r mut HashMap<(String, String), usize>,
    spans: Vec<Span>,
    /// The `txbxContent` of text boxes, and the `graphicData` of charts.
    anchored: Vec<Node<'a, 'i>>,
}

impl<'r, 'a, 'i> Runs<'r, 'a, 'i> {
    pub(super) fn new(
        styles: &'r Styles,
        inherited: RunProperties,
        relations: &'r Relations,
        fields: &'r mut Fields,
        notes: &'r mut HashMap<(String, String), usize>,
    ) -> Self {
        Self {
            styles,
            inherited,
            relations,
            fields,
            notes,
            spans: Vec::new(),
            anchored: Vec::new(),
        }
    }

    pub(super) fn read(mut self, paragraph: Node<'a, 'i>) -> (Vec<Span>, Vec<Node<'a, 'i>>) {
        self.add_all(paragraph, None);
        self.fields.end_paragraph();
        (self.spans, self.anchored)
    }

    fn add_all(&mut self, parent: Node<'a, 'i>, link: Option<&Rc<str>>) {
        for node in parent.elements() {
            match node.name() {
                "r" => {
                    let properties = self.styles.of_run(node, self.inherited);
                    node.elements().for_each(|item| self.add_item(item, properties, link));
                }
                "hyperlink" => {
                    let anchor = node.get("anchor").map(|it| format!("#{it}")).unwrap_or_default();
                    let url = self
                        .relations
                        .target(node.relation())
                        .map(|it| format!("{it}{anchor}").into());
                    self.add_all(node, url.as_ref().or(link));
                }
                "fldSimple" => {
                    let start = self.spans.len();
                    self.add_all(node, node.get("instr").and_then(link_in).as_ref().or(link));
                    self.spans[start..].iter_mut().for_each(|it| it.is_in_field = true);
                }
                "oMath" | "oMathPara" => self
                    .spans
                    .push(Span { origin: Some(node.id()), ..math::office::equation(node) }),
                "AlternateContent" => {
                    node.chosen().into_iter().for_each(|it| self.add_all(it, link))
                }
                "pPr" | "sdtPr" | "sdtEndPr" | "del" | "moveFrom" => {}
                _ => self.add_all(node, link),
            }
        }
    }

    fn add_item(&mut self, item: Node<'a, 'i>, properties: RunProperties, link: Option<&Rc<str>>) {
        let link = link.cloned().or_else(|| self.fields.link());
        let style = Style { link, ..properties.style() };
        // Text that is not stored as it is shown.
        let standing_for = |text: String| Span { is_object: true, ..Span::text(text, &style) };
        let span = match item.name() {
            "fldChar" => self.fields.step(item),
            "instrText" => return self.fields.add_instruction(item.text().unwrap_or_default()),
            _ if !self.fields.shows_text() => None,
            "t" => {
                item.text().map(|text| match properties.symbol_font().map(|it| it.signs(text)) {
                    Some(signs) if signs != text => standing_for(signs),
                    // Word shows a line's end inside text as a space.
                    _ => Span::text(text.replace('\n', " "), &style),
                })
            }
            "tab" | "ptab" => Some(Span::text("\t", &style)),
            "br" | "cr" => Some(Span::text("\n", &style)),
            "noBreakHyphen" => Some(Span::text("-", &style)),
            "sym" => Some(standing_for(symbol(item).unwrap_or(char::REPLACEMENT_CHARACTER).into())),
            "ruby" => {
                let [base, reading] = ["rubyBase", "rt"]
                    .map(|it| item.child(it).map(Element::office_text).unwrap_or_default());
                Some(standing_for(format!("{base}({reading})")))
            }
            name @ ("footnoteReference" | "endnoteReference") => {
                let key = (
                    name.trim_end_matches("Reference").into(),
                    item.get("id").unwrap_or_default().into(),
                );
                let next = self.notes.len() + 1;
                Some(Span::note(*self.notes.entry(key).or_insert(next)))
            }
            "drawing" | "pict" | "object" | "AlternateContent" => {
                let mut shown = Vec::new();
                self.add_drawn(item, &mut shown);
                Some(Span::object(shown.join(" "))).filter(|_| !shown.is_empty())
            }
            _ => None,
        };
        let is_in_field = self.fields.is_open();
        self.spans.extend(span.map(|it| Span { is_in_field, origin: Some(item.id()), ..it }));
    }

    /// `shown` gets what stands in the line for it.
    fn add_drawn(&mut self, node: Node<'a, 'i>, shown: &mut Vec<String>) {
        match node.name() {
            "txbxContent" => self.anchored.push(node),
            "graphicData" if node.child("chart").or(node.child("relIds")).is_some() => {
                self.anchored.push(node)
            }
            "AlternateContent" => {
                node.chosen().into_iter().for_each(|it| self.add_drawn(it, shown))
            }
            "pic" | "imagedata" => {
                let frame = node.within("drawing").and_then(|it| it.find("docPr"));
                let described = [node.find("cNvPr"), frame, node.parent()].into_iter().flatten();
                let mut descriptions = described.filter_map(|it| it.get("descr").or(it.get("alt")));
                shown.push(
                    Span::image(descriptions.find(|it| !it.is_empty()).unwrap_or_default()).text
                        + &pictures::mark_of(node, self.relations),
                );
            }
            "textpath" => shown.extend(node.get("string").map(on_one_line)),
            "t" => shown.extend(node.text().map(on_one_line)),
            _ => node.elements().for_each(|it| self.add_drawn(it, shown)),
        }
    }
}

fn symbol(item: Node<'_, '_>) -> Option<char> {
    let stored = char::from_u32(u32::from_str_radix(item.get("char")?, 16).ok()?)?;
    match item.get("font").and_then(SymbolFont::named) {
        Some(font) => Some(font.sign(stored)),
        None if is_private(stored) => char::from_u32(
            u32::from(stored).checked_sub(0xF000).filter(|it| (0x20..0x100).contains(it))?,
        ),
        None => Some(stored),
    }
}
