//! Making changes in PowerPoint's XML.

mod notes;

use std::collections::HashSet;

use holdall_base::Result;
use roxmltree::{Document, Node, NodeId};

pub(super) use self::notes::add_missing_notes;
use super::change::{Change, Fate, Form, NewCell, NewParagraph, Rewrite, Run};
use super::relations::{self, relate};
use super::splices::{Settings, Splices, close_tag, escaped, open_tag, source_of};
use crate::errors::{damaged, refused};
use crate::model::{Paragraph, Role, Shift};
use crate::package::Package;
use crate::xml::{self, Element};

const DRAWING: &str = "http://schemas.openxmlformats.org/drawingml/2006/main";
const RUN_ORDER: &str = "* latin ea cs sym hlinkClick hlinkMouseOver rtl extLst";
const PARAGRAPH_ORDER: &str = "* buNone buAutoNum buChar buBlip tabLst defRPr extLst";
/// The usual indent of a level, in 914,400ths of an inch.
const INDENT: u32 = 342_900;

struct Editor<'e, 'p, 'i> {
    package: &'e mut Package<'p>,
    part: &'e str,
    document: &'e Document<'i>,
    splices: Splices<'i>,
    removed: HashSet<NodeId>,
}

pub(super) fn apply(package: &mut Package<'_>, part: &str, changes: &[Change<'_>]) -> Result<()> {
    let text = package.needed_text(part)?;
    let (document, mut splices) = (xml::parse(&text)?, Splices::new(&text));
    splices.declare(document.root_element(), "a", DRAWING);
    splices.declare(document.root_element(), "r", relations::NAMESPACE);
    let removed = changes
        .iter()
        .filter(|it| matches!(it, Change::Remove(_) | Change::RemoveRow(_)))
        .filter_map(Change::node)
        .collect();
    let mut editor = Editor { package, part, document: &document, splices, removed };
    changes.iter().try_for_each(|it| editor.make(it))?;
    let new = editor.splices.finish();
    package.set(part, Some(new));
    Ok(())
}

