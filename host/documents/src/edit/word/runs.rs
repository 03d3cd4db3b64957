//! Writing a paragraph's content again, with some of its text changed.
//!
//! Each piece of XML is written inside the link, the revision and the run that it needs. Those are opened
//! and closed only as the pieces go by, so a run can be split anywhere and none is left empty.

use std::collections::{HashMap, HashSet};

use holdall_base::Result;
use roxmltree::{Node, NodeId};

use super::editor::Editor;
use crate::edit::change::{Fate, Rewrite, Run};
use crate::edit::relations::relate;
use crate::edit::splices::{close_tag, escaped, open_tag, source_of};
use crate::errors::refused;
use crate::model::Paragraph;
use crate::xml::Element;

const TEXT_START: &str = r#"<w:t xml:space="preserve">"#;

/// An element's start and its end.
type Wrapper = Option<(String, String)>;

/// The link, the insertion, the deletion and the run that a piece is in.
#[derive(Clone, Default)]
struct Wrappers {
    link: Wrapper,
    insertion: Wrapper,
    deletion: Wrapper,
    run: Wrapper,
}

#[derive(Default)]
struct Output {
    xml: String,
    open: Vec<(String, String)>,
    /// It ends with a text element of ours, which more text can join.
    ends_in_text: bool,
}

impl Output {
    fn write(&mut self, wrappers: &Wrappers, xml: &str) {
        let Wrappers { link, insertion, deletion, run } = wrappers;
        let wanted: Vec<_> = [link, insertion, deletion, run].into_iter().flatten().collect();
        let (shared, length) =
            (self.open.iter().zip(&wanted).take_while(|(a, b)| a == *b).count(), self.xml.len());
        self.xml.extend(self.open.drain(shared..).rev().map(|it| it.1));
        self.xml.extend(wanted[shared..].iter().map(|it| &*it.0));
        self.open.extend(wanted[shared..].iter().copied().cloned());
        match xml.strip_prefix(TEXT_START).filter(|_| self.ends_in_text && self.xml.len() == length)
        {
            Some(rest) => self.xml.replace_range(length - "</w:t>".len().., rest),
            None => self.xml += xml,
        }
        self.ends_in_text = xml.starts_with(TEXT_START) && xml.ends_with("</w:t>");
    }

    fn finish(mut self) -> String {
        self.write(&Wrappers::default(), "");
        self.xml
    }
}

/// What happens to the items of one paragraph.
#[derive(Default)]
struct Items<'r, 'a> {
    replaced: HashMap<NodeId, &'r [Run<'a>]>,
    /// What goes without being shown, such as the instruction of a field.
    deleted: HashSet<NodeId>,
    /// The elements that hold any of those.
    holders: HashSet<NodeId>,
}

