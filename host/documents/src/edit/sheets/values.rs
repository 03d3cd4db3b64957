//! What a cell is to hold, given the text that it is to show. It keeps its type wherever the text allows.

use holdall_base::Result;

use super::dependents::check_formula;
use crate::edit::change::{Fate, Run};
use crate::edit::rewrite::rewrite;
use crate::edit::splices::escaped;
use crate::errors::refused;
use crate::model::{Paragraph, Shift, Span, Style};
use crate::sheets::display::{Format, STORED, number, read_back, read_date, read_time};
use crate::sheets::position::{Position, address};
use crate::sheets::scan::{self, Cell};
use crate::sheets::xlsx::Workbook;

/// In UTF-16 units.
const MAX_TEXT: usize = 32_767;

pub(super) enum Value {
    Blank,
    Number(f64),
    Boolean(bool),
    /// The XML inside its `is`.
    Text(String),
    Formula(String),
}

pub(super) struct Target<'a> {
    pub(super) book: &'a Workbook,
    pub(super) position: Position,
    /// The cell as it is, if it holds anything.
    pub(super) old: Option<&'a Cell<'a>>,
    /// The cell whose type it keeps: itself or, in a new row, the one above.
    pub(super) like: Option<&'a Cell<'a>>,
    pub(super) look: usize,
    /// That of the sheet's elements, with its colon.
    pub(super) prefix: &'a str,
}

