//! Standard input and output.

use std::io::{self, Write};

use holdall_base::{Code, Result};
use holdall_flags::tame;
use wasip2::cli::{stderr, stdin, stdout, terminal_stderr, terminal_stdout};
use wasip2::io::streams::StreamError;

/// Prints text and a line ending. A reader that has gone is no failure.
pub(crate) fn print(text: &str) -> Result<()> {
    let text = tame(text, terminal_stdout::get_terminal_stdout().is_some());
    match write_line(text.strip_suffix('\n').unwrap_or(&text)) {
        Err(StreamError::LastOperationFailed(error)) => {
            Err(Code::Io.because(format!("cannot write the output: {}.", error.to_debug_string())))
        }
        _ => Ok(()),
    }
}

pub(crate) fn write_line(text: &str) -> std::result::Result<(), StreamError> {
    let output = stdout::get_stdout();
    // WASI takes no more at once.
    text.as_bytes()
        .chunks(4096)
        .chain([&b"\n"[..]])
        .try_for_each(|it| output.blocking_write_and_flush(it))
}

pub(crate) fn complain(text: &str) {
    if !text.is_empty() {
        let is_terminal = terminal_stderr::get_terminal_stderr().is_some();
        let _ = writeln!(stderr::get_stderr(), "{}", tame(text.trim_end(), is_terminal));
    }
}

pub(crate) fn input() -> Result<String> {
    io::read_to_string(stdin::get_stdin()).map_err(|_| {
        Code::InvalidArgument.because("stdin is not UTF-8. Convert it first, as with iconv.")
    })
}
