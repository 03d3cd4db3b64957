//! Writing to stdout and stderr.

use std::borrow::Cow;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::time::{Duration, Instant};

use holdall::{CallOptions, Error};

use crate::Outcome;

/// A call that is quicker than this shows no progress.
const QUIET: Duration = Duration::from_millis(400);
const ERASE_LINE: &str = "\r\x1b[K";

/// Prints text and a line ending. A reader that has gone is no failure.
pub(crate) fn print(text: &str) -> Outcome {
    let mut output = io::stdout().lock();
    let text = tame(text, output.is_terminal());
    let ending = if text.ends_with('\n') { "" } else { "\n" };
    match write!(output, "{text}{ending}").and_then(|()| output.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::io("cannot write the output", &error).into())
        }
        _ => Ok(()),
    }
}

pub(crate) fn complain(text: &str) {
    let mut output = io::stderr();
    let _ = writeln!(output, "{}", tame(text.trim_end(), output.is_terminal()));
}

/// Shows a call's progress on stderr, if that is a terminal.
pub(crate) fn with_progress<T>(call: impl FnOnce(CallOptions) -> T) -> T {
    if !io::stderr().is_terminal() {
        return call(CallOptions::default());
    }
    let started = Instant::now();
    let result = call(CallOptions::default().on_progress(move |progress| {
        if started.elapsed() > QUIET {
            let _ = write!(io::stderr(), "{ERASE_LINE}{}", tame(&progress.message, true));
        }
    }));
    if started.elapsed() > QUIET {
        let _ = write!(io::stderr(), "{ERASE_LINE}");
    }
    result
}

/// A file's escape sequences must not drive the user's terminal. A pipe gets the text as it is.
fn tame(text: &str, is_terminal: bool) -> Cow<'_, str> {
    let is_active = |it: char| it.is_control() && !matches!(it, '\n' | '\t');
    if !is_terminal || !text.contains(is_active) {
        return text.into();
    }
    let shown = |it: char| if is_active(it) { it.escape_default().to_string() } else { it.into() };
    text.chars().map(shown).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_terminal_is_shielded_from_control_characters() {
        assert_eq!(tame("a\x1b[2J\tb\n", true), "a\\u{1b}[2J\tb\n");
        assert_eq!(tame("a\x1b[2J", false), "a\x1b[2J");
    }
}
