//! Writing to stdout and stderr.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use holdall::{CallOptions, Error};
use holdall_base::locked;
use holdall_flags::tame;

use crate::Outcome;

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

/// Asks a question. Where nobody can answer, the answer is no.
pub(crate) fn confirm(question: &str) -> bool {
    let mut answer = String::new();
    io::stdin().is_terminal()
        && write!(io::stderr(), "{question} [y/N] ")
            .and_then(|()| io::stdin().read_line(&mut answer))
            .is_ok()
        && matches!(&*answer.trim().to_lowercase(), "y" | "yes")
}

/// A line of progress on stderr, if that is a terminal. It is erased when dropped.
pub(crate) struct Status {
    is_terminal: bool,
}

impl Status {
    pub(crate) fn new() -> Self {
        Self { is_terminal: io::stderr().is_terminal() }
    }

    pub(crate) fn show(&self, message: &str) {
        if self.is_terminal {
            let _ = write!(io::stderr(), "{ERASE_LINE}{}", tame(message, true));
        }
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.show("");
    }
}

/// A [`Status`] for work that can be counted.
pub(crate) struct Bar {
    status: Status,
    drawn: Mutex<Option<Instant>>,
}

impl Bar {
    const WIDTH: u64 = 30;
    const PAUSE: Duration = Duration::from_millis(100);

    pub(crate) fn new() -> Self {
        Self { status: Status::new(), drawn: Mutex::default() }
    }

    pub(crate) fn show(&self, unit: &str, done: u64, total: Option<u64>) {
        let mut drawn = locked(&self.drawn);
        if drawn.is_some_and(|it| it.elapsed() < Self::PAUSE) {
            return;
        }
        *drawn = Some(Instant::now());
        let Some(total) = total else { return self.status.show(&format!("{done} {unit}")) };
        let cell = |it| if it * total < done * Self::WIDTH { '█' } else { '░' };
        let bar: String = (0..Self::WIDTH).map(cell).collect();
        self.status.show(&format!("{bar} {done} of {total} {unit}"));
    }
}

pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        ..0x10_0000 => format!("{} KiB", bytes.div_ceil(1024)),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}

/// Counts the seconds of work that cannot say how far it is.
pub(crate) fn while_showing<T>(message: &str, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let (_working, is_done) = mpsc::channel::<()>();
        scope.spawn(move || {
            let status = Status::new();
            for seconds in 0.. {
                status.show(&format!("{message}: {seconds} s"));
                if is_done.recv_timeout(Duration::from_secs(1)) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
        });
        work()
    })
}

pub(crate) fn with_progress<T>(call: impl FnOnce(CallOptions) -> T) -> T {
    let status = Status::new();
    call(CallOptions::default().on_progress(move |progress| status.show(&progress.message)))
}
