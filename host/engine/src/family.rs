//! A plugin, and its code once a call has needed it.

use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use holdall_base::{Error, Result};
use holdall_manifest::{Capabilities, Manifest, Tool};
use wasmtime::Engine;
use wasmtime::component::{Component, InstancePre};

use crate::plugin::Plugin;
use crate::state::State;

/// The tools of one component, as a host holds them.
pub struct Family {
    pub(crate) plugin: Plugin,
    pub(crate) linked: OnceLock<InstancePre<State>>,
    /// Empty unless it was compiled when the program was built.
    code: &'static [u8],
    code_hash: OnceLock<blake3::Hash>,
    /// Why it last failed to load. It is locked during an attempt.
    pub(crate) failure: Mutex<Option<(Instant, Error)>>,
}

impl Family {
    pub fn new(plugin: Plugin) -> Self {
        Self {
            plugin,
            linked: OnceLock::new(),
            code: &[],
            code_hash: OnceLock::new(),
            failure: Mutex::default(),
        }
    }

    /// One that ships with the host, and so is granted all that it asks for.
    pub fn built_in(name: &str, wasm: &'static [u8]) -> Result<Self> {
        let mut plugin = Plugin::new(name, wasm)?.approve();
        plugin.is_built_in = true;
        Ok(Self::new(plugin))
    }

    /// Spares the first call its compiling, on the machines that can run this code.
    ///
    /// # Safety
    ///
    /// The code runs natively. It must be empty, or what wasmtime has made of this family's component.
    #[expect(unsafe_code)]
    #[must_use]
    pub unsafe fn with_code(self, code: &'static [u8]) -> Self {
        Self { code, ..self }
    }

    /// None if it has no code of its own, or that was made for another processor or other settings.
    #[expect(unsafe_code)]
    pub(crate) fn precompiled(&self, engine: &Engine) -> Option<Component> {
        let code = Some(self.code).filter(|it| !it.is_empty())?;
        // SAFETY: the caller of `with_code` has vouched for it.
        let loaded = unsafe { Component::deserialize(engine, code) };
        loaded.inspect_err(|it| tracing::debug!("compiling {}: {it:#}", self.plugin.name())).ok()
    }

    pub fn is_built_in(&self) -> bool {
        self.plugin.is_built_in
    }

    pub fn manifest(&self) -> &Manifest {
        &self.plugin.manifest
    }

    pub fn tools_mut(&mut self) -> &mut [Tool] {
        &mut self.plugin.manifest.tools
    }

    /// What it asks for and has been granted.
    pub fn granted(&self) -> &Capabilities {
        &self.plugin.allowed
    }

    /// The hash of its component.
    pub fn code_hash(&self) -> Result<blake3::Hash> {
        if let Some(known) = self.code_hash.get() {
            return Ok(*known);
        }
        let hash = blake3::hash(&self.plugin.wasm()?);
        Ok(*self.code_hash.get_or_init(|| hash))
    }

    /// Fails if it has been withdrawn.
    pub fn check_current(&self) -> Result<()> {
        self.plugin.check_current()
    }

    /// The least time that a call gets, whatever the host's own limit.
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.granted().timeout_ms.unwrap_or(0).into())
    }
}
