//! Styles, and the properties that they and a text's own settings add up to.

use std::collections::HashMap;

use roxmltree::Node;

use crate::model::{Shift, Style};
use crate::symbols::SymbolFont;
use crate::xml::Element;

/// Styles may be based on each other in a circle.
const MAX_ANCESTORS: usize = 32;
/// In half points. Text is nudged by less to line it up.
const MIN_RISE: f32 = 4.0;

#[derive(Default)]
pub(crate) struct Styles(HashMap<String, Definition>);

struct Definition {
    /// In lower case.
    name: String,
    based_on: Option<String>,
    run: RunProperties,
    paragraph: ParagraphProperties,
}

/// None is what is not said.
#[derive(Clone, Copy, Default)]
pub(super) struct RunProperties {
    bold: Option<bool>,
    italic: Option<bool>,
    struck: Option<bool>,
    hidden: Option<bool>,
    code: Option<bool>,
    shift: Option<Shift>,
    font: Option<Option<SymbolFont>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ParagraphProperties {
    /// From 0. Body text is 9.
    pub(super) outline_level: Option<u8>,
    pub(super) list: Option<u32>,
    pub(super) list_level: Option<u8>,
    pub(super) is_quote: bool,
    pub(super) is_code: bool,
}

impl Styles {
    pub(crate) fn read(root: Node<'_, '_>) -> Self {
        let definition = |style: Node<'_, '_>| {
            let name = style.value_of("name").unwrap_or_default().to_lowercase();
            let (mut run, mut paragraph) =
                (RunProperties::of(style), ParagraphProperties::of(style));
            let by_name =
                name.strip_prefix("heading ").and_then(|it| it.parse::<u8>().ok()?.checked_sub(1));
            paragraph.outline_level =
                paragraph.outline_level.or(by_name).or((name == "title").then_some(0));
            paragraph.is_quote =
                matches!(&*name, "quote" | "intense quote" | "block text" | "quotations");
            paragraph.is_code =
                name.contains("code") || name.contains("preformatted") || name == "plain text";
            run.code =
                matches!(&*name, "html code" | "verbatim char" | "source text").then_some(true);
            let based_on = style.value_of("basedOn").map(Into::into);
            Some((style.get("styleId")?.into(), Definition { name, based_on, run, paragraph }))
        };
        Self(root.each("style").filter_map(definition).collect())
    }

    /// `name` is in lower case.
    pub(crate) fn id_of(&self, name: &str) -> Option<&str> {
        self.0.iter().filter(|it| it.1.name == name).map(|it| &**it.0).min()
    }

    pub(super) fn of_paragraph(
        &self,
        paragraph: Node<'_, '_>,
    ) -> (ParagraphProperties, RunProperties) {
        let line = self.line(style_of(paragraph));
        let own = (ParagraphProperties::of(paragraph), RunProperties::default());
        let (properties, run) =
            line.fold(own, |(own, run), style| (own.over(style.paragraph), run.over(style.run)));
        // What is bold or italic throughout by its style stresses nothing.
        (properties, RunProperties { bold: None, italic: None, ..run })
    }

    pub(super) fn of_run(&self, run: Node<'_, '_>, paragraphs: RunProperties) -> RunProperties {
        let line = self.line(run.child("rPr").and_then(|it| it.value_of("rStyle")));
        line.fold(RunProperties::of(run), |own, style| own.over(style.run)).over(paragraphs)
    }

    /// A style, and those that it is based on.
    fn line(&self, id: Option<&str>) -> impl Iterator<Item = &Definition> {
        let first = id.and_then(|it| self.0.get(it));
        std::iter::successors(first, |it| self.0.get(it.based_on.as_ref()?)).take(MAX_ANCESTORS)
    }
}

pub(super) fn style_of<'a>(paragraph: Node<'a, '_>) -> Option<&'a str> {
    paragraph.child("pPr")?.value_of("pStyle")
}

impl RunProperties {
    fn of(owner: Node<'_, '_>) -> Self {
        let Some(set) = owner.child("rPr") else { return Self::default() };
        let rise = set
            .child("position")
            .and_then(|it| it.number::<f32>("val"))
            .filter(|it| it.abs() >= MIN_RISE);
        let font = set
            .child("rFonts")
            .and_then(|it| it.get("asciiTheme").or(it.get("ascii")).or(it.get("hAnsi")));
        Self {
            bold: set.switch("b"),
            italic: set.switch("i"),
            struck: set.switch("strike").max(set.switch("dstrike")),
            hidden: set.switch("vanish"),
            code: None,
            shift: set.value_of("vertAlign").map(Shift::named).or(rise.map(Shift::by)),
            font: font.map(SymbolFont::named),
        }
    }

    fn over(self, under: Self) -> Self {
        Self {
            bold: self.bold.or(under.bold),
            italic: self.italic.or(under.italic),
            struck: self.struck.or(under.struck),
            hidden: self.hidden.or(under.hidden),
            code: self.code.or(under.code),
            shift: self.shift.or(under.shift),
            font: self.font.or(under.font),
        }
    }

    pub(super) fn symbol_font(self) -> Option<SymbolFont> {
        self.font.flatten()
    }

    pub(super) fn style(self) -> Style {
        let [bold, italic, struck, hidden, code] =
            [self.bold, self.italic, self.struck, self.hidden, self.code]
                .map(|it| it == Some(true));
        Style {
            bold,
            italic,
            struck,
            code,
            hidden,
            shift: self.shift.unwrap_or_default(),
            link: None,
        }
    }
}

impl ParagraphProperties {
    fn of(owner: Node<'_, '_>) -> Self {
        Self {
            outline_level: owner.at(&["pPr", "outlineLvl"]).and_then(|it| it.number("val")),
            list: owner.at(&["pPr", "numPr", "numId"]).and_then(|it| it.number("val")),
            list_level: owner.at(&["pPr", "numPr", "ilvl"]).and_then(|it| it.number("val")),
            ..Self::default()
        }
    }

    fn over(self, under: Self) -> Self {
        Self {
            outline_level: self.outline_level.or(under.outline_level),
            list: self.list.or(under.list),
            list_level: self.list_level.or(under.list_level),
            is_quote: self.is_quote || under.is_quote,
            is_code: self.is_code || under.is_code,
        }
    }
}
