//! Markdown: sections by heading, and the blocks in them.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use crate::part::{Part, Parts, first_words};

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
    .union(Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS);

pub(crate) fn parts(text: &str) -> Parts {
    // The open sections with their levels, inside the file itself.
    let mut open = vec![(0, Part::new("file", "", 0..text.len()))];
    for (level, block) in blocks(text) {
        if let Some(level) = level {
            close(&mut open, level, block.bytes.start);
            let mut section = Part::new("section", &block.name, block.bytes.clone());
            section.members.push(Part::new("frame", "", block.bytes));
            open.push((level, section));
        } else if let Some((_, section)) = open.last_mut() {
            section.members.push(block);
        }
    }
    close(&mut open, 1, text.len());
    Parts {
        parts: open.pop().map(|(_, file)| file.members).unwrap_or_default(),
        ..Parts::default()
    }
}

fn close(open: &mut Vec<(usize, Part)>, level: usize, end: usize) {
    while let Some((_, mut section)) = open.pop_if(|(it, _)| *it >= level) {
        section.bytes.end = end;
        if let Some((_, parent)) = open.last_mut() {
            parent.members.push(section);
        }
    }
}

/// The outermost blocks, with the level of each that is a heading.
fn blocks(text: &str) -> Vec<(Option<usize>, Part)> {
    let (mut blocks, mut depth) = (Vec::<(Option<usize>, Part)>::new(), 0);
    for (event, bytes) in Parser::new_ext(text, OPTIONS).into_offset_iter() {
        match (&event, blocks.last_mut()) {
            (Event::Start(tag), _) if depth == 0 => {
                let words = || first_words(&text[bytes.clone()]);
                let (kind, name) = match tag {
                    Tag::Heading { .. } => ("heading", String::new()),
                    Tag::CodeBlock(CodeBlockKind::Fenced(info)) => ("listing", first_words(info)),
                    Tag::CodeBlock(_) => ("listing", String::new()),
                    Tag::MetadataBlock(_) => ("front-matter", String::new()),
                    Tag::HtmlBlock => ("html", String::new()),
                    Tag::List(_) => ("list", words()),
                    Tag::Table(_) => ("table", words()),
                    Tag::BlockQuote(_) => ("quote", words()),
                    _ => ("paragraph", words()),
                };
                let level =
                    if let Tag::Heading { level, .. } = tag { Some(*level as usize) } else { None };
                blocks.push((level, Part::new(kind, &name, bytes)));
            }
            (Event::Rule, _) if depth == 0 => blocks.push((None, Part::new("rule", "", bytes))),
            (Event::Text(words) | Event::Code(words), Some((Some(_), heading))) => {
                heading.name += words
            }
            _ => {}
        }
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    blocks
}
