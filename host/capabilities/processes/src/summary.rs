//! What a supervisor has to tell about a command, besides its status. It is JSON, in the command's folder.

use std::fs;
use std::io;
use std::path::Path;

use holdall_tree::replace_file;
use serde::{Deserialize, Serialize};

/// The number is the version of the format.
const FILE: &str = "summary-1";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Summary {
    /// What it has left running, each as its process id and its command line.
    pub(crate) jobs: Vec<String>,
    /// Where the sandbox was in its way, and what would grant that; or why it was ended.
    pub(crate) notices: Vec<String>,
    /// What it has changed that is not in the journal, each as a path and the reason.
    pub(crate) left_out: Vec<String>,
    pub(crate) has_changes: bool,
}

impl Summary {
    /// Most commands have none.
    pub(crate) fn read(folder: &Path) -> Self {
        fs::read(folder.join(FILE))
            .ok()
            .and_then(|it| serde_json::from_slice(&it).ok())
            .unwrap_or_default()
    }

    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        replace_file(&folder.join(FILE), |file| Ok(serde_json::to_writer(file, self)?))
    }
}
