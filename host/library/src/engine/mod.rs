//! Running components: compiled once, linked once, and instantiated for every call.

mod cache;
mod compiler;
mod config;
mod instance;
mod limits;
mod slots;
mod ticker;

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use holdall_base::locked;
use wasmtime::component::InstancePre;
use wasmtime::{Engine, Module};

use self::cache::Cache;
use self::compiler::Compiler;
pub(crate) use self::compiler::compile_if_asked;
pub(crate) use self::instance::Ready;
pub(crate) use self::limits::MemoryCap;
pub(crate) use self::slots::Slots;
use self::ticker::Ticker;
use crate::call::Call;
use crate::imports::{self, State};
use crate::{Code, Error, Plugin, Result, Settings};

/// A failure to compile may be the machine's, and pass.
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// A plugin, and its code once a call has needed it.
pub(crate) struct Family {
    pub(crate) plugin: Plugin,
    linked: OnceLock<InstancePre<State>>,
    /// Why it last failed to load. It is locked during an attempt.
    failure: Mutex<Option<(Instant, Error)>>,
}

impl Family {
    pub(crate) fn new(plugin: Plugin) -> Self {
        Self { plugin, linked: OnceLock::new(), failure: Mutex::default() }
    }
}

pub(crate) struct Runner {
    started: OnceLock<Result<(Engine, Ticker)>>,
    cache: Cache,
    slots: Slots,
}

impl Runner {
    pub(crate) fn new(cache: PathBuf, settings: &Settings) -> Self {
        let compiler =
            Compiler { helper: settings.helper.clone(), time_limit: settings.compile_timeout };
        Self {
            started: OnceLock::new(),
            cache: Cache::new(cache, compiler),
            slots: Slots::new(settings.max_concurrent_calls),
        }
    }

    /// Compiles and links a family, unless that has been done. `announce` hears if it must compile.
    pub(crate) fn load<'a>(
        &self,
        family: &'a Family,
        announce: &dyn Fn(),
    ) -> Result<&'a InstancePre<State>> {
        let (engine, _) = self.started()?;
        if let Some(linked) = family.linked.get() {
            return Ok(linked);
        }
        let mut failure = locked(&family.failure);
        match (family.linked.get(), &*failure) {
            (Some(linked), _) => Ok(linked),
            (_, Some((at, error))) if at.elapsed() < RETRY_AFTER => Err(error.clone()),
            _ => match self.link(engine, &family.plugin, announce) {
                Ok(linked) => Ok(family.linked.get_or_init(|| linked)),
                Err(error) => Err(failure.insert((Instant::now(), error)).1.clone()),
            },
        }
    }

    /// Loads a family if this is its first call, and waits for a turn.
    pub(crate) fn prepare<'a>(&'a self, family: &'a Family, call: &mut Call) -> Result<Ready<'a>> {
        let announce = || call.report(0, None, || format!("Compiling {}", family.plugin.name()));
        let (linked, (_, ticker)) = (self.load(family, &announce)?, self.started()?);
        call.restart_clock();
        let slot = self.slots.take(call)?;
        call.restart_clock();
        Ok(Ready { plugin: &family.plugin, linked, _slot: slot, _ticking: ticker.run() })
    }

    /// Compiles a core module, for an import to run during a call.
    pub(crate) fn module(&self, wasm: &[u8]) -> wasmtime::Result<Module> {
        self.cache.module(&self.started()?.0, wasm)
    }

    fn started(&self) -> Result<&(Engine, Ticker)> {
        self.started.get_or_init(|| self.start()).as_ref().map_err(Error::clone)
    }

    fn start(&self) -> Result<(Engine, Ticker)> {
        let started = config::engine(self.slots.total())
            .and_then(|engine| Ok((engine.clone(), Ticker::start(engine)?)));
        started.map_err(|error| Code::Internal.because(format!("cannot start wasmtime: {error:#}")))
    }

    fn link(
        &self,
        engine: &Engine,
        plugin: &Plugin,
        announce: &dyn Fn(),
    ) -> Result<InstancePre<State>> {
        let name = plugin.name();
        let component =
            self.cache.component(engine, &plugin.wasm()?, announce).map_err(|error| {
                let (code, remedy) = match compiler::was_late(&error) {
                    true => (Code::Timeout, "Ask the user to raise `compile_timeout_ms`"),
                    false => (Code::Damaged, "Build it again"),
                };
                code.because(format!("cannot compile {name}: {error:#}. {remedy}."))
            })?;
        imports::link(engine, &component, plugin)
    }
}
