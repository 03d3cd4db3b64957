//! Places at which a test can break a commit. Only a debug build of the command has them.

use std::io;

/// `HOLDALL_FAULT=kill:N` ends the process at the Nth point that it passes; `full:N` makes that
/// point fail as a full disk would.
#[cfg(all(unix, feature = "fault-points", debug_assertions))]
pub fn point() -> io::Result<()> {
    use std::sync::atomic::{AtomicU32, Ordering};

    use rustix::process::{Signal, getpid, kill_process};

    static PASSED: AtomicU32 = AtomicU32::new(0);
    let here = (PASSED.fetch_add(1, Ordering::Relaxed) + 1).to_string();
    let fault = std::env::var("HOLDALL_FAULT").unwrap_or_default();
    match fault.split_once(':') {
        Some(("kill", at)) if at == here => Ok(kill_process(getpid(), Signal::KILL)?),
        Some(("full", at)) if at == here => Err(rustix::io::Errno::NOSPC.into()),
        _ => Ok(()),
    }
}

#[cfg(not(all(unix, feature = "fault-points", debug_assertions)))]
pub fn point() -> io::Result<()> {
    Ok(())
}
