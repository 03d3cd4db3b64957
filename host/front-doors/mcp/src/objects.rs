//! Tools and results, as the protocol has them.

use base64::prelude::{BASE64_STANDARD, Engine};
use holdall::{Content, Format, Output, Result, Tool};
use rmcp::model::{self, CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Value, json};

/// A result as `tools/call` gives it.
pub fn result(result: Result<Output>) -> Value {
    json!(called(result))
}

pub(crate) fn listed(tool: &Tool) -> Option<model::Tool> {
    serde_json::from_value(Format::Mcp.definition(tool)).ok()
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
        Content::Audio { mime_type, bytes } => {
            ContentBlock::audio(BASE64_STANDARD.encode(bytes), mime_type)
        }
        Content::Resource { uri, mime_type, text } => {
            ContentBlock::resource(ResourceContents::text(text, uri).with_mime_type(mime_type))
        }
        _ => ContentBlock::text("[Content that this server cannot send.]"),
    };
    match result {
        Ok(output) => CallToolResult::success(output.content.into_iter().map(block).collect()),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
    }
}
