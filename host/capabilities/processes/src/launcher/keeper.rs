//! The parent of one command. It adopts the command's orphans, and ends when the last of them has.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{mem, ptr};

use holdall_tree::ProgramLimits;
use rustix::io::Errno;
use rustix::process::{
    DumpableBehavior, Pid, PidfdFlags, Resource, Rlimit, WaitOptions, getpid, getrlimit,
    ioctl_tiocsctty, pidfd_open, set_child_subreaper, set_dumpable_behavior, setrlimit, setsid,
    wait,
};
use seccompiler::sock_filter;
use serde::{Deserialize, Serialize};

use super::filters;
use crate::channel;
use crate::messages::Program;

/// Programs that close every possible descriptor are slow under the host's own limit.
const OPEN_FILES: u64 = 8192;
/// What a shell gives for a command that it cannot run.
const CANNOT_RUN: u8 = 126;

/// The end of its socket says that nothing of the command is left.
#[derive(Serialize, Deserialize)]
pub(crate) enum KeeperReport {
    /// With its pidfd.
    Started,
    /// With the descriptor on which the mediator hears the command's calls.
    Filtered,
    /// A signal counts as 128 and its number.
    Exited(u8),
}

pub(super) fn run(
    supervisor: &UnixStream,
    program: Program,
    streams: [OwnedFd; 3],
    limits: ProgramLimits,
    filter: Option<&[sock_filter]>,
) {
    set_disposition(libc::SIGCHLD, libc::SIG_DFL);
    let own = set_child_subreaper(Some(getpid()))
        .and_then(|()| pidfd_open(getpid(), PidfdFlags::empty()));
    if own
        .map_err(io::Error::from)
        .and_then(|it| channel::send(supervisor, &KeeperReport::Started, &[it.as_fd()]))
        .is_err()
    {
        return;
    }
    let errors = streams[2].try_clone().map(File::from);
    let shell = match spawn(supervisor, program, streams, limits, filter) {
        Ok(shell) => shell,
        Err(error) => {
            let _ = errors.map(|mut it| writeln!(it, "holdall: cannot run the command: {error}"));
            let _ = channel::send(supervisor, &KeeperReport::Exited(CANNOT_RUN), &[]);
            return;
        }
    };
    drop(errors);
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == shell => {
                let code = status
                    .exit_status()
                    .unwrap_or_else(|| 128 + status.terminating_signal().unwrap_or(0));
                let _ = channel::send(supervisor, &KeeperReport::Exited(code as u8), &[]);
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

fn spawn(
    supervisor: &UnixStream,
    Program { words, cwd, variables, has_terminal, .. }: Program,
    [stdin, stdout, stderr]: [OwnedFd; 3],
    limits: ProgramLimits,
    filter: Option<&[sock_filter]>,
) -> io::Result<Pid> {
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let (supervisor, filter) = (supervisor.try_clone()?, filter.map(<[_]>::to_vec));
    let prepare = move || {
        // A host that was started in the background ignores Ctrl-C, and its commands must not.
        (1..=libc::SIGSYS).for_each(|signal| set_disposition(signal, libc::SIG_DFL));
        set_signal_mask(libc::sigemptyset);
        // With a session of its own, it can type into no terminal but the one that it is given.
        setsid()?;
        if has_terminal {
            ioctl_tiocsctty(rustix::stdio::stdin())?;
        }
        resource_limits(limits)
            .into_iter()
            .try_for_each(|(resource, limit)| setrlimit(resource, limit))?;
        if let Some(filter) = &filter {
            channel::send(
                &supervisor,
                &KeeperReport::Filtered,
                &[filters::listen_to(filter)?.as_fd()],
            )?;
        }
        // The mediator reads its memory. Other commands can too, which is why the listener is closed by now.
        Ok(set_dumpable_behavior(DumpableBehavior::Dumpable)?)
    };
    let mut command = Command::new(program);
    #[expect(unsafe_code)]
    // SAFETY: a keeper has one thread, so no lock can be held across the fork.
    unsafe {
        command.pre_exec(prepare);
    }
    command.args(arguments).current_dir(&*cwd).env_clear().envs(variables);
    command.stdin(stdin).stdout(stdout).stderr(stderr).spawn().map(|child| Pid::from_child(&child))
}

fn resource_limits(limits: ProgramLimits) -> [(Resource, Rlimit); 5] {
    let lowered = |resource, wanted: u64| {
        let limit = Some(getrlimit(resource).maximum.map_or(wanted, |hard| hard.min(wanted)));
        (resource, Rlimit { current: limit, maximum: limit })
    };
    let files = getrlimit(Resource::Nofile);
    [
        lowered(Resource::Nproc, limits.processes),
        lowered(Resource::Data, limits.memory_bytes),
        lowered(Resource::Fsize, limits.file_bytes),
        lowered(Resource::Core, 0),
        (Resource::Nofile, Rlimit { current: files.current.map(|it| it.min(OPEN_FILES)), ..files }),
    ]
}

/// For a launcher, and so for its keepers: a command's `pkill` passes them by, and ended keepers need no wait.
pub(super) fn shield_from_signals() {
    set_signal_mask(libc::sigfillset);
    set_disposition(libc::SIGCHLD, libc::SIG_IGN);
}

#[expect(unsafe_code)]
fn set_signal_mask(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> libc::c_int) {
    // SAFETY: a set of signals is plain data, and both calls get a valid pointer to one.
    unsafe {
        let mut signals = mem::zeroed();
        fill(&raw mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const signals, ptr::null_mut());
    }
}

#[expect(unsafe_code)]
fn set_disposition(signal: libc::c_int, disposition: libc::sighandler_t) {
    // SAFETY: its callers give `SIG_DFL` or `SIG_IGN`, so no code is installed as a handler.
    unsafe {
        libc::signal(signal, disposition);
    }
}
