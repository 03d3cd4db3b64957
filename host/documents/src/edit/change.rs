//! What is to happen to the XML of a document or a slide.

use std::collections::BTreeMap;

use roxmltree::NodeId;

use crate::model::{Paragraph, Role, Span, Style};

pub(super) enum Change<'a> {
    /// With its new form, if that changes too.
    Rewrite(&'a Paragraph, Rewrite<'a>, Option<Form<'a>>),
    Remove(&'a Paragraph),
    Insert(Place, NewParagraph<'a>),
    RemoveRow(NodeId),
    /// With the row that it is modelled on, and an entry for each column.
    InsertRow(Place, NodeId, Vec<NewCell<'a>>),
    InsertTable(Place, Vec<Vec<NewCell<'a>>>),
}

/// Beside a paragraph or a row. What is no row goes beside the row's table.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) node: NodeId,
    pub(super) is_before: bool,
}

pub(super) type NewCell<'a> = Vec<NewParagraph<'a>>;

pub(super) struct NewParagraph<'a> {
    pub(super) form: Form<'a>,
    pub(super) runs: Vec<Run<'a>>,
}

/// What kind of paragraph one is to be.
#[derive(Clone, Copy)]
pub(super) struct Form<'a> {
    pub(super) role: Role,
    pub(super) is_numbered: bool,
    /// A paragraph of that kind, whose settings it takes. An item's may be at another depth.
    pub(super) like: Option<&'a Paragraph>,
}

/// The change to one paragraph's text.
#[derive(Default)]
pub(super) struct Rewrite<'a> {
    /// What comes before all its spans, and after them.
    pub(super) first: Vec<Run<'a>>,
    pub(super) last: Vec<Run<'a>>,
    /// What stands in the place of each span that changes, by the span's index.
    pub(super) spans: BTreeMap<usize, Vec<Run<'a>>>,
}

pub(super) struct Run<'a> {
    pub(super) text: String,
    pub(super) fate: Fate,
    /// The span that it is part of or, if it is added, whose formatting it takes. An added object is a copy of that.
    pub(super) like: Option<&'a Span>,
    pub(super) style: Style,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Kept,
    Deleted,
    Added,
}

impl Change<'_> {
    pub(super) fn node(&self) -> Option<NodeId> {
        match self {
            Self::Rewrite(paragraph, ..) | Self::Remove(paragraph) => paragraph.origin,
            Self::RemoveRow(node) => Some(*node),
            Self::Insert(place, _) | Self::InsertRow(place, ..) | Self::InsertTable(place, _) => {
                Some(place.node)
            }
        }
    }
}

impl<'a> Rewrite<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.first.is_empty() && self.last.is_empty() && self.spans.is_empty()
    }

    /// Deletes all that the paragraph shows.
    pub(super) fn clearing(paragraph: &'a Paragraph) -> Self {
        let spans = paragraph.spans.iter().enumerate().filter(|it| it.1.text != "\n");
        Self {
            spans: spans
                .map(|(index, span)| (index, vec![Run::whole(span, Fate::Deleted)]))
                .collect(),
            ..Self::default()
        }
    }
}

impl<'a> Run<'a> {
    pub(super) fn whole(span: &'a Span, fate: Fate) -> Self {
        Self { text: span.text.clone(), fate, like: Some(span), style: span.style.clone() }
    }

    pub(super) fn is_object(&self) -> bool {
        self.like.is_some_and(|it| it.is_object)
    }

    /// The style that it has if nothing is set for it.
    pub(super) fn given_style(&self) -> Style {
        self.like.map(|it| it.style.clone()).unwrap_or_default()
    }
}
