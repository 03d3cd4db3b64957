//! `holdall.toml`: the part of a manifest that its author writes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, Manifest, Result, Tool, Traits};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    name: String,
    /// The WIT file or folder, from the declaration's own folder.
    #[serde(default = "default_wit")]
    pub(crate) wit: PathBuf,
    /// Needed only if the package has several worlds.
    pub(crate) world: Option<String>,
    #[serde(default)]
    imports: Vec<String>,
    memory_mib: Option<u32>,
    timeout_ms: Option<u32>,
    #[serde(default)]
    tools: BTreeMap<String, DeclaredTraits>,
}

/// Collects misspelt keys, which a packed manifest must tolerate and an author should hear of.
#[derive(Debug, Deserialize)]
struct DeclaredTraits {
    #[serde(flatten)]
    traits: Traits,
    #[serde(flatten)]
    unknown: toml::Table,
}

fn default_wit() -> PathBuf {
    "wit".into()
}

impl Declaration {
    pub fn load(path: &Path) -> Result<Self> {
        let failed = |cause: String| Error::Source(format!("{}: {cause}", path.display()));
        let text = fs::read_to_string(path).map_err(|error| failed(error.to_string()))?;
        let mut declared: Self =
            toml::from_str(&text).map_err(|error| failed(error.to_string()))?;
        declared.wit = path.with_file_name("").join(&declared.wit);
        Ok(declared)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Joins this with the tools that the WIT gives.
    pub(crate) fn complete(&self, mut tools: Vec<Tool>) -> Result<Manifest> {
        for (name, DeclaredTraits { traits, unknown }) in &self.tools {
            let wrong = |cause: String| Err(Error::Source(format!("[tools.{name}] {cause}")));
            let Some(tool) = tools.iter_mut().find(|tool| tool.name == *name) else {
                return wrong("names no function that the world exports".into());
            };
            if let Some(key) = unknown.keys().next() {
                return wrong(format!("has an unknown key, `{key}`"));
            }
            let is_field = |key: &&String| tool.fields.iter().any(|field| field.key() == **key);
            if let Some(key) = traits.aliases.values().find(|key| !is_field(key)) {
                return wrong(format!("has an alias for `{key}`, which is not one of its fields"));
            }
            tool.traits = traits.clone();
        }
        Ok(Manifest {
            name: self.name.clone(),
            imports: self.imports.clone(),
            memory_mib: self.memory_mib,
            timeout_ms: self.timeout_ms,
            tools,
        })
    }
}
