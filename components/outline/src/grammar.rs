//! Parts, from the host's parser.

use std::iter::Peekable;
use std::ops::Range;

use holdall_sdk::Result;
use holdall_sdk::host::syntax::{self, Item, Span};

use crate::Language;
use crate::part::{Part, Parts, tidy};

/// A function directly in one of these is a method.
const TYPES: &[&str] = &[
    "class",
    "struct",
    "enum",
    "impl",
    "trait",
    "interface",
    "protocol",
    "extension",
    "object",
    "companion",
    "singleton",
];
/// One of these around a whole file adds nothing to its outline.
const SHELLS: &[&str] = &["item", "document", "block"];

pub(crate) fn parts(language: &Language, text: &str) -> Result<Parts> {
    let outline = syntax::outline_of(&language.name, text)?;
    let mut parts = nest(&mut outline.items.into_iter().peekable(), 0, text, false);
    while let [only] = &mut parts[..]
        && SHELLS.contains(&&*only.kind)
        && !only.members.is_empty()
    {
        parts = std::mem::take(&mut only.members);
    }
    let ranges = |spans: Vec<Span>| spans.into_iter().map(range).collect();
    Ok(Parts { parts, comments: ranges(outline.comments), attributes: ranges(outline.attributes) })
}

fn nest(
    items: &mut Peekable<impl Iterator<Item = Item>>,
    depth: u8,
    text: &str,
    is_in_type: bool,
) -> Vec<Part> {
    let (mut parts, text_at) = (Vec::new(), |span| text.get(range(span)).unwrap_or_default());
    while let Some(item) = items.next_if(|item| item.depth >= depth) {
        let members = nest(items, depth + 1, text, TYPES.contains(&&*item.kind));
        let mut part = Part::new(item.kind, text_at(item.name), range(item.span));
        if is_in_type && part.kind == "function" {
            part.kind = "method".into();
        }
        if let owner @ [_, ..] = text_at(item.owner).as_bytes() {
            part.name = format!("{}.{}", String::from_utf8_lossy(owner), part.name);
        }
        parts.push(Part { members, detail: tidy(text_at(item.detail)), ..part });
    }
    parts
}

pub(crate) fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}
