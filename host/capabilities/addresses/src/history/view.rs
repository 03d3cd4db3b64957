//! Chat messages as Markdown.
//!
//! Only the kinds of message and block that are named here are shown. So reasoning, instructions
//! and whatever a platform adds for itself stay hidden.

use holdall_base::{Interrupt, Result};
use serde_json::Value;

const HIDING_FLAGS: [&str; 4] = ["hidden", "internal", "isMeta", "is_meta"];
const HIDING_TAGS: [&str; 5] =
    ["system-reminder", "thinking", "think", "environment_context", "user_instructions"];

pub(super) fn of(source: &[u8], interrupt: Interrupt<'_>) -> Result<String> {
    let mut text = String::new();
    for line in source.split(|it| *it == b'\n').filter(|it| !it.is_empty()) {
        interrupt()?;
        match serde_json::from_slice(line) {
            Ok(value) => text.extend(message(&value)),
            Err(_) => text += "[A damaged message is left out.]\n\n",
        }
    }
    // With a NUL in it, it would count as binary.
    Ok(text.replace('\0', "\\0"))
}

fn message(entry: &Value) -> Option<String> {
    // A transcript may wrap each message in a record of its own.
    let message = entry.get("message").filter(|it| it.is_object());
    // Codex's other records repeat what its items say, or are its own.
    let message = message
        .or(entry.get("payload").filter(|_| entry["type"] == "response_item"))
        .unwrap_or(entry);
    if is_hidden(entry) || is_hidden(message) || message["channel"] == "analysis" {
        return None;
    }
    let (title, body) = match message["role"].as_str().or(message["type"].as_str())? {
        "user" => ("User", blocks(&message["content"])),
        "assistant" => {
            let calls = message["tool_calls"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| &it["function"])
                .chain(message.get("function_call"));
            let said = [&message["content"], &message["refusal"]].map(blocks).concat();
            ("Assistant", said + &calls.filter(|it| it.is_object()).map(call).collect::<String>())
        }
        "gemini" => (
            "Assistant",
            blocks(&message["content"])
                + &message["toolCalls"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(gemini_call)
                    .collect::<String>(),
        ),
        "tool" | "function" => ("Tool result", blocks(&message["content"])),
        "function_call" | "custom_tool_call" => ("Assistant", call(message)),
        "function_call_output" | "custom_tool_call_output" => {
            ("Tool result", blocks(&message["output"]))
        }
        _ => return None,
    };
    (!body.is_empty()).then(|| format!("## {title}\n\n{body}"))
}

fn blocks(content: &Value) -> String {
    let block = |block: &Value| match block["type"].as_str() {
        _ if is_hidden(block) => String::new(),
        // Gemini's parts have no type.
        None if block["thought"] == true => String::new(),
        None if block["functionCall"].is_object() => call(&block["functionCall"]),
        None if block["functionResponse"].is_object() => {
            let response = &block["functionResponse"]["response"];
            format!(
                "**Tool result:**\n\n{}",
                paragraph(
                    &response["output"].as_str().map_or_else(|| response.to_string(), Into::into)
                )
            )
        }
        None if block["inlineData"].is_object() => "[Attachment]\n\n".into(),
        None => paragraph(block.as_str().or(block["text"].as_str()).unwrap_or_default()),
        Some("text" | "input_text" | "output_text") => {
            paragraph(block["text"].as_str().unwrap_or_default())
        }
        Some("refusal") => paragraph(block["refusal"].as_str().unwrap_or_default()),
        Some("tool_use" | "server_tool_use" | "mcp_tool_use") => call(block),
        Some("tool_result" | "mcp_tool_result") => {
            let title = if block["is_error"] == true { "Tool error" } else { "Tool result" };
            format!("**{title}:**\n\n{}", blocks(&block["content"]))
        }
        Some("image" | "image_url" | "input_image") => "[Image]\n\n".into(),
        Some("document" | "file" | "input_file" | "input_audio") => "[Attachment]\n\n".into(),
        Some(_) => String::new(),
    };
    content.as_array().map_or(std::slice::from_ref(content), |it| it).iter().map(block).collect()
}

fn call(call: &Value) -> String {
    let arguments = call.get("input").or(call.get("args")).unwrap_or(&call["arguments"]);
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), Into::into);
    format!("**Tool call:** {} {arguments}\n\n", call["name"].as_str().unwrap_or_default())
}

/// Gemini CLI keeps a call's result with it.
fn gemini_call(entry: &Value) -> String {
    call(entry) + &blocks(&entry["result"])
}

fn paragraph(text: &str) -> String {
    let mut text = text.to_owned();
    for tag in HIDING_TAGS {
        let (opening, closing) = (format!("<{tag}>"), format!("</{tag}>"));
        let (mut kept, mut rest) = (String::new(), &*text);
        while let Some((before, inside)) = rest.split_once(&opening)
            && let Some((_, after)) = inside.split_once(&closing)
        {
            kept += before;
            rest = after;
        }
        text = kept + rest;
    }
    // What someone said must not pass for the start of another's message.
    let line = |line: &str| {
        format!(
            "{}{line}\n",
            if matches!(line.trim_end(), "## User" | "## Assistant" | "## Tool result") {
                "\\"
            } else {
                ""
            }
        )
    };
    if text.trim().is_empty() {
        String::new()
    } else {
        text.trim().lines().map(line).collect::<String>() + "\n"
    }
}

fn is_hidden(value: &Value) -> bool {
    [value, &value["metadata"]].iter().any(|it| HIDING_FLAGS.iter().any(|flag| it[flag] == true))
}
