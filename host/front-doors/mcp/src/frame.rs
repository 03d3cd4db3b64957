//! From a line of input to a message. A line that is no message gets an error, and ends nothing.

use std::collections::HashMap;

use holdall_json::{MAX_MESSAGE_VALUES, repaired};
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, ServerJsonRpcMessage};
use serde_json::Value;
use serde_json::value::RawValue;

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
    if line.len() > MAX_MESSAGE_VALUES && holdall::count_json_values(line) > MAX_MESSAGE_VALUES {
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
    let message =
        format!("too-large: a message may have {MAX_MESSAGE_VALUES} JSON values. Send less.");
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
