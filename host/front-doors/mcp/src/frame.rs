//! From a line of input to a message. A line that is no message gets an error, and ends nothing.

use std::borrow::Cow;
use std::collections::HashMap;

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, ServerJsonRpcMessage};
use serde_json::Value;
use serde_json::value::RawValue;

const MAX_VALUES: usize = 500_000;

/// Marks a request whose text had to be repaired before it could be parsed.
#[derive(Clone)]
pub(crate) struct NotUnicode;

pub(crate) enum Frame {
    Message(Box<ClientJsonRpcMessage>),
    /// The reply to a line that is no message.
    Refusal(Box<ServerJsonRpcMessage>),
}

impl Frame {
    pub(crate) fn refusal(error: ErrorData, id: Option<&Value>) -> Self {
        let id = id.and_then(|id| serde_json::from_value(id.clone()).ok());
        Self::Refusal(Box::new(ServerJsonRpcMessage::error(error, id)))
    }
}

pub(crate) fn parse(line: &[u8]) -> Vec<Frame> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Vec::new();
    }
    if line.len() > MAX_VALUES && holdall::count_json_values(line) > MAX_VALUES {
        return vec![too_many_values(line)];
    }
    if let Ok(message) = serde_json::from_slice(line) {
        return vec![Frame::Message(message)];
    }
    let repaired = repaired(line);
    let is_repaired = repaired.as_bytes() != line;
    match serde_json::from_str(&repaired) {
        // Revision 2025-03-26 lets a client send several at once. Each is answered on its own.
        Ok(Value::Array(batch)) if !batch.is_empty() => {
            batch.into_iter().filter_map(|value| message(value, is_repaired)).collect()
        }
        Ok(value) => message(value, is_repaired).into_iter().collect(),
        Err(error) => vec![Frame::refusal(ErrorData::parse_error(error.to_string(), None), None)],
    }
}

fn too_many_values(line: &[u8]) -> Frame {
    let members: Option<HashMap<&str, &RawValue>> = serde_json::from_slice(line).ok();
    let id =
        members.and_then(|it| it.get("id").filter(|id| id.get().len() < 1000)?.get().parse().ok());
    let message = format!("too-large: a message may have {MAX_VALUES} JSON values. Send less.");
    Frame::refusal(ErrorData::invalid_request(message, None), id.as_ref())
}

/// None for a faulty notification or response, which may not be answered.
fn message(value: Value, is_repaired: bool) -> Option<Frame> {
    let has = |key| value.get(key).is_some();
    let is_unanswerable = has("method") && !has("id") || has("result") || has("error");
    let id = value.get("id").cloned();
    match serde_json::from_value(value) {
        Ok(ClientJsonRpcMessage::Request(mut request)) if is_repaired => {
            request.request.extensions_mut().insert(NotUnicode);
            Some(Frame::Message(Box::new(ClientJsonRpcMessage::Request(request))))
        }
        Ok(message) => Some(Frame::Message(Box::new(message))),
        Err(_) if is_unanswerable => None,
        Err(_) => {
            let error = ErrorData::invalid_request("this is not a JSON-RPC 2.0 request", None);
            Some(Frame::refusal(error, id.as_ref()))
        }
    }
}

/// It is borrowed if nothing was wrong.
pub(crate) fn repaired(json: &[u8]) -> Cow<'_, str> {
    without_lone_surrogates(String::from_utf8_lossy(json))
}

/// Replaces each escape that is half of a surrogate pair with `\ufffd`.
fn without_lone_surrogates(mut json: Cow<'_, str>) -> Cow<'_, str> {
    let unit = |json: &str, at: usize| {
        u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        at += match (json.as_bytes()[at], unit(&json, at)) {
            (_, Some(0xD800..=0xDBFF)) if matches!(unit(&json, at + 6), Some(0xDC00..=0xDFFF)) => {
                12
            }
            (_, Some(0xD800..=0xDFFF)) => {
                json.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            (b'\\', _) => 2,
            _ => 1,
        };
    }
    json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let repaired =
            without_lone_surrogates(r"\ud83d\ude00 \\ud83d é\ud83d \ude00\ud83d\u0041 \".into());
        assert_eq!(repaired, r"\ud83d\ude00 \\ud83d é\ufffd \ufffd\ufffd\u0041 \");
    }
}
