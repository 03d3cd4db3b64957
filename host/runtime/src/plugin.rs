//! A component, and what it has been allowed.

use std::borrow::Cow;
use std::time::Duration;

use holdall_manifest::Manifest;

use crate::{Code, Result};

const DEFAULT_MEMORY_MIB: u32 = 512;

/// A component whose exported functions are tools. The built-in families are plugins too.
pub struct Plugin {
    pub(crate) manifest: Manifest,
    pub(crate) wasm: Cow<'static, [u8]>,
    is_approved: bool,
}

impl Plugin {
    /// Reads a component's manifest, and grants it nothing. `name` serves if it has no manifest.
    pub fn new(name: &str, wasm: impl Into<Cow<'static, [u8]>>) -> Result<Self> {
        let wasm = wasm.into();
        let manifest = Manifest::of(&wasm, name)
            .map_err(|error| Code::Unsupported.because(format!("cannot load {name}: {error}.")))?;
        Ok(Self { manifest, wasm, is_approved: false })
    }

    /// Its tools, and what it asks for.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Grants all that its manifest asks for. A workspace's policy still binds it.
    #[must_use]
    pub fn approve(mut self) -> Self {
        self.is_approved = true;
        self
    }

    pub(crate) fn built_in() -> Result<Vec<Self>> {
        let load = |&(name, wasm): &(&str, &'static [u8])| Self::new(name, wasm).map(Self::approve);
        holdall_components::FAMILIES.iter().map(load).collect()
    }

    pub(crate) fn name(&self) -> &str {
        &self.manifest.name
    }

    pub(crate) fn may_import(&self, interface: &str) -> bool {
        self.is_approved && self.manifest.imports.iter().any(|name| name == interface)
    }

    /// The least time that a call gets, whatever the host's own limit.
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_millis(
            self.manifest.timeout_ms.filter(|_| self.is_approved).unwrap_or(0).into(),
        )
    }

    pub(crate) fn memory_mib(&self) -> u32 {
        self.manifest.memory_mib.filter(|_| self.is_approved).unwrap_or(DEFAULT_MEMORY_MIB)
    }
}
