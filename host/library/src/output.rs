//! What a tool gives back.

use holdall_addresses::Artifacts;
use holdall_engine::Remarks;
use holdall_json::{self as json, Abridged, Val};

use crate::{Result, Tool};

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
    let value = json::success(returned)?;
    let content = value.as_ref().and_then(as_content);
    Ok(content.unwrap_or_else(|| vec![Content::Text(json::text_of(tool, value))]))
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

/// Its head and its tail, and where the rest is.
fn abridged(text: &str, budget: usize, artifacts: &Artifacts<'_>) -> String {
    let abridged = Abridged::of(text, budget);
    abridged.with(match artifacts.save_result(text) {
        Ok(saved) => {
            let offset = abridged.head.lines().count().max(1);
            let call = serde_json::json!({"file_path": saved.address, "offset": offset});
            format!("All of it is saved: grep it, or continue with read {call}")
        }
        Err(error) => {
            format!("It could not be saved ({:.150}). Ask for less at once.", error.message)
        }
    })
}
