//! What the changes to one part share, and the settings of its runs and paragraphs.

use std::collections::HashSet;

use holdall_base::Result;
use roxmltree::{Document, Node, NodeId};

use super::lists::NewLists;
use crate::edit::change::{Change, Fate, Form, Run};
use crate::edit::relations;
use crate::edit::splices::{Settings, Splices, escaped};
use crate::errors::damaged;
use crate::model::{Role, Shift};
use crate::package::Package;
use crate::word::Styles;
use crate::xml::Element;

const AUTHOR: &str = "Holdall";
pub(super) const RUN_ORDER: &str = "ins del moveFrom moveTo rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss \
    imprint noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd fitText \
    vertAlign rtl cs em lang eastAsianLayout specVanish oMath * rPrChange";
pub(super) const PARAGRAPH_ORDER: &str = "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd \
    tabs suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi adjustRightInd \
    snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc textDirection textAlignment \
    textboxTightWrap outlineLvl divId cnfStyle * rPr sectPr pPrChange";

pub(super) struct Editor<'e, 'p, 'i> {
    pub(super) package: &'e mut Package<'p>,
    pub(super) part: &'e str,
    document: &'e Document<'i>,
    pub(super) styles: &'e Styles,
    /// That of the revisions. None if changes are not tracked.
    time: Option<&'e str>,
    pub(super) splices: Splices<'i>,
    /// The paragraphs and rows that go.
    pub(super) removed: HashSet<NodeId>,
    lists: NewLists,
}

impl<'e, 'p, 'i> Editor<'e, 'p, 'i> {
    pub(super) fn new(
        package: &'e mut Package<'p>,
        part: &'e str,
        document: &'e Document<'i>,
        styles: &'e Styles,
        time: Option<&'e str>,
        changes: &[Change<'_>],
    ) -> Self {
        let (root, mut splices) = (document.root_element(), Splices::new(document.input_text()));
        splices.declare(root, "w", root.tag_name().namespace().unwrap_or_default());
        splices.declare(root, "r", relations::NAMESPACE);
        let removed = changes
            .iter()
            .filter(|it| matches!(it, Change::Remove(_) | Change::RemoveRow(_)))
            .filter_map(Change::node)
            .collect();
        Self { package, part, document, styles, time, splices, removed, lists: NewLists::default() }
    }

    pub(super) fn node(&self, id: Option<NodeId>) -> Result<Node<'e, 'i>> {
        id.and_then(|it| self.document.get_node(it))
            .ok_or_else(|| damaged("its text cannot be found again"))
    }

    pub(super) fn is_tracked(&self) -> bool {
        self.time.is_some()
    }

    /// The start of a revision's tag, such as `ins`, without its closing bracket. `tidy` gives it an id of its own.
    pub(super) fn revision(&self, kind: &str) -> Option<String> {
        Some(format!(r#"<w:{kind} w:id="0" w:author="{AUTHOR}" w:date="{}""#, self.time?))
    }

    /// The `rPr` of a run.
    pub(super) fn run_settings(&self, run: &Run<'_>) -> String {
        let own = self
            .node(run.like.and_then(|it| it.origin))
            .ok()
            .and_then(|it| it.within("r")?.child("rPr"));
        let (old, given, style) = (
            Settings::of(own).without(if run.fate == Fate::Added {
                "rPrChange ins del"
            } else {
                ""
            }),
            run.given_style(),
            &run.style,
        );
        let mut new = old.clone();
        let switches = [
            ("b", given.bold, style.bold),
            ("i", given.italic, style.italic),
            ("strike", given.struck, style.struck),
            ("vanish", given.hidden, style.hidden),
        ];
        for (name, _, is_on) in switches.into_iter().filter(|it| it.1 != it.2) {
            new = new
                .with_child(name, value(name, u8::from(is_on)))
                .without(&format!("{name}Cs d{name}"));
        }
        if given.shift != style.shift {
            let place = match style.shift {
                Shift::Up => "superscript",
                Shift::Down => "subscript",
                Shift::None => "baseline",
            };
            new = new.without("position").with_child("vertAlign", value("vertAlign", place));
        }
        new = match (given.code, style.code) {
            (false, true) => new.with_child(
                "rFonts",
                r#"<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>"#.into(),
            ),
            (true, false) => new.without("rStyle"),
            _ => new,
        };
        new = match (&given.link, &style.link, self.styles.id_of("hyperlink")) {
            (None, Some(_), Some(id)) => new.with_child("rStyle", value("rStyle", id)),
            (None, Some(_), None) => new
                .with_child("color", value("color", "0563C1"))
                .with_child("u", value("u", "single")),
            (Some(_), None, _) => new.without("rStyle color u"),
            _ => new,
        };
        if let Some(start) =
            self.revision("rPrChange").filter(|_| run.fate == Fate::Kept && given != *style)
        {
            let before = old.without("rPrChange").xml("w:rPr", RUN_ORDER);
            new = new.with_child(
                "rPrChange",
                format!(
                    "{start}>{}</w:rPrChange>",
                    if before.is_empty() { "<w:rPr/>" } else { &before }
                ),
            );
        }
        new.xml("w:rPr", RUN_ORDER)
    }

    /// What a paragraph of this form has in its `pPr`. `beside` is where it goes.
    pub(super) fn form_settings(&mut self, form: &Form<'_>, beside: NodeId) -> Result<Settings> {
        let like =
            self.node(form.like.and_then(|it| it.origin)).ok().and_then(|it| it.child("pPr"));
        let mark = Settings::of(like.and_then(|it| it.child("rPr")))
            .without("ins del moveFrom moveTo rPrChange");
        let settings = Settings::of(like)
            .without("sectPr pPrChange pageBreakBefore framePr")
            .with_child("rPr", mark.xml("w:rPr", RUN_ORDER));
        let styled = |settings: Settings, name: &str| {
            Some(settings.with_child("pStyle", value("pStyle", self.styles.id_of(name)?)))
        };
        let numbered = |settings: Settings, depth: u8, list: &str| {
            settings.with_child(
                "numPr",
                format!("<w:numPr>{}{}</w:numPr>", value("ilvl", depth), value("numId", list)),
            )
        };
        Ok(match form.role {
            _ if form.like.is_some_and(|it| it.role == form.role) => settings,
            Role::Heading(level) => styled(settings.clone(), &format!("heading {level}"))
                .unwrap_or_else(|| {
                    settings.with_child("outlineLvl", value("outlineLvl", level - 1))
                }),
            Role::Quote => styled(settings.clone(), "quote")
                .unwrap_or_else(|| settings.with_child("ind", r#"<w:ind w:left="720"/>"#.into())),
            Role::Item(depth) => match like
                .and_then(|it| it.child("numPr")?.value_of("numId"))
                .filter(|it| NewLists::has_level(self.package, it, depth))
            {
                Some(list) => numbered(settings.without("ind"), depth, list),
                None => {
                    let settings = styled(settings.clone(), "list paragraph")
                        .unwrap_or(settings)
                        .without("ind");
                    numbered(
                        settings,
                        depth,
                        &self.lists.list_for(self.package, beside, form.is_numbered)?.to_string(),
                    )
                }
            },
            Role::Plain => settings,
        })
    }
}

pub(super) fn value(name: &str, value: impl ToString) -> String {
    format!(r#"<w:{name} w:val="{}"/>"#, escaped(&value.to_string()))
}