impl Target<'_> {
    pub(super) fn value(&self, text: &str) -> Result<Value> {
        let look = self.book.look(self.look);
        let old_text = self.old.map(|it| self.book.shown(it)).transpose()?.unwrap_or_default();
        let is_text = matches!(look.format, Format::Text)
            || self
                .like
                .is_some_and(|it| it.formula.is_none() && self.book.string_of(it).is_some());
        let in_brackets = text
            .strip_suffix(')')
            .and_then(|it| it.strip_prefix("(=").or(it.split_once(" (=").map(|it| it.1)));
        let formula = in_brackets
            .filter(|_| !(is_text && old_text.contains("(=")))
            .or(text.strip_prefix('=').filter(|_| !is_text));
        if let Some(formula) = formula {
            if self.old.and_then(|it| it.formula.as_ref()).is_some_and(|it| it.text == formula) {
                return Err(self.fault("gets its value from its formula. Change the formula, or remove it to keep a plain value."));
            }
            return check_formula(formula)
                .map(Value::Formula)
                .map_err(|it| self.fault(&format!("would have a formula {it}")));
        }
        let bare = if look.style == Style::default() {
            text.into()
        } else {
            ["~~", "<sup>", "</sup>", "<sub>", "</sub>"]
                .iter()
                .fold(text.to_owned(), |text, it| text.replace(it, ""))
        };
        let is_number = self.old.is_some_and(|it| it.kind == "n" && it.value.is_some());
        Ok(match &*bare {
            "" => Value::Blank,
            _ if is_text => self.text(text)?,
            _ if let Some(text) = text.strip_prefix('\'') => self.text(text)?,
            "TRUE" | "FALSE" => Value::Boolean(bare == "TRUE"),
            _ if let Some(value) = self.number(&bare, &old_text, is_number) => Value::Number(value),
            _ if !is_number || !bare.contains(|it: char| it.is_ascii_digit()) => self.text(text)?,
            _ => {
                return Err(self.fault(&format!(
                    "holds a number or a date, and {bare:?} is not one. Write it as `1234.5`, `2024-02-29` or `13:30`, or start it with `'` to make it text."
                )));
            }
        })
    }

    /// `old` is what the cell showed.
    fn number(&self, text: &str, old: &str, is_number: bool) -> Option<f64> {
        let (format, is_1904) = (&self.book.look(self.look).format, self.book.is_1904);
        let ((shown, stored), old_stored) = (split_stored(text), split_stored(old).1);
        let stored = stored.filter(|it| Some(*it) != old_stored);
        match format {
            Format::LocalDate | Format::Date(_) | Format::Time(_) => {
                read_date(stored.unwrap_or(shown), is_1904)
                    .or_else(|| read_time(stored.unwrap_or(shown)))
            }
            _ if stored.is_some() => stored?.parse().ok().filter(|it: &f64| it.is_finite()),
            Format::Number(_) => {
                // The format may scale by thousands, and may have words of its own.
                let value = read_back(shown)?;
                let scale = read_back(&format.display(1e12, is_1904)).map_or(1.0, |it| 1e12 / it);
                let scaled = number(
                    value
                        * [1e3, 1e6, 1e9]
                            .into_iter()
                            .find(|it| (scale / it - 1.0).abs() < 1e-6)
                            .unwrap_or(1.0),
                )
                .parse()
                .ok()?;
                let sample = format.display(scaled, is_1904);
                let is_own = |it: char| {
                    it.is_ascii_digit() || "+-−.,%() eE".contains(it) || sample.contains(it)
                };
                shown.chars().all(is_own).then_some(scaled)
            }
            Format::General | Format::Text | Format::Hidden => {
                let value = read_back(shown).filter(|_| {
                    shown.chars().all(|it| it.is_ascii_digit() || "+-−.,%eE".contains(it))
                })?;
                // In an empty cell, 007 or 1e5 is more likely a code.
                let is_plain = shown.parse::<f64>().is_ok()
                    && number(value)
                        == if shown.contains('.') {
                            shown.trim_end_matches('0').trim_end_matches('.')
                        } else {
                            shown
                        };
                (is_number || is_plain).then_some(value)
            }
        }
    }

    /// What stays of the old text keeps its fonts.
    fn text(&self, text: &str) -> Result<Value> {
        if text.encode_utf16().count() > MAX_TEXT {
            return Err(self.fault(&format!(
                "would have over {MAX_TEXT} characters, Excel's limit. Shorten it."
            )));
        }
        let (style, prefix) = (&self.book.look(self.look).style, self.prefix);
        let runs =
            scan::runs(self.old.and_then(|it| self.book.string_of(it)).unwrap_or_default(), style)?;
        // A cell shows no bold, italics or links, so what looks like their marks is text.
        let signs = [('*', '\u{F8F0}'), ('`', '\u{F8F1}'), ('[', '\u{F8F2}')];
        let hide = |text: &str| {
            signs.iter().fold(text.to_owned(), |text, it| text.replace(it.0, &it.1.to_string()))
        };
        let old = Paragraph::of(
            runs.iter().map(|it| Span::text(hide(&it.span.text), &it.span.style)).collect(),
        );
        let mut change = rewrite(&old, &hide(text), &[], None)?;

        let mut pieces = Vec::<(String, String)>::new();
        let middle = old.spans.iter().enumerate().flat_map(|(index, span)| {
            change.spans.remove(&index).unwrap_or_else(|| vec![Run::whole(span, Fate::Kept)])
        });
        let all: Vec<_> = middle.collect();
        for run in change
            .first
            .iter()
            .chain(&all)
            .chain(&change.last)
            .filter(|it| it.fate != Fate::Deleted)
        {
            let own = run
                .like
                .and_then(|like| old.spans.iter().position(|it| std::ptr::eq(it, like)))
                .map(|it| &runs[it]);
            let properties = match own.map_or(("", style), |it| (it.properties, &it.span.style)) {
                (properties, given) if *given == run.style => properties.into(),
                (properties, _) => font(properties, &run.style, prefix)?,
            };
            match pieces.last_mut().filter(|it| it.0 == properties) {
                Some(last) => last.1 += &run.text,
                None => pieces.push((properties, run.text.clone())),
            }
        }
        let element = |text: &str| {
            let text = signs.iter().fold(text.replace("_x", "_x005F_x"), |text, it| {
                text.replace(it.1, &it.0.to_string())
            });
            format!(r#"<{prefix}t xml:space="preserve">{}</{prefix}t>"#, escaped(&text))
        };
        Ok(Value::Text(match &pieces[..] {
            [(properties, text)] if properties.is_empty() => element(text),
            _ => pieces
                .iter()
                .map(|(properties, text)| {
                    format!("<{prefix}r>{properties}{}</{prefix}r>", element(text))
                })
                .collect(),
        }))
    }

    fn fault(&self, what: &str) -> holdall_base::Error {
        refused(format!("{} {what}", address(self.position)))
    }
}

fn split_stored(text: &str) -> (&str, Option<&str>) {
    text.strip_suffix(')')
        .and_then(|it| it.split_once(STORED))
        .map_or((text, None), |(shown, stored)| (shown.trim(), Some(stored)))
}

/// A run's `rPr`, struck or shifted as `style` is.
fn font(properties: &str, style: &Style, prefix: &str) -> Result<String> {
    let (mut scanner, mut xml) = (scan::Scanner::new(properties), String::new());
    while let Some(tag) = scanner.next_tag("")? {
        xml.extend(
            (!matches!(tag.name(), "rPr" | "strike" | "vertAlign"))
                .then(|| format!("<{prefix}{}{}/>", tag.name(), tag.attributes_but(&[]))),
        );
    }
    xml.extend(style.struck.then(|| format!("<{prefix}strike/>")));
    xml.extend((style.shift != Shift::None).then(|| {
        format!(
            r#"<{prefix}vertAlign val="{}script"/>"#,
            if style.shift == Shift::Up { "super" } else { "sub" }
        )
    }));
    Ok(format!("<{prefix}rPr>{xml}</{prefix}rPr>"))
}
