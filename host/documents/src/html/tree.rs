//! HTML or XHTML as a tree.
//!
//! A browser's parser would not do for both: it takes `<title/>` to open an element that never ends.

use html5gum::{State, Token, Tokenizer};

use crate::errors::MAX_DEPTH;

const VOID: [&str; 11] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"];

#[derive(Default)]
pub(crate) struct Tag {
    /// In lower case, and without its prefix.
    pub(crate) name: String,
    attributes: Vec<(String, String)>,
    pub(crate) children: Vec<Child>,
}

pub(crate) enum Child {
    Tag(Tag),
    Text(String),
}

impl Tag {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|it| it.0 == name).map(|it| &*it.1)
    }

    pub(crate) fn tags(&self) -> impl Iterator<Item = &Self> {
        self.children
            .iter()
            .filter_map(|it| if let Child::Tag(tag) = it { Some(tag) } else { None })
    }

    pub(crate) fn text(&self) -> String {
        let text = |child: &Child| match child {
            Child::Tag(tag) if tag.name == "br" => "\n".into(),
            Child::Tag(tag) => tag.text(),
            Child::Text(text) => text.clone(),
        };
        self.children.iter().map(text).collect()
    }
}

/// Gives a root with no name.
pub(crate) fn parse(html: &str) -> Tag {
    let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let local = |name: &[u8]| string(name.rsplit(|it| *it == b':').next().unwrap_or(name));
    let (mut open, mut tokens) = (vec![Tag::default()], Tokenizer::new(html));
    while let Some(Ok(token)) = tokens.next() {
        match token {
            Token::StartTag(start) => {
                let name = local(&start.name);
                if let Some(index) = ended_by(&name, &open) {
                    close_to(&mut open, index);
                }
                // Tags that are never closed, such as `<font>`, pile up. Past the limit they are left flat.
                let is_empty =
                    start.self_closing || VOID.contains(&&*name) || open.len() == MAX_DEPTH;
                if !is_empty && matches!(&*name, "script" | "style") {
                    tokens.set_state(State::ScriptData);
                }
                let attributes = start
                    .attributes
                    .iter()
                    .map(|(name, value)| (string(name), string(value)))
                    .collect();
                open.push(Tag { name, attributes, children: Vec::new() });
                if is_empty {
                    let index = open.len() - 1;
                    close_to(&mut open, index);
                }
            }
            Token::EndTag(end) => {
                let name = local(&end.name);
                let limit = if matches!(&*name, "table" | "tr" | "tbody" | "thead") {
                    "table"
                } else {
                    "td"
                };
                let index = open.iter().rposition(|it| it.name == name || it.name == limit);
                if let Some(index) = index.filter(|it| open[*it].name == name) {
                    close_to(&mut open, index);
                }
            }
            Token::String(text) => open
                .last_mut()
                .into_iter()
                .for_each(|it| it.children.push(Child::Text(string(&text)))),
            _ => {}
        }
    }
    close_to(&mut open, 1);
    open.pop().unwrap_or_default()
}

/// The index of the open tag that a new one ends, as `<li>` ends the item before it.
fn ended_by(name: &str, open: &[Tag]) -> Option<usize> {
    let (ended, limits): (&[&str], &[&str]) = match name {
        "li" => (&["li"], &["ul", "ol", "td"]),
        "dt" | "dd" => (&["dt", "dd"], &["dl", "td"]),
        "td" | "th" => (&["td", "th"], &["table"]),
        "tr" => (&["tr"], &["table"]),
        "tbody" | "tfoot" => (&["thead", "tbody"], &["table"]),
        "body" => (&["head"], &[]),
        "p" => (&["p"], &["td", "th", "li", "div"]),
        _ => return None,
    };
    let index =
        open.iter().rposition(|it| ended.contains(&&*it.name) || limits.contains(&&*it.name))?;
    ended.contains(&&*open[index].name).then_some(index)
}

/// Closes the tag with this index, and those inside it.
fn close_to(open: &mut Vec<Tag>, index: usize) {
    while open.len() > index.max(1) {
        let closed = open.pop();
        open.last_mut()
            .into_iter()
            .zip(closed)
            .for_each(|(parent, tag)| parent.children.push(Child::Tag(tag)));
    }
}