impl<'e, 'i> Editor<'e, '_, 'i> {
    fn node(&self, id: Option<NodeId>) -> Result<Node<'e, 'i>> {
        id.and_then(|it| self.document.get_node(it))
            .ok_or_else(|| damaged("its text cannot be found again"))
    }

    fn make(&mut self, change: &Change<'_>) -> Result<()> {
        let node = self.node(change.node())?;
        // Whether it is the last of its kind in its parent, and all go.
        let is_last = node.next_siblings().skip(1).all(|it| it.name() != node.name())
            && node
                .prev_siblings()
                .all(|it| it.name() != node.name() || self.removed.contains(&it.id()));
        match change {
            Change::Rewrite(paragraph, rewrite, form) => {
                self.rewrite(paragraph, rewrite, form.as_ref())?
            }
            Change::Remove(_) if is_last => self.splices.replace(node.range(), "<a:p/>".into()),
            Change::RemoveRow(_) if is_last => self
                .splices
                .replace(node.within("graphicFrame").unwrap_or(node).range(), String::new()),
            Change::Remove(_) | Change::RemoveRow(_) => {
                self.splices.replace(node.range(), String::new())
            }
            Change::Insert(place, paragraph) if node.name() == "p" => {
                let xml = self.new_paragraph(paragraph, node)?;
                self.splices.insert_beside(node, place.is_before, &xml);
            }
            Change::InsertRow(place, like, cells) => {
                let xml = self.new_row(self.node(Some(*like))?, cells)?;
                self.splices.insert_beside(node, place.is_before, &xml);
            }
            Change::Insert(..) | Change::InsertTable(..) => {
                return Err(refused(
                    "that needs a new shape on the slide. Add to a text box or a table that it has, or add the shape with a program.",
                ));
            }
        }
        Ok(())
    }

    fn rewrite(
        &mut self,
        paragraph: &Paragraph,
        rewrite: &Rewrite<'_>,
        form: Option<&Form<'_>>,
    ) -> Result<()> {
        let node = self.node(paragraph.origin)?;
        let (own, ending) = (node.child("pPr"), node.child("endParaRPr"));
        let mut xml = open_tag(node)
            + &form
                .map_or(Ok(own.map_or("", source_of).into()), |it| self.form_settings(it, node))?;
        xml += &self.runs(&rewrite.first, ending)?;
        for item in node.elements().filter(|it| ![own, ending].contains(&Some(*it))) {
            let runs =
                rewrite.spans.iter().find(|it| paragraph.spans[*it.0].origin == Some(item.id()));
            xml += &runs.map_or(Ok(source_of(item).into()), |it| self.runs(it.1, ending))?;
        }
        xml.extend([
            &*self.runs(&rewrite.last, ending)?,
            ending.map_or("", source_of),
            &close_tag(node),
        ]);
        self.splices.replace(node.range(), xml);
        Ok(())
    }

    /// `beside` is a paragraph of the same text box.
    fn new_paragraph(
        &mut self,
        paragraph: &NewParagraph<'_>,
        beside: Node<'_, '_>,
    ) -> Result<String> {
        Ok(format!(
            "<a:p>{}{}</a:p>",
            self.form_settings(&paragraph.form, beside)?,
            self.runs(&paragraph.runs, beside.child("endParaRPr"))?
        ))
    }

    fn new_row(&mut self, like: Node<'_, '_>, cells: &[NewCell<'_>]) -> Result<String> {
        let mut xml = open_tag(like);
        for (cell, paragraphs) in like.each("tc").zip(cells) {
            let beside = cell.find("p").unwrap_or(cell);
            let text: String = paragraphs
                .iter()
                .map(|it| self.new_paragraph(it, beside))
                .collect::<Result<_>>()?;
            let body = format!("<a:txBody><a:bodyPr/><a:lstStyle/>{text}</a:txBody>");
            xml += &Settings::of(Some(cell))
                .without("rowSpan vMerge id extLst")
                .with_child("txBody", body)
                .xml("a:tc", "txBody *");
        }
        Ok(xml + &close_tag(like))
    }

    /// Bullets are set outright unless the model is in the same text box, since each box inherits its own.
    fn form_settings(&self, form: &Form<'_>, beside: Node<'_, '_>) -> Result<String> {
        let like = self
            .node(form.like.and_then(|it| it.origin))
            .ok()
            .filter(|it| it.parent() == beside.parent());
        let own = like.and_then(|it| it.child("pPr"));
        let (settings, bare) =
            (Settings::of(own), Settings::of(own).without("buNone buAutoNum buChar buBlip buFont"));
        let settings = match form.role {
            _ if like.is_some() && form.like.is_some_and(|it| it.role == form.role) => settings,
            Role::Heading(_) => {
                return Err(refused(
                    "a slide's only heading is its title. Write the line without `#`.",
                ));
            }
            Role::Item(depth)
                if like.is_some() && own.is_none_or(|it| it.get("marL").is_none()) =>
            {
                settings.with_attribute("lvl", depth)
            }
            Role::Item(depth) => {
                let (name, xml) = if form.is_numbered {
                    ("buAutoNum", r#"<a:buAutoNum type="arabicPeriod"/>"#)
                } else {
                    ("buChar", r#"<a:buChar char="•"/>"#)
                };
                let indented = bare
                    .with_attribute("marL", INDENT * (u32::from(depth) + 1))
                    .with_attribute("indent", format!("-{INDENT}"));
                indented.with_attribute("lvl", depth).with_child(name, xml.into())
            }
            Role::Plain | Role::Quote => bare
                .with_attribute("marL", 0)
                .with_attribute("indent", 0)
                .with_child("buNone", "<a:buNone/>".into()),
        };
        Ok(settings.xml("a:pPr", PARAGRAPH_ORDER))
    }

    /// `usual` has the settings for text that is modelled on no other.
    fn runs(&mut self, runs: &[Run<'_>], usual: Option<Node<'_, '_>>) -> Result<String> {
        // Each is the settings and the text of a run, or else XML that is copied.
        let mut pieces = Vec::<(Option<String>, String)>::new();
        for run in runs.iter().filter(|it| it.fate != Fate::Deleted) {
            let origin = self.node(run.like.and_then(|it| it.origin)).ok();
            let settings =
                Some(self.run_settings(run, origin.map_or(usual, |it| it.child("rPr")))?);
            match (origin.filter(|_| run.is_object()), pieces.last_mut()) {
                (Some(object), _) => pieces.push((None, source_of(object).into())),
                (_, Some(last)) if last.0 == settings => last.1 += &run.text,
                _ => pieces.push((settings, run.text.clone())),
            }
        }
        let xml = |(settings, text): (Option<String>, String)| {
            let Some(settings) = settings else { return text };
            let line = |line: &str| {
                if line.is_empty() {
                    String::new()
                } else {
                    format!("<a:r>{settings}<a:t>{}</a:t></a:r>", escaped(line))
                }
            };
            text.split('\n').map(line).collect::<Vec<_>>().join(&format!("<a:br>{settings}</a:br>"))
        };
        Ok(pieces.into_iter().map(xml).collect())
    }

    fn run_settings(&mut self, run: &Run<'_>, own: Option<Node<'_, '_>>) -> Result<String> {
        let (given, style, mut settings) = (run.given_style(), &run.style, Settings::of(own));
        if style.hidden {
            return Err(refused("text on a slide cannot be hidden. Leave `[Hidden: ]` out."));
        }
        let baseline = |shift| match shift {
            Shift::Up => "30000",
            Shift::Down => "-25000",
            Shift::None => "0",
        };
        let (flag, strike) = (
            |is_on| if is_on { "1" } else { "0" },
            |is_on| if is_on { "sngStrike" } else { "noStrike" },
        );
        for (name, old, new) in [
            ("b", flag(given.bold), flag(style.bold)),
            ("i", flag(given.italic), flag(style.italic)),
            ("strike", strike(given.struck), strike(style.struck)),
            ("baseline", baseline(given.shift), baseline(style.shift)),
        ] {
            settings = if old == new { settings } else { settings.with_attribute(name, new) };
        }
        if style.code {
            settings = settings.with_child("latin", r#"<a:latin typeface="Courier New"/>"#.into());
        }
        settings = match &style.link {
            link if *link == given.link => settings,
            Some(url) => settings.with_child(
                "hlinkClick",
                format!(
                    r#"<a:hlinkClick r:id="{}"/>"#,
                    relate(self.package, self.part, "hyperlink", url)?
                ),
            ),
            None => settings.without("hlinkClick"),
        };
        Ok(settings.xml("a:rPr", RUN_ORDER))
    }
}
