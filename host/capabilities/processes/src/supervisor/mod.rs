//! The process that stands between the host and a program.
//!
//! Its stdin brings its assignment and is then the host's lifeline, and its stdout is the command's FIFO.
//! Input or an end on either cancels. It adopts every orphan, so that nothing can leave the tree that it will end.

mod bubblewrap;
mod choose;
mod confine;
mod landlock;
mod log;
mod seccomp;
mod tree;

use std::path::{Path, PathBuf};
use std::process::{self, Child};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, getpid, pidfd_open, set_child_subreaper, setsid};

use self::landlock::landlock_has;
use self::log::Log;
use crate::assignment::{Assignment, ROLE};
use crate::{Mechanism, Status};

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// What a shell gives for a command that it cannot run.
const CANNOT_RUN: u8 = 126;

/// If a [`Runner`](crate::Runner) started this process, supervises its command and exits.
pub fn supervise_if_asked() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_none_or(|role| role != ROLE) {
        return;
    }
    let folder = PathBuf::from(arguments.next().unwrap_or_default());
    // Without a terminal, no program can type into the user's.
    let prepared = setsid().and_then(|_| set_child_subreaper(Some(getpid())));
    let mut log = Log::new(&folder);
    let Some(assignment) = Assignment::receive(io::stdin()) else {
        let _ = fs::remove_dir_all(&folder);
        process::exit(0);
    };
    let status = prepared
        .map_err(io::Error::from)
        .and_then(|()| supervise(&assignment, &folder, &mut log))
        .unwrap_or_else(|error| {
            log.append(1, format!("holdall: cannot run the command: {error}\n").as_bytes());
            Status::Exited(CANNOT_RUN)
        });
    tree::kill_all();
    log.finish(status);
    // Waiters wake when the FIFO closes, which need not wait for this process to be torn down.
    let _ = rustix::stdio::dup2_stdout(io::stderr());
    process::exit(0);
}

fn supervise(assignment: &Assignment, folder: &Path, log: &mut Log) -> io::Result<Status> {
    let mut child = confine::spawn(assignment, folder, log.pipes()?)?;
    let exited = pidfd_open(Pid::from_child(&child), PidfdFlags::empty())?;
    let (lifeline, control) = (io::stdin(), io::stdout());
    let mut kill_at: Option<Instant> = None;
    loop {
        let mut watched = vec![PollFd::new(&exited, PollFlags::IN)];
        if kill_at.is_none() {
            watched.extend([
                PollFd::new(&lifeline, PollFlags::IN),
                PollFd::new(&control, PollFlags::IN),
            ]);
        }
        let signals = watched.len();
        watched.extend(log.open_pipes().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        let left = kill_at.map(|time| time.saturating_duration_since(Instant::now()));
        match poll(&mut watched, left.and_then(|left| Timespec::try_from(left).ok()).as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let has_news = |fd: &PollFd<'_>| !fd.revents().is_empty();
        let (has_exited, is_cancelled) =
            (has_news(&watched[0]), watched[1..signals].iter().any(has_news));
        log.pump();
        if left.is_some_and(|left| has_exited || left.is_zero()) {
            return Ok(Status::Cancelled);
        } else if has_exited {
            return exit_code(&mut child).map(Status::Exited);
        } else if is_cancelled {
            // bubblewrap would take everything in it down at once.
            let spared = matches!(assignment.mechanism, Mechanism::Bubblewrap(_))
                .then(|| Pid::from_child(&child));
            tree::terminate_all(spared);
            kill_at = Some(Instant::now() + GRACE);
        }
    }
}

fn exit_code(child: &mut Child) -> io::Result<u8> {
    use std::os::unix::process::ExitStatusExt;
    let status = child.wait()?;
    Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8)
}
