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