impl<'e, 'i> Editor<'e, '_, 'i> {
    /// All that follows the paragraph's `pPr`. With `deletes_all`, what is not shown goes too.
    pub(super) fn content(
        &mut self,
        paragraph: &Paragraph,
        rewrite: &Rewrite<'_>,
        deletes_all: bool,
    ) -> Result<String> {
        let (node, mut items) = (self.node(paragraph.origin)?, Items::default());
        for (index, runs) in &rewrite.spans {
            let item = self.node(paragraph.spans[*index].origin)?;
            check_is_free(item, runs)?;
            items.replaced.insert(item.id(), runs);
        }
        let own: Vec<_> = node
            .all("r")
            .filter(|it| it.within("p") == Some(node) && it.within("del").is_none())
            .flat_map(Element::elements)
            .filter(|it| it.name() != "rPr")
            .collect();
        items.deleted = if deletes_all {
            own.iter().map(Node::id).collect()
        } else {
            emptied_fields(&own, &items.replaced)
        };
        for id in items.replaced.keys().chain(&items.deleted) {
            items.holders.extend(self.node(Some(*id))?.ancestors().map(|it| it.id()));
        }
        let mut output = Output::default();
        self.write_runs(&rewrite.first, None, &Wrappers::default(), &mut output)?;
        self.write_children(node, &items, &Wrappers::default(), &mut output)?;
        self.write_runs(&rewrite.last, None, &Wrappers::default(), &mut output)?;
        Ok(output.finish())
    }

    pub(super) fn new_content(&mut self, runs: &[Run<'_>]) -> Result<String> {
        let mut output = Output::default();
        self.write_runs(runs, None, &Wrappers::default(), &mut output)?;
        Ok(output.finish())
    }

    fn write_children(
        &mut self,
        parent: Node<'e, 'i>,
        items: &Items<'_, '_>,
        outer: &Wrappers,
        output: &mut Output,
    ) -> Result<()> {
        for node in parent.elements().filter(|it| !matches!(it.name(), "pPr" | "rPr")) {
            let tags = || (open_tag(node), close_tag(node));
            match node.name() {
                _ if let Some(runs) = items.replaced.get(&node.id()) => {
                    self.write_runs(runs, Some(node), outer, output)?
                }
                _ if items.deleted.contains(&node.id()) => {
                    self.write_deleted(&self.splices.slice(node.range()), outer, output)
                }
                "sdtPr" => output.write(outer, &control_settings(node, items)),
                _ if !items.holders.contains(&node.id()) => {
                    output.write(outer, &self.splices.slice(node.range()))
                }
                "r" => {
                    let start = open_tag(node) + node.child("rPr").map_or("", source_of);
                    self.write_children(
                        node,
                        items,
                        &Wrappers { run: Some((start, close_tag(node))), ..outer.clone() },
                        output,
                    )?;
                }
                "hyperlink" => self.write_children(
                    node,
                    items,
                    &Wrappers { link: Some(tags()), ..outer.clone() },
                    output,
                )?,
                "ins" => self.write_children(
                    node,
                    items,
                    &Wrappers { insertion: Some(tags()), ..outer.clone() },
                    output,
                )?,
                name => {
                    let mut inner = Output::default();
                    self.write_children(node, items, &Wrappers::default(), &mut inner)?;
                    let ((start, end), inner) = (tags(), inner.finish());
                    if name != "fldSimple" || !inner.is_empty() {
                        output.write(outer, &[start, inner, end].concat());
                    }
                }
            }
        }
        Ok(())
    }

    /// `item` is the element that the runs stand in the place of.
    fn write_runs(
        &mut self,
        runs: &[Run<'_>],
        item: Option<Node<'e, 'i>>,
        outer: &Wrappers,
        output: &mut Output,
    ) -> Result<()> {
        let host = runs.iter().find(|it| it.fate != Fate::Added).and_then(|it| it.like);
        for run in runs {
            let origin = self.node(run.like.and_then(|it| it.origin)).ok();
            let is_copied = run.is_object()
                || run.fate != Fate::Added && origin.is_some_and(|it| it.name() != "t");
            let xml = origin
                .filter(|_| is_copied)
                .map_or_else(|| text_elements(&run.text), |it| self.splices.slice(it.range()));
            let is_relinked = run.style.link != host.and_then(|it| it.style.link.clone());
            if run.fate == Fate::Deleted
                || run.fate == Fate::Kept && is_relinked && self.is_tracked()
            {
                self.write_deleted(&xml, outer, output);
            }
            if run.fate == Fate::Deleted {
                continue;
            }
            let mut wrappers = outer.clone();
            if is_relinked {
                let id = run
                    .style
                    .link
                    .as_ref()
                    .map(|url| relate(self.package, self.part, "hyperlink", url))
                    .transpose()?;
                wrappers.link =
                    id.map(|id| (format!(r#"<w:hyperlink r:id="{id}">"#), "</w:hyperlink>".into()));
            }
            if run.fate == Fate::Added || is_relinked && self.is_tracked() {
                wrappers.insertion = self.revision("ins").map(|it| (it + ">", "</w:ins>".into()));
            }
            let is_as_item = origin == item
                && item.is_some()
                && run.style == run.given_style()
                && (run.fate == Fate::Kept || !self.is_tracked());
            if !is_as_item {
                let is_equation =
                    is_copied && origin.is_some_and(|it| it.name().starts_with("oMath"));
                wrappers.run = (!is_equation)
                    .then(|| (format!("<w:r>{}", self.run_settings(run)), "</w:r>".into()));
            }
            output.write(&wrappers, &xml);
        }
        Ok(())
    }

    /// Writes nothing unless changes are tracked.
    fn write_deleted(&self, xml: &str, outer: &Wrappers, output: &mut Output) {
        let Some(start) = self.revision("del") else { return };
        let is_text =
            xml.starts_with("<w:t>") || xml.starts_with("<w:t ") || xml.starts_with("<w:instrText");
        let renamed = [
            ("<w:t>", "<w:delText>"),
            ("<w:t ", "<w:delText "),
            ("</w:t>", "</w:delText>"),
            ("w:instrText", "w:delInstrText"),
        ];
        let xml = renamed
            .iter()
            .filter(|_| is_text)
            .fold(xml.to_owned(), |xml, (old, new)| xml.replace(old, new));
        output.write(
            &Wrappers { deletion: Some((start + ">", "</w:del>".into())), ..outer.clone() },
            &xml,
        );
    }
}

fn text_elements(text: &str) -> String {
    let piece = |piece: &str| {
        let words = piece.trim_end_matches(['\t', '\n']);
        let start = if words.is_empty() {
            String::new()
        } else {
            format!("{TEXT_START}{}</w:t>", escaped(words))
        };
        start + &piece[words.len()..].replace('\t', "<w:tab/>").replace('\n', "<w:br/>")
    };
    text.split_inclusive(['\t', '\n']).map(piece).collect()
}

/// Refuses a change that Word would undo or misread.
fn check_is_free(item: Node<'_, '_>, runs: &[Run<'_>]) -> Result<()> {
    let is_relinked = |it: &Run<'_>| {
        it.fate == Fate::Kept
            && it.like.is_some_and(|span| {
                span.is_in_field && span.style.link.is_some() && span.style.link != it.style.link
            })
    };
    if item.ancestors().any(|it| it.at(&["sdtPr", "dataBinding"]).is_some()) {
        Err(refused(
            "Word fills that text in from the document's properties or data, and would put the old back. Ask the user to change it in Word.",
        ))
    } else if runs.iter().any(is_relinked) {
        Err(refused(
            "that link is a field, whose target cannot be changed alone. Delete it in one edit, and add the new one in another.",
        ))
    } else {
        Ok(())
    }
}

/// The marks and instructions of the fields that lose all their text. Word would fill those again.
fn emptied_fields(
    items: &[Node<'_, '_>],
    replaced: &HashMap<NodeId, &[Run<'_>]>,
) -> HashSet<NodeId> {
    let (mut starts, mut emptied) = (Vec::new(), HashSet::new());
    let is_gone = |it: &Node<'_, '_>| {
        replaced.get(&it.id()).is_some_and(|runs| runs.iter().all(|it| it.fate == Fate::Deleted))
    };
    for (index, item) in items.iter().enumerate() {
        match item.get("fldCharType") {
            Some("begin") => starts.push(index),
            Some("end") if let Some(start) = starts.pop() => {
                let field = &items[start..=index];
                let is_control_gone = is_gone(&field[0]);
                if is_control_gone
                    || field.iter().any(is_gone)
                        && field
                            .iter()
                            .all(|it| is_gone(it) || matches!(it.name(), "fldChar" | "instrText"))
                {
                    emptied.extend(field.iter().map(Node::id));
                }
            }
            _ => {}
        }
    }
    emptied
}

/// A control whose text changes no longer shows its prompt, and a box is ticked as its sign is.
fn control_settings(settings: Node<'_, '_>, items: &Items<'_, '_>) -> String {
    let content = settings.parent().into_iter().flat_map(|it| it.descendants());
    let added: String = content
        .filter_map(|it| items.replaced.get(&it.id()))
        .flat_map(|it| it.iter())
        .filter(|it| it.fate == Fate::Added)
        .map(|it| &*it.text)
        .collect();
    let mut xml = source_of(settings).to_owned();
    if let Some(prompt) = settings.child("showingPlcHdr").filter(|_| !added.is_empty()) {
        xml = xml.replace(source_of(prompt), "");
    }
    if let Some(checked) =
        settings.at(&["checkbox", "checked"]).filter(|_| !added.is_empty()).map(source_of)
    {
        let (old, new) =
            if added.contains('☐') { ("\"1\"", "\"0\"") } else { ("\"0\"", "\"1\"") };
        xml = xml.replace(checked, &checked.replace(old, new));
    }
    xml
}
