//! Changing, adding and deleting the cells of a notebook, in the layout that its JSON has.

use std::collections::HashMap;
use std::ops::Range;

use holdall_base::Result;
use holdall_text::{changed_runs, fnv1a};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::pairing::pair;
use super::splices::Splices;
use crate::errors::{damaged, refused};
use crate::notebook::{self, Cell, LEFT_OUT, split_data};
use crate::parts::Batch;

type Object<'a> = HashMap<String, &'a RawValue>;

/// A cell of the new Markdown.
struct Draft<'a> {
    marker: &'a str,
    kind: &'a str,
    /// All that follows its marker.
    text: String,
}

/// How the file writes JSON.
struct Layout<'a> {
    /// One level's. None if it is all on one line.
    indent: Option<&'a str>,
    line_end: &'a str,
    is_ascii: bool,
}

pub(crate) fn edit(bytes: &[u8], markdown: &str) -> Result<Vec<u8>> {
    let (old, text) = (notebook::cells(bytes)?, str::from_utf8(bytes).map_err(damaged)?);
    let root: Object<'_> =
        serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(damaged)?;
    let list = root.get("cells").ok_or_else(|| {
        refused("it is in the format of before 2015. Ask the user to save it again with Jupyter.")
    })?;
    let stored: Vec<&RawValue> = serde_json::from_str(list.get()).map_err(damaged)?;
    let (layout, drafts) =
        (Layout::of(text), drafts(markdown.trim_start_matches(Batch::NO_TEXT), &old)?);
    let has_ids =
        root.get("nbformat_minor").is_some_and(|it| it.get().parse().is_ok_and(|it: u32| it >= 5));

    let mut cells = Vec::new();
    for (from, draft) in pairs(&old, &drafts) {
        let source = source(draft, from.map(|it| &old[it]))?;
        cells.push(
            match from.filter(|it| {
                old[*it].kind == draft.kind || draft.kind != "code" && old[*it].kind != "code"
            }) {
                Some(index) => {
                    layout.changed(stored[index].get(), &old[index], draft.kind, source)?
                }
                None => {
                    let earlier: Value = from
                        .and_then(|it| serde_json::from_str(stored[it].get()).ok())
                        .unwrap_or_default();
                    let mut ids = (cells.len()..).map(|it| {
                        format!("{:08x}", fnv1a(format!("{it} {}", draft.text).bytes()) as u32)
                    });
                    let id = earlier["id"]
                        .as_str()
                        .map(Into::into)
                        .or_else(|| ids.find(|it| !text.contains(it)).filter(|_| has_ids));
                    layout.json(
                        &new_cell(
                            draft.kind,
                            id,
                            earlier.get("metadata"),
                            &source.or(from.map(|it| old[it].source.clone())).unwrap_or_default(),
                        ),
                        2,
                    )
                }
            },
        );
    }
    let (inner, outer) = (layout.line_start(2), layout.line_start(1));
    let between = match stored[..] {
        [first, second, ..] => text[place(text, first).end..place(text, second).start].into(),
        _ => format!(",{inner}"),
    };
    let mut splices = Splices::new(text);
    match stored.first().zip(stored.last()).filter(|_| !cells.is_empty()) {
        Some((first, last)) => {
            splices.replace(place(text, first).start..place(text, last).end, cells.join(&between))
        }
        None if cells.is_empty() => splices.replace(place(text, list), "[]".into()),
        None => {
            splices.replace(place(text, list), format!("[{inner}{}{outer}]", cells.join(&between)))
        }
    }
    Ok(splices.finish().into())
}

/// Where a value that was read from `text` is in it.
fn place(text: &str, value: &RawValue) -> Range<usize> {
    let start = value.get().as_ptr() as usize - text.as_ptr() as usize;
    start..start + value.get().len()
}

