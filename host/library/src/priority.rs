//! Running a tenant's long calls at a low priority.

use std::{panic, thread};

use holdall_base::{Error, Result};

/// On a busy core this leaves a thirtieth of the time. With more, one tenant's searches delay
/// another's reads, and with less, its reads starve another's searches.
const NICENESS: i32 = 15;

/// On a thread of its own, since a priority cannot be raised again. The threads and programs that
/// it starts inherit it.
pub(crate) fn at_low_priority<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let span = tracing::Span::current();
    let lowered = move || {
        // Elsewhere this would lower the whole process.
        if cfg!(target_os = "linux") {
            let _ = rustix::process::nice(NICENESS);
        }
        span.in_scope(work)
    };
    thread::scope(|scope| {
        let started =
            thread::Builder::new().name("holdall-call".into()).spawn_scoped(scope, lowered);
        let thread = started.map_err(|error| Error::io("cannot start a thread", &error))?;
        thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
