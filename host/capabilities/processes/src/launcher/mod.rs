//! The first process in a sandbox. It starts a [keeper](keeper) for each command.
//!
//! No filter sends its calls to the mediator, so no command may get control of it. It cannot be traced, and the
//! mediator does not open its memory.

mod filters;
mod keeper;
mod landlock;

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::{io, process};

use rustix::fs::{Mode, OFlags};
use rustix::net::{AddressFamily, SocketFlags, SocketType};
use rustix::process::{
    DumpableBehavior, Pid, PidfdFlags, Signal, getpid, kill_process, pidfd_open,
    set_child_subreaper, set_dumpable_behavior,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::filters::DRAFT_DESCRIPTOR;
pub(crate) use self::keeper::KeeperReport;
pub(crate) use self::landlock::{DEVICES, SYSTEM_FACTS, drop_capabilities, landlock_has};
use crate::channel;
use crate::messages::{Program, Setup, Wall};

/// The first argument of a helper that is to be a launcher.
pub(crate) const ROLE: &str = "--holdall-launch";

/// A launcher's one message. With it come its pidfd, its root folder, and the sockets that were asked for.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ready {
    /// Its id inside the sandbox.
    pub(crate) pid: i32,
}

/// Its stdin brings a [`Setup`], a TCP socket to make for each of a list (true for IPv6), and then each [`Program`]
/// with four descriptors: its keeper's socket and its three streams.
pub(crate) fn run(supervisor: UnixStream) -> io::Result<()> {
    let received =
        channel::receive::<Setup>(&supervisor).zip(channel::receive::<Vec<bool>>(&supervisor));
    let Some(((setup, _), (sockets, _))) = received else { return Ok(()) };
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    set_child_subreaper(Some(getpid()))?;
    keeper::shield_from_signals();
    // Landlock will keep it from opening this.
    let children = File::open("/proc/thread-self/children").ok();
    let load = File::open("/proc/loadavg").ok();

    let root = rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    let mut descriptors = vec![pidfd_open(getpid(), PidfdFlags::empty())?, root];
    for is_v6 in sockets {
        let family = if is_v6 { AddressFamily::INET6 } else { AddressFamily::INET };
        descriptors.push(rustix::net::socket_with(
            family,
            SocketType::STREAM,
            SocketFlags::CLOEXEC,
            None,
        )?);
    }
    let mediated = match setup.wall {
        Wall::None => None,
        _ => {
            landlock::enter(&setup)?;
            filters::refuse_ways_around(&setup)?;
            Some(filters::for_the_mediator(&setup)?)
        }
    };
    channel::send(
        &supervisor,
        &Ready { pid: process::id() as i32 },
        &descriptors.iter().map(AsFd::as_fd).collect::<Vec<_>>(),
    )?;
    drop(descriptors);

    while let Some((program, descriptors)) = channel::receive::<Program>(&supervisor) {
        let Ok([socket, streams @ ..]) = <[OwnedFd; 4]>::try_from(descriptors) else { continue };
        // The kernel counts all of the user's tasks against a limit. Those of the machine are never too few.
        let tasks = load.as_ref().and_then(|it| text_of(it).split(['/', ' ']).nth(4)?.parse().ok());
        let mut limits = setup.limits;
        limits.processes = limits.processes.saturating_add(tasks.unwrap_or(0));
        #[expect(unsafe_code)]
        // SAFETY: a launcher has one thread, so no lock can be held across the fork.
        if unsafe { libc::fork() } == 0 {
            drop(supervisor);
            keeper::run(&socket.into(), program, streams, limits, mediated.as_deref());
            process::exit(0);
        }
    }
    // The supervisor has gone, perhaps by SIGKILL.
    while let Some(left) = children.as_ref().map(text_of).filter(|it| !it.is_empty()) {
        let pids = left.split_whitespace().filter_map(|it| Pid::from_raw(it.parse().ok()?));
        if pids.filter(|pid| kill_process(*pid, Signal::KILL).is_ok()).count() == 0 {
            break;
        }
    }
    Ok(())
}

/// The start of a file in `/proc`, as it is now.
fn text_of(file: &File) -> String {
    let mut bytes = [0; 4096];
    let length = file.read_at(&mut bytes, 0).unwrap_or(0);
    let whole_words = bytes[..length].iter().rposition(u8::is_ascii_whitespace).unwrap_or(0);
    String::from_utf8_lossy(&bytes[..whole_words]).into()
}
