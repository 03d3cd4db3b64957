//! Compiling, in a helper process where there is one.
//!
//! Cranelift cannot be interrupted, and leaves its process twice as large. A helper can be killed
//! when it takes too long, and takes its memory with it.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, process, thread};

use wasmtime::{Engine, bail};

use super::config::{self, Layout};

const ROLE: &str = "--holdall-compile";

pub(super) struct Compiler {
    pub(super) helper: Option<PathBuf>,
    pub(super) time_limit: Duration,
}

impl Compiler {
    /// A component's or a core module's code, in wasmtime's serialised form.
    pub(super) fn compile(&self, engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Vec<u8>> {
        let spawned = self.helper.as_ref().map(|helper| {
            let mut command = Command::new(helper);
            command.args([ROLE, Layout::of(engine).name()]);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
        });
        let mut helper = match spawned {
            Some(Ok(helper)) => helper,
            Some(Err(error)) => {
                tracing::warn!(
                    "compiling in this process, since the helper did not start: {error}"
                );
                return precompile(engine, wasm);
            }
            None => return precompile(engine, wasm),
        };
        let pipes = helper.stdin.take().zip(helper.stdout.take());
        let (code, is_late) = thread::scope(|scope| {
            let (done, finished) = mpsc::channel();
            scope.spawn(move || {
                done.send(pipes.map(|(input, output)| exchange(input, output, wasm)))
            });
            let code = finished.recv_timeout(self.time_limit);
            let is_late = code.is_err() && helper.kill().is_ok();
            (code.ok().flatten(), is_late)
        });
        let ended = helper.wait_with_output()?;
        match code {
            _ if is_late => {
                let cause = format!("it took more than {:?}", self.time_limit);
                Err(io::Error::new(io::ErrorKind::TimedOut, cause).into())
            }
            Some(code) if ended.status.success() => Ok(code?),
            _ if ended.stderr.is_empty() => bail!("the compiler ended with {}", ended.status),
            _ => bail!("{}", String::from_utf8_lossy(&ended.stderr).trim()),
        }
    }
}

fn precompile(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Vec<u8>> {
    match wasmparser::Parser::is_core_wasm(wasm) {
        true => engine.precompile_module(wasm),
        false => engine.precompile_component(wasm),
    }
}

/// Whether compiling was stopped, which says nothing against the component.
pub(super) fn was_late(error: &wasmtime::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::TimedOut)
}

fn exchange(mut input: impl Write, mut output: impl Read, wasm: &[u8]) -> io::Result<Vec<u8>> {
    input.write_all(wasm)?;
    drop(input);
    let mut code = Vec::new();
    output.read_to_end(&mut code)?;
    Ok(code)
}

/// If a [`Compiler`] started this process, compiles its input and exits.
pub fn compile_if_asked() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_none_or(|role| role != ROLE) {
        return;
    }
    let compile = |layout: Layout| -> wasmtime::Result<()> {
        let mut wasm = Vec::new();
        io::stdin().read_to_end(&mut wasm)?;
        let code = precompile(&config::engine_with(layout, 1, 0)?, &wasm)?;
        let mut output = io::stdout();
        Ok(output.write_all(&code).and_then(|()| output.flush())?)
    };
    let is_pooled = arguments.next().is_some_and(|name| name == Layout::Pooled.name());
    if let Err(error) = compile(if is_pooled { Layout::Pooled } else { Layout::Compact }) {
        eprintln!("{error:#}");
        process::exit(1);
    }
    process::exit(0);
}
