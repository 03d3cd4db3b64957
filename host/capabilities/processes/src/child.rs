//! What a command's first process does between `fork` and `exec`. None of it allocates or takes a lock.

use std::{io, mem, ptr};

use holdall_tree::ProgramLimits;
use rustix::process::{Resource, Rlimit, getrlimit, ioctl_tiocsctty, setrlimit, setsid};

/// Programs that close every possible descriptor are slow under the host's own limit.
pub(crate) const OPEN_FILES: u64 = 8192;

pub(crate) fn prepare(has_terminal: bool, limits: ProgramLimits) -> io::Result<()> {
    // A host that was started in the background ignores Ctrl-C, and its commands must not.
    (1..32).for_each(|signal| set_disposition(signal, libc::SIG_DFL));
    set_signal_mask(libc::sigemptyset);
    // With a session of its own, it can type into no terminal but the one that it is given.
    setsid()?;
    if has_terminal {
        ioctl_tiocsctty(rustix::stdio::stdin())?;
    }
    lower(Resource::Nproc, limits.processes)?;
    lower(Resource::Fsize, limits.file_bytes)?;
    lower(Resource::Core, 0)?;
    // macOS does not count mapped memory, which is nearly all of it.
    if cfg!(target_os = "linux") {
        lower(Resource::Data, limits.memory_bytes)?;
    }
    let files = getrlimit(Resource::Nofile);
    Ok(setrlimit(
        Resource::Nofile,
        Rlimit { current: files.current.map(|it| it.min(OPEN_FILES)), ..files },
    )?)
}

fn lower(resource: Resource, wanted: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).maximum.map_or(wanted, |hard| hard.min(wanted)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

#[expect(unsafe_code)]
pub(crate) fn set_signal_mask(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> libc::c_int) {
    // SAFETY: a set of signals is plain data, and both calls get a valid pointer to one.
    unsafe {
        let mut signals = mem::zeroed();
        fill(&raw mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const signals, ptr::null_mut());
    }
}

#[expect(unsafe_code)]
pub(crate) fn set_disposition(signal: libc::c_int, disposition: libc::sighandler_t) {
    // SAFETY: its callers give `SIG_DFL` or `SIG_IGN`, so no code is installed as a handler.
    unsafe {
        libc::signal(signal, disposition);
    }
}
