//! The styles of text and of lists.

use std::collections::HashMap;

use roxmltree::Node;

use crate::model::{Shift, Style};
use crate::numerals::{format_like, numeral};
use crate::symbols::SymbolFont;
use crate::xml::Element;

const MAX_ANCESTORS: usize = 32;
pub(super) const LEVELS: usize = 10;
/// Stands for the style that numbers the headings.
pub(super) const OUTLINE: &str = "";

#[derive(Default)]
pub(crate) struct Styles {
    styles: HashMap<String, Definition>,
    lists: HashMap<String, [Option<Numbering>; LEVELS]>,
}

struct Definition {
    parent: Option<String>,
    /// It was made for the one place that uses it, and so stands for formatting by hand.
    is_automatic: bool,
    /// Those of its properties that matter here, by their names.
    properties: Vec<(String, String)>,
}

struct Numbering {
    format: &'static str,
    prefix: String,
    suffix: String,
    start: u32,
    shown_levels: usize,
}

impl Styles {
    /// A later root's styles replace an earlier one's.
    pub(super) fn read<'a, 'i: 'a>(roots: impl Iterator<Item = Node<'a, 'i>>) -> Self {
        let mut own = Self::default();
        for set in roots.flat_map(Element::elements).filter(|it| it.name().ends_with("styles")) {
            for style in set.elements() {
                let name = style.get("name").unwrap_or_default().to_owned();
                match style.name() {
                    "style" => {
                        _ = own
                            .styles
                            .insert(name, Definition::read(style, set.name() == "automatic-styles"))
                    }
                    "list-style" => _ = own.lists.insert(name, levels(style)),
                    "outline-style" => _ = own.lists.insert(OUTLINE.into(), levels(style)),
                    _ => {}
                }
            }
        }
        own
    }

    /// Changes `style` and `font` by the style that the node names.
    pub(crate) fn apply(
        &self,
        node: Node<'_, '_>,
        style: &mut Style,
        font: &mut Option<SymbolFont>,
    ) {
        let is_span = node.name() == "span";
        let line: Vec<_> = self.line(node).map(|it| it.1).collect();
        for definition in line.into_iter().rev() {
            // What is bold or italic throughout by a named style stresses nothing.
            let is_stress = is_span || definition.is_automatic && node.name() == "p";
            for (name, value) in &definition.properties {
                match &**name {
                    "font-weight" if is_stress => {
                        style.bold = value == "bold" || value.parse().is_ok_and(|it: u32| it >= 600)
                    }
                    "font-style" if is_stress => style.italic = value != "normal",
                    "text-line-through-style" => style.struck = value != "none",
                    "display" => style.hidden = value == "none",
                    "font-name" | "font-family" => *font = SymbolFont::named(value),
                    "text-position" => {
                        let rise = value.split([' ', '%']).next().unwrap_or_default();
                        style.shift = rise.parse().map_or_else(|_| Shift::named(rise), Shift::by);
                    }
                    _ => {}
                }
            }
        }
    }

    /// Whether the node's style is, or is based on, the one with this name.
    pub(super) fn is_like(&self, node: Node<'_, '_>, name: &str) -> bool {
        self.line(node).any(|it| it.0 == name)
    }

    /// For a sheet or a slide.
    pub(crate) fn is_hidden(&self, node: Node<'_, '_>) -> bool {
        let mut properties = self.line(node).flat_map(|it| &it.1.properties);
        properties.any(|(name, value)| {
            matches!((&**name, &**value), ("display", "false") | ("visibility", "hidden"))
        })
    }

    /// Counts an item at a level from 0, and gives its number. None for a bullet.
    pub(super) fn next_number(
        &self,
        list: &str,
        level: usize,
        counts: &mut [Option<u32>; LEVELS],
        set_to: Option<u32>,
    ) -> Option<String> {
        let levels = self.lists.get(list)?;
        let start = |level: usize| levels[level].as_ref().map_or(1, |it| it.start);
        (0..level).for_each(|above| _ = counts[above].get_or_insert(start(above)));
        counts[level] =
            set_to.or(counts[level].map(|it| it.saturating_add(1))).or(Some(start(level)));
        counts[level + 1..].fill(None);
        let own = levels[level].as_ref().filter(|it| it.format != "none")?;
        let shown = (level + 1).saturating_sub(own.shown_levels.max(1))..=level;
        let numbers: Vec<_> = shown
            .filter_map(|it| Some(numeral(levels[it].as_ref()?.format, counts[it]?)))
            .filter(|it| !it.is_empty())
            .collect();
        Some(format!("{}{}{}", own.prefix, numbers.join("."), own.suffix).trim().into())
    }

    /// The node's style and those that it is based on, with their names.
    fn line(&self, node: Node<'_, '_>) -> impl Iterator<Item = (&String, &Definition)> {
        let first = node.get("style-name").and_then(|it| self.styles.get_key_value(it));
        std::iter::successors(first, |it| self.styles.get_key_value(it.1.parent.as_ref()?))
            .take(MAX_ANCESTORS)
    }
}

impl Definition {
    fn read(style: Node<'_, '_>, is_automatic: bool) -> Self {
        let wanted = [
            "font-weight",
            "font-style",
            "font-name",
            "font-family",
            "text-line-through-style",
            "text-position",
            "display",
            "visibility",
        ];
        let properties = style
            .elements()
            .flat_map(|it| it.attributes())
            .filter(|it| wanted.contains(&it.name()));
        Self {
            parent: style.get("parent-style-name").map(Into::into),
            is_automatic,
            properties: properties.map(|it| (it.name().into(), it.value().into())).collect(),
        }
    }
}

fn levels(list: Node<'_, '_>) -> [Option<Numbering>; LEVELS] {
    std::array::from_fn(|index| {
        let level = list.elements().find(|it| it.number("level") == Some(index + 1))?;
        Some(Numbering {
            format: format_like(level.get("num-format")?),
            prefix: level.get("num-prefix").unwrap_or_default().into(),
            suffix: level.get("num-suffix").unwrap_or_default().into(),
            start: level.number("start-value").unwrap_or(1),
            shown_levels: level.number("display-levels").unwrap_or(1),
        })
    })
}
