//! A component with its signature.

use std::path::Path;

use holdall::{Plugin, Result};

use crate::signed::{Artifact, Signed, digest_of};

pub struct Package {
    /// Stands in for a manifest's name, if the component has no manifest.
    pub name: String,
    pub wasm: Vec<u8>,
    /// In minisign's format.
    pub signature: Option<String>,
}

impl Package {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::named_after(path, Signed::read(path, Artifact::Plugin)?))
    }

    /// `path` is that of a file, a URL or a repository.
    pub(crate) fn named_after(path: &Path, Signed { bytes, signature }: Signed) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Self {
            name: stem.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "-"),
            wasm: bytes,
            signature,
        }
    }

    /// It has been granted nothing.
    pub fn plugin(&self) -> Result<Plugin> {
        Plugin::new(&self.name, self.wasm.clone())
    }

    /// As an OCI registry names it.
    pub fn digest(&self) -> String {
        digest_of(&self.wasm)
    }
}
