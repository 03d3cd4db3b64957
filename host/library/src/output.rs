//! What a tool gives back.

use holdall_addresses::Artifacts;
use holdall_engine::{Remarks, json};
use holdall_manifest::snake_case;
use wasmtime::component::Val;

use crate::{Code, Error, Result, Tool};

/// A successful result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    pub content: Vec<Content>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Content {
    Text(String),
    /// PNG, JPEG, GIF or WebP, decoded in full and within the limits.
    Image {
        mime_type: String,
        bytes: Vec<u8>,
    },
    /// A PDF.
    File {
        mime_type: String,
        bytes: Vec<u8>,
    },
    /// WAV, MP3, Ogg or FLAC, by its first bytes.
    Audio {
        mime_type: String,
        bytes: Vec<u8>,
    },
    /// Text with a name of its own.
    Resource {
        uri: String,
        mime_type: String,
        text: String,
    },
}

impl Content {
    /// What a model that takes only text should be given of it.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Resource { text, .. } => Some(text),
            _ => None,
        }
    }
}

impl Output {
    /// All its text.
    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.content.iter().filter_map(Content::text)
    }
}

/// Turns a function's return value into content. An `err` is a failure.
pub(crate) fn of(
    tool: &Tool,
    returned: Option<Val>,
    as_content: impl FnOnce(&Val) -> Option<Vec<Content>>,
) -> Result<Vec<Content>> {
    let mut value = match returned {
        Some(Val::Result(Ok(value))) => value.map(|value| *value),
        Some(Val::Result(Err(value))) => return Err(failure(value.map(|value| *value))),
        plain => plain,
    };
    if let Some(content) = value.as_ref().and_then(as_content) {
        return Ok(content);
    }
    if let Some(value) = value.as_mut().filter(|_| !tool.traits.omit_if_none.is_empty()) {
        omit_nones(value, &tool.traits.omit_if_none);
    }
    Ok(vec![Content::Text(value.map_or_else(|| "Done.".into(), text))])
}

fn omit_nones(value: &mut Val, names: &[String]) {
    match value {
        Val::Record(fields) => {
            fields.retain(|(name, value)| {
                !(*value == Val::Option(None) && names.contains(&snake_case(name)))
            });
            fields.iter_mut().for_each(|(_, value)| omit_nones(value, names));
        }
        Val::List(items) => items.iter_mut().for_each(|item| omit_nones(item, names)),
        Val::Option(Some(inner)) => omit_nones(inner, names),
        _ => {}
    }
}

fn text(value: Val) -> String {
    match value {
        Val::String(text) => text,
        other => json::of(other).to_string(),
    }
}

/// A `failure` record keeps its code.
fn failure(value: Option<Val>) -> Error {
    if let Some(Val::Record(fields)) = &value
        && let [(_, Val::Enum(code)), (_, Val::String(message))] = &fields[..]
        && let Some(code) = Code::named(code)
    {
        return if code == Code::Stale {
            conflict_or_stale(message)
        } else {
            code.because(message)
        };
    }
    coded(value.map_or_else(|| "the tool failed, and gave no cause.".into(), text), Code::Internal)
}

/// A guest is told of a conflict as `stale`, with the true code in front of the message.
fn conflict_or_stale(message: &str) -> Error {
    message
        .strip_prefix("conflict: ")
        .map_or_else(|| Code::Stale.because(message), |it| Code::Conflict.because(it))
}

/// With the code that it starts with, if it does.
pub(crate) fn coded(text: String, otherwise: Code) -> Error {
    let coded =
        text.split_once(": ").and_then(|(code, rest)| Some(Code::named(code)?.because(rest)));
    coded.unwrap_or_else(|| otherwise.because(text))
}

/// Brings a result's text within the budget.
pub(crate) fn fitted(
    result: Result<Vec<Content>>,
    budget: usize,
    artifacts: &Artifacts<'_>,
) -> Result<Output> {
    let mut output = Output {
        content: result.map_err(|error| match error.message.len() > budget {
            true => error.code.because(abridged(&error.message, budget, artifacts)),
            false => error,
        })?,
    };
    if output.texts().map(str::len).sum::<usize>() > budget {
        let text = abridged(&output.text(), budget, artifacts);
        output.content.retain(|it| it.text().is_none());
        output.content.insert(0, Content::Text(text));
    } else if output.content.len() > 1 {
        // A model's API refuses an empty block.
        output.content.retain(|it| *it != Content::Text(String::new()));
    }
    Ok(output)
}

/// Adds the host's own lines to the end of a result.
pub(crate) fn with_remarks(mut result: Result<Output>, remarks: &Remarks) -> Result<Output> {
    for line in
        remarks.finish(|| result.as_ref().map_or_else(|it| it.message.clone(), Output::text))
    {
        match result.as_mut().map(|output| &mut output.content) {
            Ok(content) => match content.last_mut() {
                Some(Content::Text(text)) => *text += &format!("\n{line}"),
                _ => content.push(Content::Text(line)),
            },
            Err(error) => error.message += &format!("\n{line}"),
        }
    }
    result
}

/// Its head and its tail, in whole lines where it has them, and where the rest is.
fn abridged(text: &str, budget: usize, artifacts: &Artifacts<'_>) -> String {
    let room = budget - 300;
    let (head, tail) = (
        &text[..text.floor_char_boundary(room * 2 / 3)],
        &text[text.ceil_char_boundary(text.len() - room / 3)..],
    );
    let head = head.rfind('\n').filter(|at| *at > head.len() / 2).map_or(head, |at| &head[..at]);
    let tail = tail.find('\n').filter(|at| *at < tail.len() / 2).map_or(tail, |at| &tail[at + 1..]);
    let rest = match artifacts.save_result(text) {
        Ok(saved) => {
            let call = serde_json::json!({"file_path": saved.address, "offset": head.lines().count().max(1)});
            format!("All of it is saved: grep it, or continue with read {call}")
        }
        Err(error) => {
            format!("It could not be saved ({:.150}). Ask for less at once.", error.message)
        }
    };
    format!(
        "{head}\n… {} of {} bytes are left out here. {rest}\n{tail}",
        text.len() - head.len() - tail.len(),
        text.len()
    )
}
