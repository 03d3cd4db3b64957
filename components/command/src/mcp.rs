//! MCP on stdin and stdout, one request at a time.
//!
//! The host's MCP library needs threads and timers, which a component does not have. This is the
//! part of the protocol that a server of tools must speak, with and without `initialize`.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use holdall_base::{Code, Error, Result};
use holdall_json::{Format, MAX_MESSAGE_BYTES, MAX_MESSAGE_VALUES, count_json_values, repaired};
use serde_json::{Value, json};
use wasip2::cli::stdin;

use crate::terminal;
use crate::tools::Tools;

/// Those that start with `initialize`, the latest last.
const WITH_HANDSHAKE: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
/// In this one, each request names its revision.
const STATELESS: &str = "2026-07-28";
const INSTRUCTIONS: &str = "Paths are literal, and relative to the first granted folder. Find with grep and glob, then \
    read only the lines that you need. A result that is cut ends with the call that continues it. A failure starts with \
    a code and says what to do next.";

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const UNSUPPORTED_REVISION: i32 = -32022;

/// A result, or a JSON-RPC error.
type Outcome = std::result::Result<Value, Value>;

/// Serves until the input ends, or the client stops reading.
pub(crate) fn serve(tools: &Tools) -> Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, stdin::get_stdin());
    let failed = |error| Error::io("cannot read the input", &error);
    loop {
        let mut line = Vec::new();
        let replies = match input
            .by_ref()
            .take(MAX_MESSAGE_BYTES)
            .read_until(b'\n', &mut line)
            .map_err(failed)? as u64
        {
            0 => return Ok(()),
            MAX_MESSAGE_BYTES if !line.ends_with(b"\n") => {
                input.skip_until(b'\n').map_err(failed)?;
                vec![refusal(
                    INVALID_REQUEST,
                    format!("a message may have {} MiB at most", MAX_MESSAGE_BYTES >> 20),
                )]
            }
            _ => replies_to(tools, &line),
        };
        if replies.iter().any(|reply| terminal::write_line(&reply.to_string()).is_err()) {
            return Ok(());
        }
    }
}

/// A result as `tools/call` gives it.
pub(crate) fn called(result: &Result<String>) -> Value {
    let text = result.as_ref().map_or_else(Error::to_string, Clone::clone);
    json!({"content": [{"type": "text", "text": text}], "isError": result.is_err()})
}

fn replies_to(tools: &Tools, line: &[u8]) -> Vec<Value> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Vec::new();
    } else if count_json_values(line) > MAX_MESSAGE_VALUES {
        return vec![refusal(
            INVALID_REQUEST,
            format!("too-large: a message may have {MAX_MESSAGE_VALUES} JSON values. Send less."),
        )];
    }
    let text = repaired(line);
    let reply = |message| reply_to(tools, message, matches!(text, Cow::Owned(_)));
    match serde_json::from_str(&text) {
        // Revision 2025-03-26 lets a client send several at once. Each is answered on its own.
        Ok(Value::Array(batch)) if !batch.is_empty() => {
            batch.into_iter().filter_map(reply).collect()
        }
        Ok(message) => reply(message).into_iter().collect(),
        Err(error) => vec![refusal(PARSE_ERROR, error.to_string())],
    }
}

/// None for a notification or a response.
fn reply_to(tools: &Tools, mut message: Value, is_repaired: bool) -> Option<Value> {
    let has = |key| message.get(key).is_some();
    if has("method") && !has("id") || has("result") || has("error") {
        return None;
    }
    let params =
        message.get_mut("params").map(Value::take).filter(Value::is_object).unwrap_or_default();
    let (id, method) = (&message["id"], message["method"].as_str());
    let outcome = match method
        .filter(|_| message["jsonrpc"] == "2.0" && (id.is_string() || id.is_number()))
    {
        Some(method) => answer(tools, method, params, is_repaired),
        None => Err(error(INVALID_REQUEST, "this is not a JSON-RPC 2.0 request")),
    };
    let (key, value) = outcome.map_or_else(|error| ("error", error), |result| ("result", result));
    Some(json!({"jsonrpc": "2.0", "id": id, key: value}))
}

fn answer(tools: &Tools, method: &str, mut params: Value, is_repaired: bool) -> Outcome {
    let supported = [&WITH_HANDSHAKE[..], &[STATELESS]].concat();
    let revision =
        params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str().map(String::from);
    if let Some(requested) = revision.as_deref().filter(|it| !supported.contains(it)) {
        let data = json!({"requested": requested, "supported": supported});
        return Err(
            json!({"code": UNSUPPORTED_REVISION, "message": "Unsupported protocol version", "data": data}),
        );
    }
    let (server, capabilities) =
        (json!({"name": "holdall", "version": env!("CARGO_PKG_VERSION")}), json!({"tools": {}}));
    let mut result = match method {
        "initialize" => {
            let agreed = WITH_HANDSHAKE
                .iter()
                .find(|it| params["protocolVersion"] == **it)
                .or(WITH_HANDSHAKE.last());
            json!({"protocolVersion": agreed, "capabilities": capabilities, "serverInfo": server, "instructions": INSTRUCTIONS})
        }
        "server/discover" => json!({
            "supportedVersions": supported,
            "capabilities": capabilities,
            "instructions": INSTRUCTIONS,
            "_meta": {"io.modelcontextprotocol/serverInfo": server},
        }),
        "ping" => json!({}),
        "tools/list" => {
            json!({"tools": tools.on_offer().map(|it| Format::Mcp.definition(it)).collect::<Value>()})
        }
        "tools/call" => {
            let arguments = params["arguments"].take();
            call(tools, params["name"].as_str().unwrap_or_default(), arguments, is_repaired)?
        }
        _ => return Err(error(METHOD_NOT_FOUND, method)),
    };
    if revision.as_deref() == Some(STATELESS) || method == "server/discover" {
        result["resultType"] = "complete".into();
        if ["server/discover", "tools/list"].contains(&method) {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
    }
    Ok(result)
}

fn call(tools: &Tools, name: &str, arguments: Value, is_repaired: bool) -> Outcome {
    // The protocol counts an unknown tool as the client's mistake, not the tool's.
    tools.find(name).map_err(|it| error(INVALID_PARAMS, it.to_string()))?;
    Ok(called(&match is_repaired {
        true => Err(Code::InvalidArgument.because("the request holds a lone surrogate or bytes that are not UTF-8. Send whole characters.")),
        false => tools.call(name, arguments, false),
    }))
}

fn error(code: i32, message: impl Into<String>) -> Value {
    json!({"code": code, "message": message.into()})
}

/// The reply to a line whose id is not known.
fn refusal(code: i32, message: String) -> Value {
    json!({"jsonrpc": "2.0", "id": null, "error": error(code, message)})
}
