//! Where cargo has unpacked the crates that the workspace depends on.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Result, root};

pub(crate) struct Folders(Vec<Value>);

impl Folders {
    pub(crate) fn list() -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        let listed = cargo
            .current_dir(root())
            .args(["metadata", "--locked", "--format-version=1"])
            .output()?;
        let mut metadata: Value = serde_json::from_slice(&listed.stdout).map_err(|_| {
            format!("cargo metadata failed: {}", String::from_utf8_lossy(&listed.stderr))
        })?;
        Ok(Self(serde_json::from_value(metadata["packages"].take())?))
    }

    /// That of the latest version.
    pub(crate) fn of(&self, name: &str) -> Result<PathBuf> {
        let package = self.0.iter().rfind(|it| it["name"] == name);
        let folder = package.and_then(|it| Path::new(it["manifest_path"].as_str()?).parent());
        Ok(folder.ok_or_else(|| format!("the workspace does not depend on {name}"))?.into())
    }
}
