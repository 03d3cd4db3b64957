//! Reading XML. Names are compared without their namespaces, of which each format has several.

use std::str::FromStr;

use holdall_base::Result;
use roxmltree::{Document, Node, ParsingOptions};

use crate::errors::{MAX_DEPTH, damaged, too_deep, too_large};

const MAX_BYTES: usize = 128 << 20;

pub(crate) fn parse(text: &str) -> Result<Document<'_>> {
    if text.len() > MAX_BYTES {
        return Err(too_large(format!("one part of it may have {} MiB", MAX_BYTES >> 20)));
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(damaged)?;
    // The ends of the elements that are open. Readers recurse, so they need a bound.
    let mut open = Vec::new();
    for node in document.descendants().filter(Node::has_children) {
        while open.pop_if(|end| *end <= node.range().start).is_some() {}
        open.push(node.range().end);
        if open.len() > MAX_DEPTH {
            return Err(too_deep());
        }
    }
    Ok(document)
}

/// For a part that the document can do without.
pub(crate) fn with_root<T: Default>(text: &str, read: impl FnOnce(Node<'_, '_>) -> T) -> T {
    parse(text).map(|document| read(document.root_element())).unwrap_or_default()
}

pub(crate) trait Element<'a, 'i: 'a>: Copy {
    fn node(self) -> Node<'a, 'i>;

    /// Empty for text.
    fn name(self) -> &'i str {
        self.node().tag_name().name()
    }

    fn elements(self) -> impl Iterator<Item = Node<'a, 'i>> {
        self.node().children().filter(Node::is_element)
    }

    fn each(self, name: &str) -> impl Iterator<Item = Node<'a, 'i>> {
        self.node().children().filter(move |it| it.name() == name)
    }

    fn child(self, name: &str) -> Option<Node<'a, 'i>> {
        self.each(name).next()
    }

    /// The child of a child, and so on.
    fn at(self, names: &[&str]) -> Option<Node<'a, 'i>> {
        names.iter().try_fold(self.node(), |node, name| node.child(name))
    }

    /// At any depth, itself included.
    fn all(self, name: &str) -> impl Iterator<Item = Node<'a, 'i>> {
        self.node().descendants().filter(move |it| it.name() == name)
    }

    fn find(self, name: &str) -> Option<Node<'a, 'i>> {
        self.all(name).next()
    }

    /// The nearest that holds it, itself included.
    fn within(self, name: &str) -> Option<Node<'a, 'i>> {
        self.node().ancestors().find(|it| it.name() == name)
    }

    fn get(self, attribute: &str) -> Option<&'a str> {
        self.node().attributes().find(|it| it.name() == attribute).map(|it| it.value())
    }

    fn number<T: FromStr>(self, attribute: &str) -> Option<T> {
        self.get(attribute)?.trim().parse().ok()
    }

    fn is_set(self, attribute: &str) -> bool {
        matches!(self.get(attribute), Some("1" | "true"))
    }

    /// The `id` that names a relationship, where an element may have one of its own too.
    fn relation(self) -> Option<&'a str> {
        let mut ids = self.node().attributes().filter(|it| it.name() == "id");
        ids.find(|it| it.namespace().is_some_and(|it| it.ends_with("relationships")))
            .map(|it| it.value())
    }

    /// The `val` of a child, which is how Office gives most properties.
    fn value_of(self, child: &str) -> Option<&'a str> {
        self.child(child)?.get("val")
    }

    /// Whether a child such as `<b/>` turns its property on. None if there is no such child.
    fn switch(self, child: &str) -> Option<bool> {
        Some(!matches!(self.child(child)?.get("val"), Some("0" | "false" | "off")))
    }

    /// Of an `AlternateContent`, the form that is shown.
    fn chosen(self) -> Option<Node<'a, 'i>> {
        self.child("Choice").filter(Node::has_children).or_else(|| self.child("Fallback"))
    }

    /// All the text inside it, with nothing between.
    fn all_text(self) -> String {
        self.node().descendants().filter(Node::is_text).filter_map(|it| it.text()).collect()
    }

    /// The text of the `t` elements inside it, with a line for each paragraph.
    fn office_text(self) -> String {
        let pieces = self.node().descendants().map(|it| match it.name() {
            "t" => it.text().unwrap_or_default(),
            "p" | "br" => "\n",
            _ => "",
        });
        pieces.collect::<String>().trim().into()
    }
}

impl<'a, 'i: 'a> Element<'a, 'i> for Node<'a, 'i> {
    fn node(self) -> Self {
        self
    }
}
