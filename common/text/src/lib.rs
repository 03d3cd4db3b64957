//! Text as people really save it.
//!
//! The same bytes must read the same in `read`, `grep` and `edit`, so the host and the components
//! all decode through this crate. It does no I/O of its own and knows no WebAssembly.
//!
//! - [`Format`] says how bytes become text, and is detected from them.
//! - [`TextReader`] decodes a stream of any size in constant memory.
//! - [`Document`] is a whole file in memory. A [`Rewrite`] builds its next version from kept and
//!   inserted pieces, so that kept text keeps its bytes even where they do not decode.
//! - [`Diff`] shows what changed between two texts.
//! - [`signature`] knows the files that are images or documents, and not plain text.

mod diff;
mod document;
mod folding;
mod format;
pub mod lines;
mod reader;
mod rewrite;
pub mod signature;

pub use diff::{Diff, DiffLimits, LineMap, Run, changed_runs};
pub use document::Document;
pub use encoding_rs::Encoding;
pub use folding::folded;
pub use format::{Format, encoding_named};
pub use reader::{Binary, TextReader};
pub use rewrite::{Rewrite, Rewritten, Unwritable};

/// The folders that listings do not enter, and searches skip.
pub const VERSION_CONTROL: [&str; 6] = [".git", ".hg", ".svn", ".bzr", ".jj", ".sl"];

/// FNV-1a. Its results are stored, so it must never change.
pub fn fnv1a(units: impl Iterator<Item = impl Into<u64>>) -> u64 {
    let mix = |hash: u64, unit: u64| (hash ^ unit).wrapping_mul(0x100_0000_01B3);
    units.map(Into::into).fold(0xCBF2_9CE4_8422_2325, mix)
}

/// False only if a file cannot show another inside it, as Markdown does with `![`.
pub fn may_embed(bytes: &[u8]) -> bool {
    // The second is UTF-16, in either order.
    [&b"!["[..], b"!\0["].iter().any(|mark| memchr::memmem::find(bytes, mark).is_some())
}
