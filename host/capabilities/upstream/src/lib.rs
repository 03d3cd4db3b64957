//! Other MCP servers, whose tools and resources Holdall offers as its own.
//!
//! A tool's description goes into a model's prompt, so only definitions that the user has approved
//! are ever shown: the [`Pins`]. They also let the tools be listed without starting any server. An
//! [`Upstream`] connects when it is first needed, and checks the definition before every call.
//!
//! This crate knows no WebAssembly. It hands results on as the JSON that the protocol has.

mod connection;
mod pins;
mod upstream;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use pins::{Definitions, Pins, difference};
use serde::{Deserialize, Serialize};
pub use upstream::Upstream;

/// An entry of `mcpServers`. It has a `command` or a `url`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct McpServer {
    /// `stdio`, `http` or `streamable-http`. It follows from the other fields.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub command: Option<String>,
    pub args: Vec<String>,
    /// Beside these it gets only the few variables that any program needs.
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub disabled: bool,
    /// What its tools' names start with. None means its own name and `_`.
    pub prefix: Option<String>,
}

/// `env` and `headers` often hold secrets.
impl std::fmt::Debug for McpServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("McpServer").field("command", &self.command).finish_non_exhaustive()
    }
}
