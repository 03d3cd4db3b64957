//! What a tool gives back.

use holdall_manifest::snake_case;
use wasmtime::component::Val;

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
}

impl Output {
    /// All its text.
    pub fn text(&self) -> String {
        let texts = self.content.iter().map(|Content::Text(text)| &**text);
        texts.collect::<Vec<_>>().join("\n")
    }
}

/// Turns a function's return value into a result. An `err` is a failure.
pub(crate) fn of(tool: &Tool, returned: Option<Val>, budget: usize) -> Result<Output> {
    let mut value = match returned {
        Some(Val::Result(Ok(value))) => value.map(|value| *value),
        Some(Val::Result(Err(value))) => {
            let Error { code, message } = failure(value.map(|value| *value));
            return Err(code.because(within(budget, message)));
        }
        plain => plain,
    };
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

fn within(budget: usize, mut text: String) -> String {
    let whole = text.len();
    if whole > budget + GRACE_BYTES {
        text.truncate(text.floor_char_boundary(budget));
        let shown = text.len();
        text.push_str(&format!("\n… Cut at {shown} of {whole} bytes. Ask for less at once."));
    }
    text
}
