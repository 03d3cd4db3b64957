//! What a tool gives back.

use holdall_manifest::snake_case;
use wasmtime::component::Val;

use crate::media::Gate;
use crate::{Code, Error, Result, Tool, json};

/// A tool pages to the budget. Past this much more, the host cuts.
const GRACE_BYTES: usize = 4096;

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
}

impl Output {
    /// All its text.
    pub fn text(&self) -> String {
        let texts = self
            .content
            .iter()
            .filter_map(|it| if let Content::Text(text) = it { Some(&**text) } else { None });
        texts.collect::<Vec<_>>().join("\n")
    }
}

/// Turns a function's return value into a result. An `err` is a failure.
pub(crate) fn of(
    tool: &Tool,
    returned: Option<Val>,
    budget: usize,
    gate: &Gate<'_>,
) -> Result<Output> {
    let mut value = match returned {
        Some(Val::Result(Ok(value))) => value.map(|value| *value),
        Some(Val::Result(Err(value))) => {
            let Error { code, message } = failure(value.map(|value| *value));
            return Err(code.because(within(budget, message)));
        }
        plain => plain,
    };
    if let Some(mut content) = value.as_ref().and_then(|value| gate.contents(value)) {
        share(budget, &mut content);
        return Ok(Output { content });
    }
    if let Some(Val::Record(fields)) = &mut value {
        let may_go = |name: &str| tool.traits.omit_if_none.contains(&snake_case(name));
        fields.retain(|(name, value)| !(*value == Val::Option(None) && may_go(name)));
    }
    let text = value.map_or_else(|| "Done.".into(), text);
    Ok(Output { content: vec![Content::Text(within(budget, text))] })
}

fn text(value: Val) -> String {
    match value {
        Val::String(text) => text,
        other => json::of(other).to_string(),
    }
}

/// A `failure` record keeps its code, and so does a string that starts with one.
fn failure(value: Option<Val>) -> Error {
    if let Some(Val::Record(fields)) = &value
        && let [(_, Val::Enum(code)), (_, Val::String(message))] = &fields[..]
        && let Some(code) = Code::named(code)
    {
        return code.because(message);
    }
    let text = value.map_or_else(|| "the tool failed, and gave no cause.".into(), text);
    let coded =
        text.split_once(": ").and_then(|(code, rest)| Some(Code::named(code)?.because(rest)));
    coded.unwrap_or_else(|| Code::Internal.because(text))
}

/// The texts have one budget between them. None is left empty, which a model's API would refuse.
fn share(budget: usize, content: &mut Vec<Content>) {
    let mut left = Some(budget + GRACE_BYTES);
    content.retain_mut(|block| {
        let Content::Text(text) = block else { return true };
        let Some(room) = left else { return false };
        left = room.checked_sub(text.len());
        if left.is_none() {
            cut(text, room.saturating_sub(GRACE_BYTES));
        }
        !text.is_empty()
    });
}

fn within(budget: usize, mut text: String) -> String {
    if text.len() > budget + GRACE_BYTES {
        cut(&mut text, budget);
    }
    text
}

fn cut(text: &mut String, room: usize) {
    let (whole, shown) = (text.len(), text.floor_char_boundary(room));
    text.truncate(shown);
    text.push_str(&format!("\n… Cut at {shown} of {whole} bytes. Ask for less at once."));
}
