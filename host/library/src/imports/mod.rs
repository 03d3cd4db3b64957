//! What a guest can ask of the host: one thin module for each interface.

mod addresses;
mod call;
mod changes;
mod checkers;
mod descriptors;
mod filesystem;
mod finder;
mod history;
mod http;
mod kept;
mod link;
mod paths;
mod private;
mod processes;
mod ranker;
mod records;
mod render;
mod research;
mod scope;
mod seen;
mod syntax;
mod types;
mod wasi;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use holdall_manifest::Capabilities;
use holdall_processes::Process;
use holdall_render::Document;
use holdall_workspace::{Handle, Hold};
use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtxView, WasiView};

use self::addresses::Searchable;
use self::bindings::holdall::host as wit;
use self::http::Http;
pub(crate) use self::link::link;
use self::wasi::Wasi;
use crate::call::Call;
use crate::engine::MemoryCap;
use crate::{Plugin, Result};

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "holdall:host/imports",
        require_store_data_send: true,
        imports: {
            "holdall:host/research.post": async,
            "holdall:host/research.[method]response.next-line": async,
        },
        with: {
            "wasi:filesystem/types": wasmtime_wasi::p2::bindings::filesystem::types,
            "holdall:host/research.response": holdall_web::Response,
        },
    });
}

/// Streams, pollables and descriptors together.
const MAX_RESOURCES: usize = 4096;
/// How many printed lines are given as the cause of a crash.
const LAST_LINES: usize = 5;

/// All that one instance can reach.
pub(crate) struct State {
    pub(crate) call: Call,
    pub(crate) memory: MemoryCap,
    pub(crate) last_logged: Option<String>,
    logged_bytes: usize,
    /// Its commit has landed, so the caller must hear the result.
    has_committed: bool,
    /// The commands that this call has started.
    started: Vec<Process>,
    allowed: Arc<Capabilities>,
    /// Whose stored state it sees.
    owner: String,
    is_built_in: bool,
    /// The read documents whose files are gone, once it has asked.
    lost: Option<(wit::records::Reader, Vec<wit::records::Document>)>,
    holds: HashMap<String, Hold>,
    /// The file that was rendered last.
    document: Option<(PathBuf, Document)>,
    wasi: Wasi,
    http: Http,
    table: ResourceTable,
    /// What each descriptor within the workspace stands for.
    handles: HashMap<u32, Handle>,
    /// Those of them that an address led to.
    searchable: HashMap<u32, Searchable>,
    /// The descriptors within the plugin's own folder.
    own: HashSet<u32>,
}

impl State {
    pub(crate) fn new(call: Call, plugin: &Plugin) -> Result<Self> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        Ok(Self {
            memory: MemoryCap::new(plugin.memory_mib()),
            last_logged: None,
            logged_bytes: 0,
            has_committed: false,
            started: Vec::new(),
            allowed: Arc::clone(&plugin.allowed),
            owner: plugin.owner(),
            is_built_in: plugin.is_built_in,
            lost: None,
            holds: HashMap::new(),
            document: None,
            wasi: Wasi::new(&call, plugin)?,
            http: Http::new(Arc::clone(&plugin.allowed), call.trail.clone()),
            table,
            handles: HashMap::new(),
            searchable: HashMap::new(),
            own: HashSet::new(),
            call,
        })
    }

    /// Moves what the guest printed to the host's log.
    pub(crate) fn log_printed(&mut self) {
        let printed = self.wasi.printed.contents();
        let printed = String::from_utf8_lossy(&printed);
        let lines: Vec<_> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
        lines.iter().for_each(|&line| wit::call::Host::log(self, line.into()));
        // A runtime's own note of the abort comes after the exception that caused it.
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join(" / ");
        if !last.is_empty() {
            self.last_logged = Some(call::clip(last));
        }
    }

    /// The caller of a failed call never learns their ids, and so could not end them.
    pub(crate) fn abort_commands(&self) {
        self.started.iter().for_each(Process::abort);
    }

    /// Fails once the guest should be stopped.
    pub(crate) fn check(&self) -> Result<()> {
        self.call.check().map_err(|error| match self.has_committed {
            true => error.code.because(format!(
                "{} Its change was made all the same; `holdall log` lists it.",
                error.message
            )),
            false => error,
        })
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.context, table: &mut self.table }
    }
}
