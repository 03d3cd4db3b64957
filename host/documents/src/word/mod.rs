//! docx.

mod blocks;
pub(crate) mod fields;
pub(crate) mod lists;
mod runs;
mod styles;

use std::collections::HashMap;

use holdall_base::Result;
use holdall_text::lines::first_chars;
use roxmltree::Node;

use self::blocks::Reader;
use self::lists::Lists;
pub(crate) use self::styles::Styles;
use crate::markdown::{self, TextDocument, comment_by};
use crate::model::{Section, Story};
use crate::package::Package;
use crate::xml::{self, Element};

/// How much of the text that a comment is about is quoted.
const QUOTE_CHARS: usize = 80;
/// How deep a document may hold other documents.
const MAX_NESTING: usize = 3;

pub(crate) fn read(package: &mut Package<'_>) -> Result<Vec<Section>> {
    read_within(package, 0)
}

fn read_within(package: &mut Package<'_>, nesting: usize) -> Result<Vec<Section>> {
    let main = package.main_part();
    let (text, related) = (package.needed_text(&main)?, package.relations(&main));
    let document = xml::parse(&text)?;
    let styles = xml::with_root(&package.text(related.first("styles")), Styles::read);
    let lists = xml::with_root(&package.text(related.first("numbering")), Lists::read);
    let inner = |bytes: &[u8]| match nesting {
        MAX_NESTING => None,
        _ => Some(markdown::sections(
            &read_within(&mut Package::open_document(bytes).ok()?, nesting + 1).ok()?,
        )),
    };
    let mut reader = Reader::new(package, &styles, lists, &inner);

    reader.enter(&main);
    let body =
        document.root_element().child("body").map(|it| reader.blocks(it)).unwrap_or_default();
    let mut whole =
        TextDocument { body: Story::of(body).in_part(&main), ..TextDocument::default() };

    let mut notes = Vec::new();
    for kind in ["footnote", "endnote"] {
        let part = related.first(&format!("{kind}s"));
        reader.with_part(part, |reader, root| {
            for note in root.each(kind) {
                if let Some(number) = reader.number_of_note(kind, note) {
                    notes.push((number, Story::note(number, reader.blocks(note)).in_part(part)));
                }
            }
        })?;
    }
    notes.sort_by_key(|it| it.0);
    whole.notes = notes.into_iter().map(|it| it.1).collect();

    reader.with_part(related.first("comments"), |reader, root| {
        let quotes = quotes(document.root());
        for comment in root.each("comment") {
            let quote = comment.get("id").and_then(|id| quotes.get(id)).filter(|it| !it.is_empty());
            let about = quote
                .map(|it| format!(" on \"{}\"", first_chars(it, QUOTE_CHARS)))
                .unwrap_or_default();
            whole.comments.push((
                comment_by(comment.get("author")) + &about,
                markdown::blocks(&reader.blocks(comment)),
            ));
        }
    })?;
    for (kind, label) in [("header", "Header"), ("footer", "Footer")] {
        for part in related.of_kind(kind) {
            reader.with_part(part, |reader, root| {
                whole.margins.push(Story::aside(label, reader.blocks(root)).in_part(part))
            })?;
        }
    }
    Ok(whole.sections())
}

/// The start of what each comment covers, by its id.
fn quotes<'a>(body: Node<'a, '_>) -> HashMap<&'a str, String> {
    let (mut quotes, mut open) = (HashMap::<_, String>::new(), Vec::new());
    for node in body.descendants() {
        match node.name() {
            "commentRangeStart" => open.extend(node.get("id")),
            "commentRangeEnd" => open.retain(|id| Some(*id) != node.get("id")),
            "t" => open.retain(|id| {
                let quote = quotes.entry(*id).or_default();
                *quote += node.text().unwrap_or_default();
                quote.len() < 4 * QUOTE_CHARS
            }),
            _ => {}
        }
    }
    quotes
}
