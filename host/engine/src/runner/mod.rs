//! Running components: compiled once, linked once, and instantiated for every call.

mod cache;
mod compiler;
mod config;
mod instance;
mod link;
mod ticker;
mod values;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use holdall_base::{Code, Error, Result, locked};
use wasmtime::component::{Component, InstancePre};
use wasmtime::{Engine, Module};

use self::cache::Cache;
use self::compiler::Compiler;
pub use self::compiler::compile_if_asked;
pub use self::instance::Ready;
use self::ticker::Ticker;
pub use self::ticker::Ticking;
use crate::call::Call;
use crate::capability::Registry;
use crate::family::Family;
use crate::plugin::Plugin;
use crate::state::State;
use crate::turns::Turns;

/// A failure to compile may be the machine's, and pass.
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// How many files plugins may convert at once. A call waits for such a conversion, so they have turns of their own.
const CONVERSIONS: u32 = 4;

/// What an engine is set up for.
pub struct RunnerOptions {
    /// Holds compiled code.
    pub cache: PathBuf,
    /// A program that calls [`compile_if_asked`]. With none, compiling has no time limit.
    pub helper: Option<PathBuf>,
    pub compile_timeout: Duration,
    /// How many calls may run at once. Each may run one core module beside its component.
    pub calls: u32,
    /// How many instances of core modules capabilities may keep between calls.
    pub idle_modules: u32,
}

pub struct Runner {
    started: OnceLock<Result<(Engine, Ticker)>>,
    cache: Cache,
    turns: Turns,
    conversion_turns: Turns,
    idle_modules: u32,
}

impl Runner {
    pub fn new(
        RunnerOptions { cache, helper, compile_timeout, calls, idle_modules }: RunnerOptions,
    ) -> Self {
        Self {
            started: OnceLock::new(),
            cache: Cache::new(cache, Compiler { helper, time_limit: compile_timeout }),
            turns: Turns::new(calls),
            conversion_turns: Turns::new(CONVERSIONS),
            idle_modules,
        }
    }

    /// Fails as a family's first call would, and runs nothing.
    pub fn check(&self, family: &Family, capabilities: &Registry) -> Result<()> {
        self.load(family, capabilities, &|| {}).map(drop)
    }

    /// Compiles and links a family, unless that has been done. `announce` hears if it must compile.
    fn load<'a>(
        &self,
        family: &'a Family,
        capabilities: &Registry,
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
            _ => match self.link(engine, family, capabilities, announce) {
                Ok(linked) => Ok(family.linked.get_or_init(|| linked)),
                Err(error) => Err(failure.insert((Instant::now(), error)).1.clone()),
            },
        }
    }

    /// Loads a family if this is its first call, and waits for a turn.
    pub fn prepare<'a>(
        &'a self,
        family: &'a Family,
        capabilities: &Arc<Registry>,
        call: &mut Call,
    ) -> Result<Ready<'a>> {
        self.prepare_among(&self.turns, family, capabilities, call)
    }

    /// As [`Runner::prepare`], for [`Ready::convert`].
    pub fn prepare_conversion<'a>(
        &'a self,
        family: &'a Family,
        capabilities: &Arc<Registry>,
        call: &mut Call,
    ) -> Result<Ready<'a>> {
        self.prepare_among(&self.conversion_turns, family, capabilities, call)
    }

    fn prepare_among<'a>(
        &'a self,
        turns: &'a Turns,
        family: &'a Family,
        capabilities: &Arc<Registry>,
        call: &mut Call,
    ) -> Result<Ready<'a>> {
        let announce = || call.report(0, None, || format!("Compiling {}", family.plugin.name()));
        let (linked, (_, ticker)) = (self.load(family, capabilities, &announce)?, self.started()?);
        call.restart_clock();
        let turn = turns.take(call)?;
        call.restart_clock();
        Ok(Ready {
            plugin: &family.plugin,
            linked,
            capabilities: Arc::clone(capabilities),
            _turn: turn,
            _ticking: ticker.run(),
        })
    }

    /// Compiles a core module, for an import to run during a call.
    pub fn module(&self, wasm: &[u8]) -> wasmtime::Result<Module> {
        self.cache.module(&self.started()?.0, wasm)
    }

    /// Lets deadlines be checked in modules that run outside any call, for as long as the result is held.
    pub fn tick(&self) -> Result<Ticking> {
        Ok(self.started()?.1.run())
    }

    fn started(&self) -> Result<&(Engine, Ticker)> {
        self.started.get_or_init(|| self.start()).as_ref().map_err(Error::clone)
    }

    fn start(&self) -> Result<(Engine, Ticker)> {
        let started = config::engine(self.turns.total() + CONVERSIONS, self.idle_modules)
            .and_then(|engine| Ok((engine.clone(), Ticker::start(engine)?)));
        started.map_err(|error| Code::Internal.because(format!("cannot start wasmtime: {error:#}")))
    }

    fn link(
        &self,
        engine: &Engine,
        family: &Family,
        capabilities: &Registry,
        announce: &dyn Fn(),
    ) -> Result<InstancePre<State>> {
        let compile = || self.compile(engine, &family.plugin, announce);
        let component = family.precompiled(engine).map_or_else(compile, Ok)?;
        link::link(engine, &component, &family.plugin, capabilities)
    }

    fn compile(&self, engine: &Engine, plugin: &Plugin, announce: &dyn Fn()) -> Result<Component> {
        self.cache.component(engine, &plugin.wasm()?, announce).map_err(|error| {
            let (code, remedy) = match compiler::was_late(&error) {
                true => (Code::Timeout, "Ask the user to raise `compile_timeout_ms`"),
                false => (Code::Damaged, "Build it again"),
            };
            code.because(format!("cannot compile {}: {error:#}. {remedy}.", plugin.name()))
        })
    }
}
