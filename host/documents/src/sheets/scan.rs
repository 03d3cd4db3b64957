//! Going through the XML of a sheet or of its strings, which may be too large to hold as a tree.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use holdall_base::Result;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::position::{Area, Position, position_of, row_named};
use crate::errors::damaged;
use crate::model::{Shift, Span, Style};

/// An element's start, from which its end can be asked for.
pub(crate) struct Tag<'a> {
    start: BytesStart<'a>,
    /// Where the start is in the text.
    pub(crate) range: Range<usize>,
    pub(crate) is_empty: bool,
}

pub(crate) struct Scanner<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    /// The length of the byte order mark, which the reader is not given.
    skipped: usize,
}

pub(crate) struct Cell<'a> {
    pub(crate) position: Position,
    pub(crate) tag: Tag<'a>,
    pub(crate) end: usize,
    pub(crate) look: usize,
    pub(crate) kind: Cow<'a, str>,
    /// What is inside `v`, or the XML inside `is`.
    pub(crate) value: Option<&'a str>,
    pub(crate) formula: Option<Formula>,
}

pub(crate) struct Formula {
    pub(crate) text: String,
    /// Where its element is.
    pub(crate) range: Range<usize>,
    /// The group whose text it shares, and whether it is the one that holds that text.
    pub(crate) shared: Option<(u32, bool)>,
    /// The cells that it fills, if it is an array's.
    pub(crate) fills: Option<Area>,
}

pub(crate) enum Item<'a> {
    Row(u32, Tag<'a>),
    Cell(Cell<'a>),
    Other(Tag<'a>),
}

/// Some text with one font.
pub(crate) struct Run<'a> {
    /// The XML of its `rPr`. Empty if it has the cell's font.
    pub(crate) properties: &'a str,
    pub(crate) span: Span,
}

impl Tag<'_> {
    pub(crate) fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    /// With its colon.
    pub(crate) fn prefix(&self) -> &str {
        self.start.name().into_inner().strip_suffix(self.name()).unwrap_or_default()
    }

    pub(crate) fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut attributes = self.start.attributes();
        attributes
            .with_checks(false)
            .flatten()
            .find(|it| it.key.local_name().into_inner() == name)
            .map(|it| it.value)
    }

    pub(crate) fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    pub(crate) fn is_set(&self, name: &str) -> bool {
        matches!(self.get(name).as_deref(), Some("1" | "true"))
    }

    /// Its attributes as XML, but for some.
    pub(crate) fn attributes_but(&self, left_out: &[&str]) -> String {
        let attributes =
            self.start.attributes().flatten().filter(|it| !left_out.contains(&it.key.into_inner()));
        attributes
            .map(|it| format!(" {}=\"{}\"", it.key.into_inner(), it.value.replace('"', "&quot;")))
            .collect()
    }
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let rest = text.trim_start_matches('\u{FEFF}');
        Self { text, reader: Reader::from_str(rest), skipped: text.len() - rest.len() }
    }

    fn position(&self) -> usize {
        self.skipped + self.reader.buffer_position() as usize
    }

    /// The next start. None at the end of the text, or of an element with the name `within`.
    pub(crate) fn next_tag(&mut self, within: &str) -> Result<Option<Tag<'a>>> {
        loop {
            let from = self.position();
            let (start, is_empty) = match self.reader.read_event().map_err(damaged)? {
                Event::Start(start) => (start, false),
                Event::Empty(start) => (start, true),
                Event::End(end) if end.local_name().into_inner() == within => return Ok(None),
                Event::Eof => return Ok(None),
                _ => continue,
            };
            return Ok(Some(Tag { start, range: from..self.position(), is_empty }));
        }
    }

    /// Goes past the end of the element that has just started, and gives the XML inside it.
    pub(crate) fn inner(&mut self, tag: &Tag<'_>) -> Result<&'a str> {
        if tag.is_empty {
            return Ok("");
        }
        let span = self.reader.read_to_end(tag.start.name()).map_err(damaged)?;
        Ok(&self.text[self.skipped + span.start as usize..self.skipped + span.end as usize])
    }

    fn cell(
        &mut self,
        tag: Tag<'a>,
        position: Position,
        shared: &mut HashMap<u32, (Position, String)>,
    ) -> Result<Cell<'a>> {
        let (mut value, mut formula) = (None, None);
        let kind = match tag.get("t").as_deref() {
            None | Some("n") => "n".into(),
            Some("s") => "s".into(),
            Some(other) => other.to_owned().into(),
        };
        while let Some(child) = if tag.is_empty { None } else { self.next_tag("c")? } {
            let inner = self.inner(&child)?;
            match child.name() {
                "v" | "is" if kind == "str" || !inner.is_empty() => value = Some(inner),
                "f" => {
                    let (mut text, group) = (
                        plain(inner),
                        child.number("si").filter(|_| child.get("t").as_deref() == Some("shared")),
                    );
                    match group {
                        Some(group) if !text.is_empty() => {
                            _ = shared.insert(group, (position, text.clone()))
                        }
                        Some(group) if let Some((origin, first)) = shared.get(&group) => {
                            text = calamine::expand_shared_formula(first, *origin, position)
                                .unwrap_or_default();
                        }
                        _ => {}
                    }
                    let fills = child
                        .get("ref")
                        .filter(|_| group.is_none())
                        .and_then(|it| Area::parse(&it));
                    let shared = group.map(|it| (it, !inner.is_empty()));
                    formula = Some(Formula {
                        text,
                        range: child.range.start..self.position(),
                        shared,
                        fills,
                    });
                }
                _ => {}
            }
        }
        Ok(Cell {
            position,
            end: self.position(),
            look: tag.number("s").unwrap_or(0),
            kind,
            value,
            formula,
            tag,
        })
    }
}

