//! What `holdall bundle` and the bundle's own command agree on.
//!
//! The command is built before any plugin is known, so it cannot import their functions. Instead
//! `holdall bundle` generates two kinds of small component:
//!
//! - One exports `baked(index)`, which gives constant bytes: first the [`Contents`] as JSON, and then
//!   the gzipped module of each grammar.
//! - One for each family exports `call-tool(index, image)`. The command lays a call's arguments out in
//!   an [`Image`] of that component's memory, and reads the result from the memory that it gets back.

mod image;
mod layout;
mod returned;

use holdall_manifest::{Capabilities, Signature, Tool};
use serde::{Deserialize, Serialize};

pub use self::image::{ARENA, Image};

pub const BAKED: &str = "baked";
pub const CALL_TOOL: &str = "call-tool";

/// What one bundle holds.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub deny: Vec<String>,
    /// In the order of their indexes for `call-tool`.
    pub tools: Vec<BundledTool>,
}

#[derive(Serialize, Deserialize)]
pub struct BundledTool {
    pub tool: Tool,
    pub signature: Signature,
    /// Names the stored state of its family.
    pub owner: String,
    pub granted: Capabilities,
}
