//! What a conversion gives.

use serde::{Deserialize, Serialize};

/// A PDF's pages are converted this many at a time. Any other document is one batch.
pub const PAGES_A_BATCH: u32 = 32;

/// What a document's Markdown is divided into.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Parts {
    Whole,
    Pages(u32),
    Slides(u32),
    Sheets(Vec<String>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Part {
    pub markdown: String,
    /// A page that may have more text in its pixels than `markdown` has.
    pub is_unread: bool,
}

/// The parts that are converted together.
#[derive(Debug, Serialize, Deserialize)]
pub struct Batch {
    pub division: Parts,
    pub parts: Vec<Part>,
}

impl Parts {
    pub fn count(&self) -> u32 {
        match self {
            Self::Whole => 1,
            Self::Pages(count) | Self::Slides(count) => *count,
            Self::Sheets(names) => names.len() as u32,
        }
    }
}

impl From<String> for Part {
    fn from(markdown: String) -> Self {
        Self { markdown, is_unread: false }
    }
}

impl Batch {
    pub(crate) const NO_TEXT: &str = "[The document has no text.]";

    pub fn whole(markdown: String) -> Self {
        let markdown = if markdown.trim().is_empty() { Self::NO_TEXT } else { markdown.trim_end() };
        Self { division: Parts::Whole, parts: vec![format!("{markdown}\n").into()] }
    }
}
