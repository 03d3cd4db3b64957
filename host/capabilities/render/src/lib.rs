//! Images and documents, as a model can take them.
//!
//! A [`Renderer`] is the host's side. It parses nothing: it hands a file's bytes to a *worker*, a
//! sealed process that can only compute, and keeps what comes back in a cache. The module
//! `picture` and the crate `holdall-documents` run only in the worker. A [`Document`] is converted a few parts at a
//! time, as they are asked for.
//!
//! [`Rendering`] is the capability. It implements `holdall:host/render`, and does no paging.

mod added;
mod cache;
mod capability;
mod ocr;
mod picture;
mod renderer;
mod source;
mod types;
mod wit;
mod worker;

pub use added::{AddedFormats, Convert, Converter};
pub use capability::Rendering;
pub use holdall_documents::{Part, Parts};
pub use renderer::{Document, Options, Renderer};
pub use types::{Fit, Picture, Region, View};
pub use worker::render_if_asked;

use holdall_documents::{MAX_UNPACKED_BYTES, damaged, too_large};

const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_SOURCE_PIXELS: u64 = 120_000_000;
const WORKER_MEMORY_BYTES: u64 = 2 << 30;

/// How much memory converting a file of that size may take. A few kilobytes can unpack to any size,
/// and no real document does.
fn conversion_memory(file_bytes: u64) -> u64 {
    WORKER_MEMORY_BYTES.min((448 << 20) + 100 * file_bytes)
}
