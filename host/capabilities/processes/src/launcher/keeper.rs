//! The parent of one command. It adopts the command's orphans, and ends when the last of them has.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use holdall_tree::ProgramLimits;
use rustix::io::Errno;
use rustix::process::{
    DumpableBehavior, Pid, PidfdFlags, WaitOptions, getpid, pidfd_open, set_child_subreaper,
    set_dumpable_behavior, wait,
};
use seccompiler::sock_filter;
use serde::{Deserialize, Serialize};

use super::filters;
use crate::channel;
use crate::child::{self, set_disposition, set_signal_mask};
use crate::messages::Program;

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
        child::prepare(has_terminal, limits)?;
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

/// For a launcher, and so for its keepers: a command's `pkill` passes them by, and ended keepers need no wait.
pub(super) fn shield_from_signals() {
    set_signal_mask(libc::sigfillset);
    set_disposition(libc::SIGCHLD, libc::SIG_IGN);
}
