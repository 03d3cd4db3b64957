//! What a guest can ask of the host: one thin module for each interface.

mod call;
mod changes;
mod descriptors;
mod filesystem;
mod finder;
mod history;
mod paths;
mod processes;
mod research;
mod seen;
mod types;

use std::collections::HashMap;

use holdall_process::Process;
use holdall_workspace::Handle;
use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use self::bindings::holdall::host as wit;
use crate::call::Call;
use crate::engine::MemoryCap;
use crate::{Code, Plugin, Result};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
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

type AddToLinker = fn(&mut Linker<State>, fn(&mut State) -> &mut State) -> wasmtime::Result<()>;

/// The interfaces that link only for a plugin that has been granted them.
const GRANTED: &[(&str, AddToLinker)] = &[
    ("paths", wit::paths::add_to_linker::<_, HasSelf<_>>),
    ("finder", wit::finder::add_to_linker::<_, HasSelf<_>>),
    ("changes", wit::changes::add_to_linker::<_, HasSelf<_>>),
    ("history", wit::history::add_to_linker::<_, HasSelf<_>>),
    ("seen", wit::seen::add_to_linker::<_, HasSelf<_>>),
    ("processes", wit::processes::add_to_linker::<_, HasSelf<_>>),
    ("research", wit::research::add_to_linker::<_, HasSelf<_>>),
];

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
    wasi: WasiCtx,
    table: ResourceTable,
    /// What each descriptor in `table` stands for.
    handles: HashMap<u32, Handle>,
}

impl State {
    pub(crate) fn new(call: Call, plugin: &Plugin) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);
        Self {
            call,
            memory: MemoryCap::new(plugin.memory_mib()),
            last_logged: None,
            logged_bytes: 0,
            has_committed: false,
            started: Vec::new(),
            wasi: WasiCtx::builder().allow_tcp(false).allow_udp(false).build(),
            table,
            handles: HashMap::new(),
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
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

/// Joins a component to WASI, which holds no authority here, and to the imports that it may use.
pub(crate) fn link(
    engine: &Engine,
    component: &Component,
    plugin: &Plugin,
) -> Result<InstancePre<State>> {
    let linked = linker(engine, plugin).and_then(|linker| linker.instantiate_pre(component));
    linked.map_err(|error| {
        let (name, cause) = (plugin.name(), format!("{error:#}"));
        let is_cause = |interface| cause.contains(&format!("`holdall:host/{interface}@"));
        match GRANTED.iter().find(|(it, _)| !plugin.may_import(it) && is_cause(it)) {
            Some((interface, _)) => Code::Denied.because(format!(
                "{name} imports `{interface}`, which it has not been granted. Its manifest must ask for that, and the user must approve."
            )),
            None => Code::Unsupported.because(format!("cannot link {name}: {cause}.")),
        }
    })
}

fn linker(engine: &Engine, plugin: &Plugin) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    filesystem::replace_in(&mut linker)?;
    wit::call::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    for (_, add) in GRANTED.iter().filter(|(interface, _)| plugin.may_import(interface)) {
        add(&mut linker, |state| state)?;
    }
    Ok(linker)
}