fn drafts<'a>(markdown: &'a str, old: &[Cell]) -> Result<Vec<Draft<'a>>> {
    let mut drafts = Vec::<Draft<'_>>::new();
    let is_quoted =
        |line: &str| old.iter().any(|it| it.body.contains(line) || it.outputs.contains(line));
    for line in markdown.split_inclusive('\n') {
        let kind = line
            .trim_end()
            .strip_prefix("<!-- Cell")
            .and_then(|it| it.strip_suffix("-->")?.split_once(':'))
            .map(|it| it.1.split(',').next().unwrap_or_default().trim());
        match (kind.filter(|_| !is_quoted(line.trim_end())), drafts.last_mut()) {
            (Some(kind @ ("code" | "markdown" | "raw")), _) => {
                drafts.push(Draft { marker: line.trim_end(), kind, text: String::new() })
            }
            (Some(kind), _) => {
                return Err(refused(format!(
                    "a cell is `code`, `markdown` or `raw`, and not {kind:?}."
                )));
            }
            (None, Some(draft)) => draft.text += line,
            (None, None) if line.trim().is_empty() => {}
            (None, None) => {
                return Err(refused(
                    "text would come before the first cell. Start a new cell with a line such as `<!-- Cell: markdown -->`.",
                ));
            }
        }
    }
    Ok(drafts)
}

/// Each draft, with the index of the cell that it was.
fn pairs<'d, 'a>(old: &[Cell], drafts: &'d [Draft<'a>]) -> Vec<(Option<usize>, &'d Draft<'a>)> {
    let old_texts: Vec<_> = old.iter().map(|it| format!("{}\n\n{}", it.body, it.outputs)).collect();
    let same = changed_runs(
        old.iter().zip(&old_texts).map(|it| (&*it.0.kind, it.1.trim())),
        drafts.iter().map(|it| (it.kind, it.text.trim())),
    );
    let mut origins = super::pairing::origins(&same, drafts.len());
    for (removed, added) in same {
        // The marker weighs in, since a cell that is rewritten whole keeps nothing else.
        let named =
            |marker: &str, text: &str| format!("{} {text}", marker.replace([' ', ':', ','], ""));
        let before: Vec<_> =
            removed.clone().map(|it| named(&old[it].marker, &old_texts[it])).collect();
        let after: Vec<_> =
            drafts[added.clone()].iter().map(|it| named(it.marker, &it.text)).collect();
        for (from, to) in pair(
            &before.iter().map(|it| &**it).collect::<Vec<_>>(),
            &after.iter().map(|it| &**it).collect::<Vec<_>>(),
        ) {
            to.into_iter()
                .for_each(|to| origins[added.start + to] = from.map(|it| removed.start + it));
        }
    }
    origins.into_iter().zip(drafts).collect()
}

/// A draft's source. None if it is as the old cell's.
fn source(draft: &Draft<'_>, old: Option<&Cell>) -> Result<Option<String>> {
    let (outputs, text) = (
        old.map_or("", |it| it.outputs.trim()),
        draft.text.trim_start_matches(['\r', '\n']).trim_end(),
    );
    if old.is_some_and(|it| {
        text.strip_suffix(outputs).is_some_and(|rest| rest.trim() == it.body.trim())
    }) {
        return Ok(None);
    }
    let fence = &text[..text.len() - text.trim_start_matches('`').len()];
    if draft.kind != "code" && old.is_none_or(|it| it.kind != "code") || fence.len() < 3 {
        let (pictures, mut pieces) =
            (old.map(|it| split_data(&it.source).1).unwrap_or_default(), text.split(LEFT_OUT));
        return match text.matches(LEFT_OUT).count() {
            0 => Ok(Some(text.into())),
            count if count == pictures.len() => Ok(Some(
                pictures
                    .iter()
                    .flat_map(|it| [pieces.next().unwrap_or_default(), it])
                    .collect::<String>()
                    + pieces.next().unwrap_or_default(),
            )),
            _ => Err(refused(
                "the cell has pictures pasted into it, and the edit does not keep them all. Read it with `view: raw`, and edit that.",
            )),
        };
    }
    let inner = format!("{}\n", &text[text.find('\n').unwrap_or(text.len())..]);
    let inner = inner
        .strip_suffix(&format!("{outputs}\n"))
        .filter(|_| !outputs.is_empty())
        .map_or(&*inner, |it| it)
        .trim_end();
    match inner
        .strip_suffix(&format!("\n{fence}"))
        .filter(|it| !it.contains(&format!("\n{fence}\n\n")))
    {
        Some(code) => Ok(Some(code.strip_prefix('\n').unwrap_or(code).into())),
        None => Err(refused(
            "what follows a cell's code is its output, which cannot be edited. To add a cell, start it with a line such as `<!-- Cell: code -->`, after the output.",
        )),
    }
}

