//! Markdown's outermost blocks.

use std::fmt::Write;
use std::ops::Range;

use holdall_outline::Lines;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{Block, Reference, Role, add_words};
use crate::targets::is_local;

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_WIKILINKS)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);

/// The events of each block, with its bytes.
pub(crate) fn parse(text: &str) -> Vec<(Range<usize>, Vec<Event<'_>>)> {
    // The parser would also take text between two rules for front matter, anywhere.
    let options = if text.starts_with("---") {
        OPTIONS
    } else {
        OPTIONS - Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
    };
    let (mut blocks, mut depth) = (Vec::<(_, Vec<_>)>::new(), 0);
    for (event, bytes) in Parser::new_ext(text, options).into_offset_iter() {
        blocks.extend((depth == 0).then(|| (bytes, Vec::new())));
        depth += nesting(&event);
        blocks.last_mut().into_iter().for_each(|it| it.1.push(event.clone()));
    }
    blocks
}

pub(super) fn blocks(lines: &Lines<'_>) -> Vec<Block> {
    let block = |(bytes, events): (Range<usize>, Vec<Event<'_>>)| {
        let kind = match events.first() {
            Some(Event::Start(Tag::Heading { .. })) => "heading",
            Some(Event::Start(Tag::CodeBlock(_))) => "code",
            Some(Event::Start(Tag::MetadataBlock(_))) => "front-matter",
            Some(Event::Start(Tag::HtmlBlock)) => "html",
            Some(Event::Start(Tag::List(_))) => "list",
            Some(Event::Start(Tag::Table(_))) => "table",
            Some(Event::Start(Tag::BlockQuote(_))) => "quote",
            Some(Event::Start(Tag::FootnoteDefinition(_))) => "footnote",
            Some(Event::Rule) => "rule",
            _ => "paragraph",
        };
        let end = bytes.start + lines.text[bytes.clone()].trim_end().len();
        let range = lines.core(lines.around(bytes.start..end));
        let mut block = Block::new(kind, lines, range, Some(&meaning(&events)));
        block.references =
            if kind == "front-matter" { sources(&block.text) } else { references(&events) };
        block
    };
    parse(lines.text).into_iter().map(block).collect()
}

/// The rows or the outermost items of one block.
pub(super) fn parts(text: &str) -> Vec<(&str, String)> {
    let (mut parts, mut depth) = (Vec::<(_, Vec<_>)>::new(), 0);
    for (event, bytes) in Parser::new_ext(text, OPTIONS).into_offset_iter() {
        let step = nesting(&event);
        parts.extend((depth == 1 && step == 1).then(|| (text[bytes].trim_end(), Vec::new())));
        parts
            .last_mut()
            .filter(|_| depth + step > 1)
            .into_iter()
            .for_each(|it| it.1.push(event.clone()));
        depth += step;
    }
    parts.into_iter().map(|(text, events)| (text, meaning(&events))).collect()
}

fn nesting(event: &Event<'_>) -> i32 {
    i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)))
}

