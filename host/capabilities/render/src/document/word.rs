//! docx.

use std::collections::HashMap;

use anydoc::Format;
use holdall_base::Result;
use holdall_text::lines::first_chars;
use roxmltree::Node;

use super::package::{Package, attribute, named, text_in, with_xml};
use super::{asides, comment_by, markdown, office_xml, parse};

/// How much of the text that a comment is about is quoted.
const QUOTE_CHARS: usize = 80;

pub(super) fn convert(package: &mut Package<'_>) -> Result<String> {
    let changed = office_xml::rewritten(package);
    let body = markdown::document(&parse(&package.lightened(&changed)?, Format::Docx)?);
    let main = package.main_part();
    let mut margins = Vec::new();
    for (kind, label) in [("header", "Header"), ("footer", "Footer")] {
        for part in package.related(&main, kind) {
            margins.push((label.into(), with_xml(&package.text(&part), text_in)));
        }
    }
    let mut comments = Vec::new();
    for part in package.related(&main, "comments") {
        let quotes = with_xml(&package.text(&main), quotes);
        let comment = |node| {
            let quote =
                attribute(node, "id").and_then(|id| quotes.get(id)).filter(|it| !it.is_empty());
            let about = quote
                .map(|it| format!(" on \"{}\"", first_chars(it, QUOTE_CHARS)))
                .unwrap_or_default();
            (comment_by(attribute(node, "author")) + &about, text_in(node))
        };
        let text = package.text(&part);
        if let Ok(document) = super::package::xml(&text) {
            comments.extend(named(document.root(), "comment").map(comment));
        }
    }
    Ok(body + &asides("Comments", comments) + &asides("Headers and footers", margins))
}

/// The start of what each comment covers, by its id.
fn quotes(body: Node<'_, '_>) -> HashMap<String, String> {
    let (mut quotes, mut open) = (HashMap::<String, String>::new(), Vec::new());
    for node in body.descendants() {
        match node.tag_name().name() {
            "commentRangeStart" => open.extend(attribute(node, "id")),
            "commentRangeEnd" => open.retain(|id| Some(*id) != attribute(node, "id")),
            "t" => open.retain(|id| {
                let quote = quotes.entry((*id).into()).or_default();
                *quote += node.text().unwrap_or_default();
                quote.len() < 4 * QUOTE_CHARS
            }),
            _ => {}
        }
    }
    quotes
}
