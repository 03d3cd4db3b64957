//! Which paragraphs of a slide have bullets or numbers. Most take that from the layout or the master.

use roxmltree::Node;

use crate::numerals::numeral;
use crate::package::Package;
use crate::xml::{self, Element};

pub(super) const LEVELS: usize = 9;

#[derive(Clone, PartialEq)]
pub(super) enum Bullet {
    None,
    Sign,
    /// Its scheme, such as `romanLcPeriod`, and its first number.
    Number(String, u32),
}

/// None for a level of which nothing is said.
pub(super) type Levels = [Option<Bullet>; LEVELS];

/// What a layout and its master say.
#[derive(Default)]
pub(super) struct Inherited {
    /// Each placeholder's index, type and levels. The layout's come first.
    placeholders: Vec<(Option<String>, String, Levels)>,
    body: Levels,
}

impl Inherited {
    pub(super) fn read(package: &mut Package<'_>, layout: &str) -> Self {
        let (mut own, related) = (Self::default(), package.relations(layout));
        for (part, is_layout) in [(layout, true), (related.first("slideMaster"), false)] {
            xml::with_root(&package.text(part), |root| {
                for (shape, placeholder) in
                    root.all("sp").filter_map(|it| Some((it, placeholder_of(it)?)))
                {
                    let index = placeholder.get("idx").filter(|_| is_layout).map(Into::into);
                    own.placeholders.push((
                        index,
                        kind_of(placeholder).into(),
                        levels(shape.at(&["txBody", "lstStyle"])),
                    ));
                }
                own.body = levels(root.at(&["txStyles", "bodyStyle"]));
            });
        }
        own
    }

    pub(super) fn bullet(&self, placeholder: Node<'_, '_>, level: usize) -> Option<&Bullet> {
        let kind = kind_of(placeholder);
        let in_layout = self
            .placeholders
            .iter()
            .find(|it| it.0.is_some() && it.0.as_deref() == placeholder.get("idx"));
        let in_master = self.placeholders.iter().rfind(|it| it.0.is_none() && it.1 == kind);
        let of_body = Some(&self.body).filter(|_| kind == "body");
        [in_layout, in_master]
            .into_iter()
            .flatten()
            .map(|it| &it.2)
            .chain(of_body)
            .find_map(|it| it[level].as_ref())
    }
}

pub(super) fn placeholder_of<'a, 'i>(shape: Node<'a, 'i>) -> Option<Node<'a, 'i>> {
    shape.at(&["nvSpPr", "nvPr", "ph"])
}

pub(super) fn kind_of<'a>(placeholder: Node<'a, '_>) -> &'a str {
    match placeholder.get("type") {
        None | Some("obj") => "body",
        Some("ctrTitle") => "title",
        Some(other) => other,
    }
}

pub(super) fn levels(list_style: Option<Node<'_, '_>>) -> Levels {
    std::array::from_fn(|level| Bullet::of(list_style?.child(&format!("lvl{}pPr", level + 1))?))
}

impl Bullet {
    pub(super) fn of(properties: Node<'_, '_>) -> Option<Self> {
        properties.elements().find_map(|it| match it.name() {
            "buNone" => Some(Self::None),
            "buChar" | "buBlip" => Some(Self::Sign),
            "buAutoNum" => Some(Self::Number(
                it.get("type").unwrap_or_default().into(),
                it.number("startAt").unwrap_or(1),
            )),
            _ => None,
        })
    }
}

pub(super) fn label(scheme: &str, number: u32) -> String {
    let formats = [
        ("alphaLc", "lowerLetter"),
        ("alphaUc", "upperLetter"),
        ("romanLc", "lowerRoman"),
        ("romanUc", "upperRoman"),
        ("circleNum", "decimalEnclosedCircle"),
        ("ea1", "chineseCountingThousand"),
    ];
    let number = numeral(
        formats.iter().find(|it| scheme.starts_with(it.0)).map_or("decimal", |it| it.1),
        number,
    );
    match () {
        () if scheme.ends_with("ParenBoth") => format!("({number})"),
        () if scheme.ends_with("ParenR") => format!("{number})"),
        () if scheme.ends_with("Plain") => number,
        () => format!("{number}."),
    }
}
