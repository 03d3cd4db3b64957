//! `holdall shell`. Its command cannot outlive it, so it waits for the end.

use std::io::{self, ErrorKind, Write};

use holdall::{Output, Result, Session};
use serde_json::{Value, json};

use crate::{Outcome, Stop, terminal};

/// What a shell gives for a command that was terminated.
const CANCELLED: u8 = 143;
/// And for one that lost its reader. It was cut short, so this must not pass for success.
const BROKEN_PIPE: u8 = 141;

/// Runs a command with its output on ours, and passes its exit code on.
pub(crate) fn stream(session: &Session, arguments: Value) -> Outcome {
    let id = start(session, arguments)?;
    let mut stdout = Watched { inner: io::stdout(), is_closed: false };
    let ending = match session.follow(&id, &mut stdout, &mut io::stderr()) {
        Err(_) if stdout.is_closed => return Err(Stop::Status(BROKEN_PIPE)),
        ending => ending?,
    };
    if ending.dropped_bytes > 0 {
        terminal::complain(&format!(
            "holdall: {} bytes came after the log was full.",
            ending.dropped_bytes
        ));
    }
    session.notices(&id)?.iter().for_each(|it| terminal::complain(&format!("holdall: {it}")));
    match ending.exit_code.unwrap_or(CANCELLED) {
        0 => Ok(()),
        code => Err(Stop::Status(code)),
    }
}

/// The tool's result, once the command has ended.
pub(crate) fn finished(session: &Session, arguments: Value) -> Result<Output> {
    let page_bytes = arguments.get("page_bytes").cloned();
    let id = start(session, arguments)?;
    session.follow(&id, &mut io::sink(), &mut io::sink())?;
    session.call("shell_poll", json!({"process_id": id, "page_bytes": page_bytes}))
}

fn start(session: &Session, mut arguments: Value) -> Result<String> {
    if let Some(fields) = arguments.as_object_mut() {
        fields.remove("waitMs");
        fields.insert("wait_ms".into(), 0.into());
    }
    let report: Value = session.call("shell", arguments)?.text().parse().unwrap_or_default();
    Ok(report["process_id"].as_str().unwrap_or_default().into())
}

/// Notices when the reader has gone.
struct Watched<W> {
    inner: W,
    is_closed: bool,
}

impl<W> Watched<W> {
    fn note<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed = error.kind() == ErrorKind::BrokenPipe)
    }
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.inner.write(bytes);
        self.note(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.inner.flush();
        self.note(result)
    }
}