/// What the events say, without how they were laid out. Records hold its hash, so it must never change.
fn meaning(events: &[Event<'_>]) -> String {
    let (mut text, mut is_exact) = (String::new(), false);
    for event in events {
        let _ = match event {
            Event::Text(words) if is_exact => write!(text, "{}", words.replace('\r', "")),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => {
                add_words(&mut text, words);
                continue;
            }
            Event::SoftBreak => {
                add_words(&mut text, " ");
                continue;
            }
            Event::Code(code) => write!(text, "\0`{code}\0"),
            Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_)) => {
                is_exact = true;
                let language = match event {
                    Event::Start(Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Fenced(it))) => it,
                    _ => "",
                };
                write!(text, "\0code {language}\0")
            }
            Event::End(TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => {
                is_exact = false;
                continue;
            }
            Event::Start(Tag::Link { dest_url, title, .. }) => {
                write!(text, "\0link {dest_url} {title}\0")
            }
            Event::Start(Tag::Image { dest_url, title, .. }) => {
                write!(text, "\0image {dest_url} {title}\0")
            }
            Event::Start(Tag::Heading { level, .. }) => write!(text, "\0h{}", *level as u8),
            Event::Start(Tag::List(first)) => {
                write!(text, "\0list {}", first.map_or(0, |it| it + 1))
            }
            Event::Start(Tag::FootnoteDefinition(name)) | Event::FootnoteReference(name) => {
                write!(text, "\0^{name}\0")
            }
            Event::TaskListMarker(is_done) => write!(text, "\0[{is_done}]"),
            Event::Start(Tag::Emphasis) => write!(text, "\0*"),
            Event::Start(Tag::Strong) => write!(text, "\0**"),
            Event::Start(Tag::Strikethrough) => write!(text, "\0~"),
            Event::Start(Tag::BlockQuote(_)) => write!(text, "\0>"),
            // Blank lines between a list's items make paragraphs of them, and say nothing.
            Event::Start(Tag::Paragraph) if text.ends_with('\0') => Ok(()),
            Event::End(TagEnd::Paragraph) => Ok(()),
            _ => write!(text, "\0"),
        };
    }
    text
}

fn references(events: &[Event<'_>]) -> Vec<Reference> {
    let mut all = Vec::new();
    for event in events {
        let (role, kind, url) = match event {
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                (Role::Link, link_type, dest_url)
            }
            Event::Start(Tag::Image { link_type, dest_url, .. }) => {
                (Role::Embed, link_type, dest_url)
            }
            _ => continue,
        };
        let new = Reference {
            role,
            url: url.to_string(),
            is_wiki: matches!(kind, LinkType::WikiLink { .. }),
        };
        all.extend((is_local(url) && *kind != LinkType::Email).then_some(new));
    }
    all
}

/// `sources` may be one path, a list in brackets or a list of items, which may be `path: …`.
fn sources(front_matter: &str) -> Vec<Reference> {
    let mut lines = front_matter.lines().skip_while(|line| !line.starts_with("sources:"));
    let inline = lines.next().unwrap_or_default().trim_start_matches("sources:").trim();
    let inline = inline.trim_start_matches('[').trim_end_matches(']').split(',');
    let below = lines.take_while(|line| {
        line.is_empty() || line.starts_with([' ', '\t', '#']) || line.starts_with("- ")
    });
    let below = below.filter_map(|line| line.trim().strip_prefix("- "));
    let paths = inline.chain(below).map(|item| {
        let item = item.split(" #").next().unwrap_or_default().trim();
        item.trim_start_matches("path:").trim().trim_matches(['"', '\''])
    });
    let reference = |url: &str| Reference { role: Role::Upstream, url: url.into(), is_wiki: false };
    paths.filter(|it| is_local(it)).map(reference).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn versions(text: &str) -> Vec<String> {
        blocks(&Lines::new(text)).into_iter().map(|it| it.version).collect()
    }

    #[test]
    fn layout_does_not_count() {
        for (one, other) in [
            ("a *b* c d", "a _b_\nc   d"),
            ("> - one two\n> - three", "> * one\n>   two\n>\n> * three"),
            ("|a|b|\n|-|-|\n|1|2|", "| a   | b |\n| --- | - |\n| 1   | 2 |"),
            ("Title\n=====\n\n```\nx\n```", "# Title\r\n\r\n```\r\nx\r\n```\r\n"),
            ("東京の天気", "東京の\n天気"),
        ] {
            assert_eq!(versions(one), versions(other), "{other}");
        }
    }

    #[test]
    fn what_is_said_does() {
        for (one, other) in [
            ("```\nif a:\n  b\n```", "```\nif a:\n    b\n```"),
            ("a `b  c`", "a `b c`"),
            ("[a][r]\n\n[r]: one", "[a][r]\n\n[r]: two"),
            ("- [ ] a", "- [x] a"),
            ("|a b|c|\n|-|-|", "|a|b c|\n|-|-|"),
            ("not able", "notable"),
        ] {
            assert_ne!(versions(one), versions(other), "{other}");
        }
    }
}