fn new_cell(kind: &str, id: Option<String>, metadata: Option<&Value>, source: &str) -> Value {
    let (is_code, lines): (_, Vec<_>) = (kind == "code", source.split_inclusive('\n').collect());
    let fields = [
        ("cell_type", Some(json!(kind))),
        ("execution_count", is_code.then_some(Value::Null)),
        ("id", id.map(Value::from)),
        ("metadata", Some(metadata.cloned().unwrap_or(json!({})))),
        ("outputs", is_code.then(|| json!([]))),
        ("source", Some(json!(lines))),
    ];
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

impl<'a> Layout<'a> {
    fn of(text: &'a str) -> Self {
        let second_line = text.trim_end().split_once('\n').map(|it| it.1);
        Self {
            indent: second_line
                .map(|it| &it[..it.len() - it.trim_start_matches([' ', '\t']).len()]),
            line_end: if text.contains("\r\n") { "\r\n" } else { "\n" },
            is_ascii: text.is_ascii()
                && text
                    .match_indices("\\u")
                    .any(|it| !text[it.0..].starts_with("\\u00") || text[it.0 + 4..] >= *"8"),
        }
    }

    fn line_start(&self, depth: usize) -> String {
        self.indent.map(|it| format!("{}{}", self.line_end, it.repeat(depth))).unwrap_or_default()
    }

    fn json(&self, value: &Value, depth: usize) -> String {
        let mut bytes = Vec::new();
        let formatter = serde_json::ser::PrettyFormatter::with_indent(
            self.indent.unwrap_or_default().as_bytes(),
        );
        let _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter));
        let text = String::from_utf8_lossy(&bytes).replace('\n', &self.line_start(depth));
        let escaped = |it: char| {
            if it.is_ascii() || !self.is_ascii {
                it.into()
            } else {
                it.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|it| format!("\\u{it:04x}"))
                    .collect::<String>()
            }
        };
        text.chars().map(escaped).collect()
    }

    /// A cell's JSON with a new kind or source. Outputs of other code are not kept.
    fn changed(
        &self,
        stored: &str,
        old: &Cell,
        kind: &str,
        source: Option<String>,
    ) -> Result<String> {
        let (fields, mut splices): (Object<'_>, _) =
            (serde_json::from_str(stored).map_err(damaged)?, Splices::new(stored));
        let mut set = |name: &str, value: Value| {
            fields
                .get(name)
                .into_iter()
                .for_each(|it| splices.replace(place(stored, it), self.json(&value, 3)))
        };
        if kind != old.kind {
            set("cell_type", json!(kind));
        }
        if let Some(source) = source {
            // The Markdown does not show the blank lines at the end.
            let shown = if old.kind == "code" {
                old.source.trim_end_matches(['\n', '\r'])
            } else {
                old.source.trim_end()
            };
            let source = source + &old.source[shown.len()..];
            let is_whole = fields.get("source").is_some_and(|it| it.get().starts_with('"'));
            set(
                "source",
                if is_whole { json!(source) } else { source.split_inclusive('\n').collect() },
            );
            set("outputs", json!([]));
            set("execution_count", Value::Null);
        }
        Ok(splices.finish())
    }
}
