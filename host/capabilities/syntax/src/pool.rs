//! The compiled parser and grammars, and the sandboxes that are waiting for their next text.

use std::collections::{HashMap, VecDeque};
use std::io::Read;
use std::sync::{Arc, Mutex};

use flate2::read::GzDecoder;
use holdall_base::{Code, Result, locked};
use holdall_components::PARSER;
use wasmtime::Module;

use crate::Language;
use crate::sandbox::{Grammar, Sandbox};
use holdall_engine::Ticking;

/// For all idle sandboxes together.
const MAX_IDLE_BYTES: usize = 96 << 20;

type Compile = dyn Fn(&[u8]) -> wasmtime::Result<Module> + Send + Sync;
type Tick = dyn Fn() -> Result<Ticking> + Send + Sync;
/// It is locked while its code is being compiled.
type Compiled<T> = Arc<Mutex<Option<T>>>;
/// A [`Parser`](crate::Parser)'s number, and a language's name. A sandbox holds the texts that it
/// has parsed, so no two workspaces share one.
pub(crate) type Owner = (u64, &'static str);

/// One for each engine.
pub struct Pool {
    compile: Box<Compile>,
    tick: Box<Tick>,
    parser: Compiled<Module>,
    /// By language.
    grammars: Mutex<HashMap<&'static str, Compiled<Grammar>>>,
    /// The one that was used last comes first.
    idle: Mutex<VecDeque<(Owner, Sandbox)>>,
}

impl Pool {
    /// The engine must have room for this many sandboxes, besides one for each call.
    pub const MAX_IDLE: u32 = 16;

    /// `tick` keeps the epoch of `compile`'s engine advancing, by which a parse is stopped.
    pub fn new(
        compile: impl Fn(&[u8]) -> wasmtime::Result<Module> + Send + Sync + 'static,
        tick: impl Fn() -> Result<Ticking> + Send + Sync + 'static,
    ) -> Self {
        Self {
            compile: Box::new(compile),
            tick: Box::new(tick),
            parser: Arc::default(),
            grammars: Mutex::default(),
            idle: Mutex::default(),
        }
    }

    /// Compiles what a language needs, unless that has been done.
    pub fn prepare(&self, language: &Language) -> Result<()> {
        self.code(language).map(drop).map_err(|error| not_started(language, &error))
    }

    pub(crate) fn tick(&self) -> Result<Ticking> {
        (self.tick)()
    }

    pub(crate) fn take(&self, owner: Owner, language: &Language) -> Result<Sandbox> {
        let mut idle = locked(&self.idle);
        if let Some((_, sandbox)) =
            idle.iter().position(|it| it.0 == owner).and_then(|at| idle.remove(at))
        {
            return Ok(sandbox);
        }
        drop(idle);
        let started =
            self.code(language).and_then(|(parser, grammar)| Sandbox::new(&parser, &grammar));
        started.map_err(|error| not_started(language, &error))
    }

    pub(crate) fn give_back(&self, owner: Owner, sandbox: Sandbox) {
        if sandbox.memory_bytes() > MAX_IDLE_BYTES {
            return;
        }
        let mut idle = locked(&self.idle);
        idle.push_front((owner, sandbox));
        while idle.len() > Self::MAX_IDLE as usize
            || idle.iter().map(|it| it.1.memory_bytes()).sum::<usize>() > MAX_IDLE_BYTES
        {
            idle.pop_back();
        }
    }

    pub(crate) fn forget(&self, parser: u64) {
        locked(&self.idle).retain(|((owner, _), _)| *owner != parser);
    }

    fn code(&self, language: &Language) -> wasmtime::Result<(Module, Grammar)> {
        let grammar = Arc::clone(locked(&self.grammars).entry(language.name).or_default());
        let grammar = once(&grammar, || {
            let mut wasm = Vec::new();
            let packed = holdall_components::GRAMMARS.iter().find(|it| it.0 == language.grammar);
            GzDecoder::new(packed.map_or(&[][..], |it| it.1)).read_to_end(&mut wasm)?;
            Grammar::new(&wasm, (self.compile)(&wasm)?)
        })?;
        Ok((once(&self.parser, || (self.compile)(PARSER))?, grammar))
    }
}

/// A failure is not kept, since it may be the machine's, and pass.
fn once<T: Clone>(
    slot: &Compiled<T>,
    compile: impl FnOnce() -> wasmtime::Result<T>,
) -> wasmtime::Result<T> {
    let mut slot = locked(slot);
    let compiled = slot.take().map_or_else(compile, Ok)?;
    Ok(slot.insert(compiled).clone())
}

fn not_started(language: &Language, error: &wasmtime::Error) -> holdall_base::Error {
    Code::Internal
        .because(format!("the {} parser did not start ({error:#}). Try again.", language.name))
}
