//! All that one instance can reach.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use holdall_base::Result;
use holdall_manifest::Capabilities;
use holdall_tree::{Handle, Scope};
use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtxView, WasiView};

use crate::call::Call;
use crate::call_state::CallStates;
use crate::capability::{Capability, Registry};
use crate::memory_cap::MemoryCap;
use crate::plugin::Plugin;
use crate::wasi::Wasi;

/// Streams, pollables and descriptors together.
const MAX_RESOURCES: usize = 4096;
/// How many printed lines are given as the cause of a crash.
const LAST_LINES: usize = 5;
const MAX_MESSAGE_BYTES: usize = 1024;
/// What one call may add to the host's log.
const MAX_LOGGED_BYTES: usize = 64 * 1024;

/// The data of a call's wasmtime store. A capability implements its generated `Host` traits for this.
pub struct State {
    pub call: Call,
    /// What the plugin asks for and has been granted.
    pub allowed: Arc<Capabilities>,
    /// Names the plugin's stored state. No plugin gets a built-in family's by taking its name.
    pub owner: String,
    pub is_built_in: bool,
    pub states: CallStates,
    pub table: ResourceTable,
    /// Set once the call has had a lasting effect. It follows the message of a timeout or a cancellation.
    pub effect: Option<&'static str>,
    capabilities: Arc<Registry>,
    pub(crate) memory: MemoryCap,
    pub(crate) wasi: Wasi,
    /// What each descriptor within the workspace stands for.
    pub(crate) lent: HashMap<u32, Lent>,
    /// The descriptors within the plugin's private folder.
    pub(crate) private_descriptors: HashSet<u32>,
    /// The guest's last message, which may be the cause of its crash.
    pub(crate) last_logged: Option<String>,
    logged_bytes: usize,
}

pub(crate) struct Lent {
    pub(crate) handle: Handle,
    /// What the capability that lent it wants to remember of it.
    pub(crate) note: Option<Box<dyn Any + Send>>,
}

impl State {
    pub(crate) fn new(call: Call, plugin: &Plugin, capabilities: Arc<Registry>) -> Result<Self> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        Ok(Self {
            allowed: Arc::clone(&plugin.allowed),
            owner: plugin.owner(),
            is_built_in: plugin.is_built_in,
            states: CallStates::default(),
            table,
            effect: None,
            capabilities,
            memory: MemoryCap::new(plugin.memory_mib()),
            wasi: Wasi::new(&call, plugin)?,
            lent: HashMap::new(),
            private_descriptors: HashSet::new(),
            last_logged: None,
            logged_bytes: 0,
            call,
        })
    }

    /// What the plugin may reach of the workspace.
    pub fn scope(&self) -> Scope<'_> {
        Scope { grants: self.call.grants(), read: &self.allowed.read, change: &self.allowed.change }
    }

    /// The workspace's capability of that type.
    pub fn capability<C: Capability>(&self) -> Arc<C> {
        self.capabilities.get()
    }

    pub(crate) fn write_log(&mut self, message: String) {
        let message = clip(message);
        if self.logged_bytes < MAX_LOGGED_BYTES {
            self.logged_bytes += message.len() + 1;
            tracing::info!("{}: {message:?}", self.call.tool);
        }
        self.last_logged = Some(message);
    }

    /// Moves what the guest printed to the host's log.
    pub(crate) fn log_printed(&mut self) {
        let printed = self.wasi.printed.contents();
        let printed = String::from_utf8_lossy(&printed);
        let lines: Vec<_> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
        lines.iter().for_each(|&line| self.write_log(line.into()));
        // A runtime's own note of the abort comes after the exception that caused it.
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join(" / ");
        if !last.is_empty() {
            self.last_logged = Some(clip(last));
        }
    }

    /// Fails once the guest should be stopped.
    pub(crate) fn check(&self) -> Result<()> {
        self.call.check().map_err(|error| match self.effect {
            Some(effect) => error.code.because(format!("{} {effect}", error.message)),
            None => error,
        })
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.context, table: &mut self.table }
    }
}

/// Shortens a message from a guest.
pub(crate) fn clip(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
    message
}
