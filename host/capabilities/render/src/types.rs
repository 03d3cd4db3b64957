//! What is asked of a worker, and what it gives.

use serde::{Deserialize, Serialize};

/// In pixels of the upright original.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct View {
    /// For a PDF, counting from 0.
    pub page: u32,
    pub region: Option<Region>,
}

/// Bounds below those that every picture has.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Fit {
    pub max_width: Option<u32>,
    pub max_height: Option<u32>,
    pub max_pixels: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Picture {
    pub bytes: Vec<u8>,
    pub mime_type: String,
    pub size: (u32, u32),
    /// The file's own.
    pub format: String,
    pub original_size: (u32, u32),
    pub has_more_frames: bool,
    pub is_unchanged: bool,
}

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
    /// A page whose text, if it has any, is only in its pixels.
    pub is_unread: bool,
}

/// The parts that are converted together.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub(crate) division: Parts,
    pub(crate) parts: Vec<Part>,
}

/// A PDF's pages are converted this many at a time. Any other document is one batch.
pub(crate) const PAGES_A_BATCH: u32 = 32;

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
