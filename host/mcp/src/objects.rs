//! Tools and results, as the protocol has them.

use base64::prelude::{BASE64_STANDARD, Engine};
use holdall::{Content, Output, Result, Tool, input_schema};
use rmcp::model::{self, CallToolResult, ContentBlock, ResourceContents, ToolAnnotations};
use serde_json::{Value, json};

/// A tool as `tools/list` gives it.
pub fn definition(tool: &Tool) -> Value {
    json!(listed(tool))
}

/// A result as `tools/call` gives it.
pub fn result(result: Result<Output>) -> Value {
    json!(called(result))
}

pub(crate) fn listed(tool: &Tool) -> model::Tool {
    let annotations = ToolAnnotations::new()
        .read_only(tool.traits.read_only)
        .destructive(tool.traits.destructive)
        .idempotent(tool.traits.idempotent)
        .open_world(tool.traits.open_world);
    model::Tool::new(tool.name.clone(), tool.description.clone(), input_schema(tool))
        .with_annotations(annotations)
}

pub(crate) fn called(result: Result<Output>) -> CallToolResult {
    let block = |content| match content {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image { mime_type, bytes } => {
            ContentBlock::image(BASE64_STANDARD.encode(bytes), mime_type)
        }
        Content::File { mime_type, bytes } => {
            let blob =
                ResourceContents::blob(BASE64_STANDARD.encode(bytes), "attachment:document.pdf");
            ContentBlock::resource(blob.with_mime_type(mime_type))
        }
        _ => ContentBlock::text("[Content that this server cannot send.]"),
    };
    match result {
        Ok(output) => CallToolResult::success(output.content.into_iter().map(block).collect()),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
    }
}