/// Visits a sheet's elements in order.
pub(crate) fn sheet<'a>(
    text: &'a str,
    mut visit: impl FnMut(Item<'a>) -> Result<()>,
) -> Result<()> {
    let (mut scanner, mut shared) = (Scanner::new(text), HashMap::new());
    // Those of a row and a cell that do not give their own.
    let (mut next_row, mut next) = (0, (0, 0));
    while let Some(tag) = scanner.next_tag("")? {
        visit(match tag.name() {
            "row" => {
                let row = tag.get("r").and_then(|it| row_named(&it)).unwrap_or(next_row);
                (next_row, next) = (row + 1, (row, 0));
                Item::Row(row, tag)
            }
            "c" => {
                let position = tag.get("r").and_then(|it| position_of(&it)).unwrap_or(next);
                next.1 = position.1 + 1;
                Item::Cell(scanner.cell(tag, position, &mut shared)?)
            }
            "extLst" | "drawing" | "controls" | "oleObjects" | "AlternateContent" => {
                scanner.inner(&tag)?;
                continue;
            }
            _ => Item::Other(tag),
        })?;
    }
    Ok(())
}

/// The runs in the XML of a string. `style` is that of the cell's font.
pub(crate) fn runs<'a>(string: &'a str, style: &Style) -> Result<Vec<Run<'a>>> {
    let (mut scanner, mut runs, mut properties) = (Scanner::new(string), Vec::new(), "");
    while let Some(tag) = scanner.next_tag("")? {
        match tag.name() {
            "r" => properties = "",
            "t" => {
                let (text, mut own) = (
                    plain(scanner.inner(&tag)?),
                    if properties.is_empty() { style.clone() } else { Style::default() },
                );
                let mut font = Scanner::new(properties);
                while let Some(property) = font.next_tag("")? {
                    match (property.name(), &*property.get("val").unwrap_or_default()) {
                        ("strike", value) => own.struck = !matches!(value, "0" | "false"),
                        ("vertAlign", value) => own.shift = Shift::named(value),
                        _ => {}
                    }
                }
                runs.push(Run { properties, span: Span::text(text, &own) });
            }
            name => {
                scanner.inner(&tag)?;
                properties = if name == "rPr" {
                    &string[tag.range.start..scanner.position()]
                } else {
                    properties
                };
            }
        }
    }
    Ok(runs)
}

/// The text of an element. Excel writes what XML cannot hold as `_x000D_`.
pub(crate) fn plain(xml: &str) -> String {
    let text = match xml.trim().strip_prefix("<![CDATA[").and_then(|it| it.strip_suffix("]]>")) {
        Some(text) => text.into(),
        None => unescape(xml).unwrap_or(xml.into()),
    };
    let (mut own, mut rest) = (String::new(), &*text);
    while let Some(at) = rest.find("_x") {
        let code = rest
            .get(at + 2..at + 7)
            .and_then(|it| char::from_u32(u32::from_str_radix(it.strip_suffix('_')?, 16).ok()?));
        own += &rest[..at + if code.is_some() { 0 } else { 2 }];
        own.extend(code);
        rest = &rest[at + if code.is_some() { 7 } else { 2 }..];
    }
    own + rest
}
