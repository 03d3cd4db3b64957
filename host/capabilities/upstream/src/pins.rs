//! The definitions that the user has approved.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use holdall_base::{Code, Error, Result};
use holdall_text::{Diff, DiffLimits};
use holdall_tree::save_file;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::McpServer;

const FORMAT: u32 = 1;

/// Each tool as its server defines it, by name.
pub type Definitions = BTreeMap<String, Value>;

/// One server's. Its name and how it is started are part of what was approved, and its secrets are not.
pub struct Pins {
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct File {
    format: u32,
    tools: Definitions,
}

impl Pins {
    pub(crate) fn new(folder: PathBuf, name: &str, server: &McpServer) -> Self {
        let identity =
            serde_json::json!([name, server.command, server.args, server.cwd, server.url]);
        Self {
            path: folder
                .join(&blake3::hash(identity.to_string().as_bytes()).to_hex()[..32])
                .with_extension("json"),
        }
    }

    /// Empty if nothing has been approved.
    pub fn load(&self) -> Result<Definitions> {
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Definitions::new()),
            read => read.map_err(|error| Error::io(self.path.display(), &error))?,
        };
        let file = serde_json::from_slice(&bytes).ok().filter(|it: &File| it.format == FORMAT);
        file.map(|it| it.tools).ok_or_else(|| {
            Code::Unsupported.because(format!(
                "{} is damaged, or from a later release. Upgrade Holdall, or delete it.",
                self.path.display()
            ))
        })
    }

    pub fn save(&self, tools: Definitions) -> Result<()> {
        let write =
            || save_file(&self.path, &serde_json::to_vec_pretty(&File { format: FORMAT, tools })?);
        write().map_err(|error| Error::io("cannot record the approval", &error))
    }
}

/// For a person to review. Empty if there is none.
pub fn difference(approved: &Definitions, offered: &Definitions) -> String {
    let pretty = |tool: Option<&Value>| tool.map(|it| format!("{it:#}\n")).unwrap_or_default();
    let is_first = approved.is_empty() && !offered.is_empty();
    let mut text = String::from(if is_first {
        "Nothing has been approved for this command line or URL.\n"
    } else {
        ""
    });
    for (name, tool) in offered.iter().filter(|(name, tool)| approved.get(*name) != Some(tool)) {
        let diff = Diff::between(
            &pretty(approved.get(name)),
            &pretty(Some(tool)),
            DiffLimits { bytes: usize::MAX, line_chars: usize::MAX },
        );
        text += &format!(
            "{}: {name}\n{}",
            if approved.contains_key(name) { "Changed" } else { "New" },
            diff.text
        );
    }
    text.extend(
        approved
            .keys()
            .filter(|name| !offered.contains_key(*name))
            .map(|name| format!("Gone: {name}\n")),
    );
    text
}
