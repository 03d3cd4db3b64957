//! `holdall:host/call`, and what a family finds in `wasi:cli`.

use std::fmt::Display;
use std::io::Write;

use wasip2::cli::{environment, stderr};
use wasip2::io::streams::OutputStream;

use crate::exports::wasi::cli;
use crate::workspace::Call;
use crate::{Portable, host};

pub(crate) fn log(message: &dyn Display) {
    let _ = writeln!(stderr::get_stderr(), "{message}");
}

impl host::call::Guest for Portable {
    fn result_budget() -> u32 {
        Call::current().result_bytes
    }

    fn progress(_: u64, _: Option<u64>, _: String) {}

    fn log(message: String) {
        log(&message.escape_debug());
    }
}

impl cli::stdout::Guest for Portable {
    /// The real one has results, or MCP.
    fn get_stdout() -> OutputStream {
        stderr::get_stderr()
    }
}

impl cli::environment::Guest for Portable {
    fn get_environment() -> Vec<(String, String)> {
        let (call, mut all) = (Call::if_any(), environment::get_environment());
        all.retain(|(name, _)| call.as_ref().is_some_and(|it| it.caller.env.contains(name)));
        all
    }

    fn get_arguments() -> Vec<String> {
        Vec::new()
    }

    fn initial_cwd() -> Option<String> {
        None
    }
}
