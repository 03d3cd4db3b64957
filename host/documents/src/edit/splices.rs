//! Changing parts of a text, and leaving every other byte as it is.

use std::collections::BTreeMap;
use std::ops::Range;

use roxmltree::Node;

use crate::xml::Element;

pub(super) struct Splices<'t> {
    source: &'t str,
    /// The new text, by the start and the end of what it replaces.
    changes: BTreeMap<(usize, usize), String>,
}

impl<'t> Splices<'t> {
    pub(super) fn new(source: &'t str) -> Self {
        Self { source, changes: BTreeMap::new() }
    }

    /// Earlier changes inside the range are dropped. To keep them, build the text from [`Splices::slice`].
    pub(super) fn replace(&mut self, range: Range<usize>, text: String) {
        let inner: Vec<_> = self.inside(&range).map(|it| *it.0).collect();
        inner.iter().for_each(|it| _ = self.changes.remove(it));
        self.changes.insert((range.start, range.end), text);
    }

    /// It follows what has been inserted there before.
    pub(super) fn insert(&mut self, at: usize, text: &str) {
        *self.changes.entry((at, at)).or_default() += text;
    }

    pub(super) fn insert_beside(&mut self, node: Node<'_, '_>, is_before: bool, text: &str) {
        self.insert(if is_before { node.range().start } else { node.range().end }, text);
    }

    /// Makes it the element's last child.
    pub(super) fn append(&mut self, parent: Node<'_, '_>, text: &str) {
        match parent.last_child() {
            Some(last) if last.is_element() => self.insert(last.range().end, text),
            Some(_) => self.insert(parent.range().end - close_tag(parent).len(), text),
            None => {
                self.replace(parent.range(), [&open_tag(parent), text, &close_tag(parent)].concat())
            }
        }
    }

    /// Makes sure that a prefix which we write is declared.
    pub(super) fn declare(&mut self, root: Node<'_, '_>, prefix: &str, namespace: &str) {
        if root.lookup_namespace_uri(Some(prefix)).is_none() {
            self.insert(
                root.range().start + 1 + tag_name(root).len(),
                &format!(r#" xmlns:{prefix}="{namespace}""#),
            );
        }
    }

    /// A part of the text, with the changes inside it.
    pub(super) fn slice(&self, range: Range<usize>) -> String {
        let (mut text, mut copied) = (String::new(), range.start);
        for ((start, end), new) in self.inside(&range) {
            text.extend([&self.source[copied..*start.max(&copied)], new]);
            copied = copied.max(*end);
        }
        text + &self.source[copied..range.end]
    }

    pub(super) fn finish(self) -> String {
        self.slice(0..self.source.len())
    }

    /// What is inserted at either end is beside the range.
    fn inside(
        &self,
        range: &Range<usize>,
    ) -> impl Iterator<Item = (&(usize, usize), &String)> + use<'_> {
        let Range { start, end } = *range;
        self.changes
            .range((start, start + 1)..)
            .take_while(move |it| it.0.0 < end)
            .filter(move |it| it.0.1 <= end)
    }
}

pub(super) fn source_of<'i>(node: Node<'_, 'i>) -> &'i str {
    &node.document().input_text()[node.range()]
}

/// With its prefix.
pub(super) fn tag_name<'i>(node: Node<'_, 'i>) -> &'i str {
    source_of(node)[1..]
        .split(|it: char| it.is_whitespace() || matches!(it, '>' | '/'))
        .next()
        .unwrap_or_default()
}

/// One that needs its close, even if the element is empty.
pub(super) fn open_tag(node: Node<'_, '_>) -> String {
    let (source, start) = (source_of(node), node.range().start);
    let last_attribute = node.attributes().map(|it| it.range().end - start).max().unwrap_or(0);
    let end = last_attribute + source[last_attribute..].find('>').unwrap_or(0);
    format!("{}>", source[..end].trim_end_matches('/'))
}

pub(super) fn close_tag(node: Node<'_, '_>) -> String {
    format!("</{}>", tag_name(node))
}

pub(super) fn escaped(text: &str) -> String {
    quick_xml::escape::escape(text).into()
}

/// An element that holds settings, as its attributes and its children.
#[derive(Clone, Default)]
pub(super) struct Settings {
    /// Each is a name without its prefix, and XML.
    attributes: Vec<(String, String)>,
    children: Vec<(String, String)>,
}

impl Settings {
    pub(super) fn of(node: Option<Node<'_, '_>>) -> Self {
        let Some(node) = node else { return Self::default() };
        let source = node.document().input_text();
        Self {
            attributes: node
                .attributes()
                .map(|it| (it.name().into(), format!(" {}", &source[it.range()])))
                .collect(),
            children: node.elements().map(|it| (it.name().into(), source_of(it).into())).collect(),
        }
    }

    /// `names` has spaces between them.
    pub(super) fn without(mut self, names: &str) -> Self {
        let is_kept = |it: &(String, String)| !names.split(' ').any(|name| name == it.0);
        self.attributes.retain(is_kept);
        self.children.retain(is_kept);
        self
    }

    pub(super) fn with_child(self, name: &str, xml: String) -> Self {
        let mut own = self.without(name);
        own.children.push((name.into(), xml));
        own
    }

    pub(super) fn with_attribute(self, name: &str, value: impl std::fmt::Display) -> Self {
        let mut own = self.without(name);
        own.attributes.push((name.into(), format!(r#" {name}="{value}""#)));
        own
    }

    /// Office refuses children that are not in the `order` of its schema. There, `*` stands for all others.
    /// Empty if nothing is set.
    pub(super) fn xml(mut self, tag: &str, order: &str) -> String {
        let rank = |name: &str| order.split(' ').position(|it| it == name);
        self.children.sort_by_key(|it| rank(&it.0).or(rank("*")));
        let [attributes, children] = [self.attributes, self.children]
            .map(|all| all.into_iter().map(|it| it.1).collect::<String>());
        if attributes.is_empty() && children.is_empty() {
            String::new()
        } else {
            format!("<{tag}{attributes}>{children}</{tag}>")
        }
    }
}
