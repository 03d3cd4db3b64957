//! Sealing with Seatbelt. macOS does not limit what a process maps, so a thread watches its memory.
#![expect(unsafe_code, reason = "rustix has neither call")]

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{io, mem, process, ptr, thread};

/// It may ask about the processor and about itself.
const PROFILE: &CStr = c"(version 1)
(deny default)
(deny process-info*)
(allow process-info* (target self))
(allow signal (target self))
(allow sysctl-read (sysctl-name-prefix \"hw.\"))";
const WATCH_INTERVAL: Duration = Duration::from_millis(25);

static MEMORY_LIMIT: AtomicU64 = AtomicU64::new(u64::MAX);

unsafe extern "C" {
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
}

/// From here on this process can open no file or socket, start no program and signal no other process. It aborts soon
/// after it uses more than `memory_bytes`.
pub fn seal(memory_bytes: u64) -> io::Result<()> {
    MEMORY_LIMIT.store(memory_bytes, Ordering::Relaxed);
    thread::Builder::new().spawn(move || {
        while footprint() <= MEMORY_LIMIT.load(Ordering::Relaxed).min(memory_bytes) {
            thread::sleep(WATCH_INTERVAL);
        }
        process::abort();
    })?;
    let mut error = ptr::null_mut();
    // SAFETY: the profile ends with a zero byte, and `error` is a valid place for a pointer.
    match unsafe { sandbox_init(PROFILE.as_ptr(), 0, &raw mut error) } {
        0 => Ok(()),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// Sets how much this process may use for now, within what [`seal`] has left it.
pub fn limit_memory(bytes: u64) -> io::Result<()> {
    // The allocator may still hold what an earlier task has freed.
    MEMORY_LIMIT.store(bytes.saturating_add(footprint()), Ordering::Relaxed);
    Ok(())
}

fn footprint() -> u64 {
    // SAFETY: the record is plain numbers, and is of the kind that the call is asked for.
    unsafe {
        let mut usage: libc::rusage_info_v2 = mem::zeroed();
        libc::proc_pid_rusage(libc::getpid(), libc::RUSAGE_INFO_V2, (&raw mut usage).cast());
        usage.ri_phys_footprint
    }
}
