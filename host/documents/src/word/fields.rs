//! Fields: text that Word works out from an instruction, such as a link or a page number.

use std::rc::Rc;

use roxmltree::Node;

use crate::model::Span;
use crate::xml::Element;

/// The fields that are open, the outermost first. One may span paragraphs.
#[derive(Default)]
pub(super) struct Fields(Vec<Field>);

#[derive(Default)]
struct Field {
    instruction: String,
    /// Its instruction has ended, and what it shows has begun.
    is_at_result: bool,
    /// A control of a form, which is shown in the place of its result.
    is_replaced: bool,
    link: Option<Rc<str>>,
}

impl Fields {
    /// Takes a `fldChar`. Gives what is shown for it, if it starts a box to tick or a list to choose from.
    pub(super) fn step(&mut self, mark: Node<'_, '_>) -> Option<Span> {
        match (mark.get("fldCharType")?, self.0.last_mut()) {
            ("begin", _) => {
                let control = mark.child("ffData").and_then(control);
                self.0.push(Field { is_replaced: control.is_some(), ..Field::default() });
                return control;
            }
            ("separate", Some(field)) => {
                (field.is_at_result, field.link) = (true, link_in(&field.instruction))
            }
            ("end", _) => _ = self.0.pop(),
            _ => {}
        }
        None
    }

    pub(super) fn add_instruction(&mut self, text: &str) {
        self.0.last_mut().into_iter().for_each(|it| it.instruction += text);
    }

    /// A field that a paragraph leaves unfinished must not hide the rest of the document.
    pub(super) fn end_paragraph(&mut self) {
        self.0.retain(|it| it.is_at_result && !it.is_replaced);
    }

    pub(super) fn is_open(&self) -> bool {
        !self.0.is_empty()
    }

    pub(super) fn shows_text(&self) -> bool {
        self.0.iter().all(|it| it.is_at_result && !it.is_replaced)
    }

    pub(super) fn link(&self) -> Option<Rc<str>> {
        self.0.iter().rev().find_map(|it| it.link.clone())
    }
}

/// The URL of a `HYPERLINK` instruction, unless that leads within the document.
pub(crate) fn link_in(instruction: &str) -> Option<Rc<str>> {
    let rest = instruction.trim().strip_prefix("HYPERLINK")?.trim_start();
    let url =
        rest.strip_prefix('"').map_or_else(|| rest.split(' ').next(), |it| it.split('"').next())?;
    (!url.is_empty() && !rest.starts_with('\\')).then(|| url.into())
}

fn control(data: Node<'_, '_>) -> Option<Span> {
    if let Some(checkbox) = data.child("checkBox") {
        return Some(Span::checkbox(
            checkbox.switch("checked").or(checkbox.switch("default")) == Some(true),
        ));
    }
    let list = data.child("ddList")?;
    let chosen = list.child("result").or(list.child("default")).and_then(|it| it.number("val"));
    Some(Span::object(list.each("listEntry").nth(chosen.unwrap_or(0))?.get("val")?))
}
