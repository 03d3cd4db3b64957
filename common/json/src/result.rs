//! What a tool has returned, as its caller is given it.

use holdall_base::{Code, Error, Result};
use holdall_manifest::{Tool, snake_case};
use serde_json::{Value, json};

use crate::val::Val;

/// What a function has returned, without its `ok`. An `err` is a failure.
pub fn success(returned: Option<Val>) -> Result<Option<Val>> {
    match returned {
        Some(Val::Result(Ok(value))) => Ok(value.map(|value| *value)),
        Some(Val::Result(Err(value))) => Err(failure(value.map(|value| *value))),
        plain => Ok(plain),
    }
}

/// A string as it is, and any other value as JSON.
pub fn text_of(tool: &Tool, mut value: Option<Val>) -> String {
    if let Some(value) = value.as_mut().filter(|_| !tool.traits.omit_if_none.is_empty()) {
        omit_nones(value, &tool.traits.omit_if_none);
    }
    value.map_or_else(|| "Done.".into(), text)
}

/// A returned value.
pub fn of(value: Val) -> Value {
    let case = |name: &str, payload: Option<Box<Val>>| match payload {
        Some(payload) => json!({ snake_case(name): of(*payload) }),
        None => snake_case(name).into(),
    };
    match value {
        Val::Bool(it) => it.into(),
        Val::S8(it) => it.into(),
        Val::U8(it) => it.into(),
        Val::S16(it) => it.into(),
        Val::U16(it) => it.into(),
        Val::S32(it) => it.into(),
        Val::U32(it) => it.into(),
        Val::S64(it) => it.into(),
        Val::U64(it) => it.into(),
        // By way of its shortest decimal, or 0.1 would gain nine digits.
        Val::Float32(it) => float(it.to_string().parse().unwrap_or(it.into())),
        Val::Float64(it) => float(it),
        Val::Char(it) => it.to_string().into(),
        Val::String(it) => it.into(),
        Val::List(items) | Val::Tuple(items) => items.into_iter().map(of).collect(),
        Val::Record(fields) => {
            fields.into_iter().map(|(name, value)| (snake_case(&name), of(value))).collect()
        }
        Val::Enum(name) => case(&name, None),
        Val::Variant(name, payload) => case(&name, payload),
        Val::Result(Ok(payload)) => case("ok", payload),
        Val::Result(Err(payload)) => case("err", payload),
        Val::Flags(names) => names.iter().map(|name| snake_case(name)).collect(),
        Val::Option(Some(inner)) => of(*inner),
        Val::Option(None) => Value::Null,
    }
}

/// JSON has no number for NaN or an infinity.
fn float(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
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
        other => of(other).to_string(),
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
pub fn coded(text: String, otherwise: Code) -> Error {
    let coded =
        text.split_once(": ").and_then(|(code, rest)| Some(Code::named(code)?.because(rest)));
    coded.unwrap_or_else(|| otherwise.because(text))
}
