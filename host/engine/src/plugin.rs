//! A component, and what it has been allowed.

use std::borrow::Cow;
use std::sync::Arc;

use holdall_base::{Code, Result};
use holdall_manifest::{Capabilities, Manifest};

/// A component whose exported functions are tools. The built-in families are plugins too.
pub struct Plugin {
    pub(crate) manifest: Manifest,
    /// What it asks for and has been granted. `read` takes in the folders of `change`.
    pub(crate) allowed: Arc<Capabilities>,
    source: Source,
    pub(crate) is_built_in: bool,
    is_current: Option<Box<dyn Fn() -> Result<()> + Send + Sync>>,
}

enum Source {
    Bytes(Cow<'static, [u8]>),
    Later(Box<dyn Fn() -> Result<Vec<u8>> + Send + Sync>),
}

impl Plugin {
    /// The size of the largest component.
    pub const MAX_BYTES: u64 = 128 << 20;

    /// Reads a component's manifest, and grants it nothing. `name` serves if it has no manifest.
    /// Only WebAssembly is accepted, never precompiled code.
    pub fn new(name: &str, wasm: impl Into<Cow<'static, [u8]>>) -> Result<Self> {
        let wasm = wasm.into();
        Self::check_size(name, wasm.len() as u64)?;
        let manifest = Manifest::of(&wasm, name)
            .map_err(|error| Code::Unsupported.because(format!("cannot load {name}: {error}.")))?;
        Ok(Self {
            manifest,
            allowed: Arc::default(),
            source: Source::Bytes(wasm),
            is_built_in: false,
            is_current: None,
        })
    }

    /// A plugin whose manifest is known already. `load` gives its component at the first call.
    pub fn lazy(
        manifest: Manifest,
        load: impl Fn() -> Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            manifest,
            allowed: Arc::default(),
            source: Source::Later(Box::new(load)),
            is_built_in: false,
            is_current: None,
        }
    }

    /// Refuses a size over [`Plugin::MAX_BYTES`], for use before reading or downloading.
    pub fn check_size(name: &str, bytes: u64) -> Result<()> {
        if bytes > Self::MAX_BYTES {
            let limit = Self::MAX_BYTES >> 20;
            return Err(Code::TooLarge
                .because(format!("{name} has {bytes} bytes, and a plugin may have {limit} MiB.")));
        }
        Ok(())
    }

    /// Its tools, and what it asks for.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Grants all that its manifest asks for. A workspace's policy still binds it.
    #[must_use]
    pub fn approve(self) -> Self {
        let asked = self.manifest.asks.clone();
        self.grant(&asked)
    }

    /// Grants as much of what it asks for as `granted` allows, in place of any earlier grant.
    #[must_use]
    pub fn grant(mut self, granted: &Capabilities) -> Self {
        self.allowed = Arc::new(self.manifest.asks.within(granted));
        self
    }

    /// Asks `check` before each call, and refuses the call with its error. That is how a plugin is
    /// withdrawn from a host that is running.
    #[must_use]
    pub fn only_while(mut self, check: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        self.is_current = Some(Box::new(check));
        self
    }

    pub(crate) fn check_current(&self) -> Result<()> {
        self.is_current.iter().try_for_each(|check| check())
    }

    /// Puts a prefix on the name of each of its tools, to resolve a clash.
    pub fn prefixed(mut self, prefix: &str) -> Result<Self> {
        self.manifest.tools.iter_mut().for_each(|tool| tool.name.insert_str(0, prefix));
        let wrong =
            |cause| Code::InvalidArgument.because(format!("with the prefix {prefix:?}, {cause}."));
        self.manifest.check().map_err(wrong).map(|()| self)
    }

    pub(crate) fn name(&self) -> &str {
        &self.manifest.name
    }

    /// Names its stored state. No plugin gets a built-in family's by taking its name.
    pub(crate) fn owner(&self) -> String {
        format!("{}{}", if self.is_built_in { "built-in/" } else { "" }, self.name())
    }

    /// Its component.
    #[doc(hidden)]
    pub fn wasm(&self) -> Result<Cow<'_, [u8]>> {
        match &self.source {
            Source::Bytes(bytes) => Ok(Cow::Borrowed(bytes)),
            Source::Later(load) => load().map(Cow::Owned),
        }
    }

    pub(crate) fn may_import(&self, interface: &str) -> bool {
        self.allowed.may_import(interface)
    }

    pub(crate) fn memory_mib(&self) -> u32 {
        self.allowed.memory_mib.unwrap_or(Capabilities::USUAL_MEMORY_MIB)
    }
}
