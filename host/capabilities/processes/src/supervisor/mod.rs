//! The process that stands between the host and one sandbox.
//!
//! Its stdin brings the sandbox's setup and then each command, and is the host's lifeline: its end cancels them all.
//! Each command has a thread that follows it, and another for its mediator.

mod advice;
mod bubblewrap;
mod choose;
mod command;
mod input;
mod log;
mod overlay;
mod proxy;
mod sandbox;
mod tree;

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::{env, io, process, thread};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{getpid, set_child_subreaper, setsid};

use self::sandbox::Sandbox;
use crate::messages::{Assignment, ROLE, Setup};
use crate::{channel, launcher};

/// If a [`Runner`](crate::Runner) or a supervisor started this process, does its job and exits.
pub fn supervise_if_asked() {
    let run = match env::args_os().nth(1) {
        Some(role) if role == ROLE => supervise,
        Some(role) if role == launcher::ROLE => launcher::run,
        _ => return,
    };
    close_inherited();
    let outcome = take_stdin().and_then(run);
    outcome.as_ref().err().iter().for_each(|error| eprintln!("{error}"));
    process::exit(outcome.is_err().into());
}

fn supervise(host: UnixStream) -> io::Result<()> {
    // Without a terminal, no program can type into the user's.
    setsid().and_then(|_| set_child_subreaper(Some(getpid())))?;
    let Some((setup, _)) = channel::receive::<Setup>(&host) else { return Ok(()) };
    let sandbox =
        overlay::enter(&setup.layers).and_then(|()| Sandbox::start(setup, host.try_clone()?));
    // Each command watches the first, and is cancelled when the second is dropped.
    let (stopping, go_on) = io::pipe()?;
    thread::scope(|scope| {
        while is_next_from_the_host(&host, sandbox.as_ref().ok()) {
            let Some((assignment, mut descriptors)) = channel::receive::<Assignment>(&host) else {
                break;
            };
            let (Some(control), stopping) = (descriptors.pop().map(File::from), &stopping) else {
                break;
            };
            match &sandbox {
                Ok(sandbox) => {
                    drop(scope.spawn(move || command::run(sandbox, assignment, control, stopping)))
                }
                // The host starts another for the next command.
                Err(error) => {
                    command::refuse(&assignment.folder, error);
                    break;
                }
            }
        }
        drop(go_on);
    });
    tree::kill_children(getpid(), |_| false);
    Ok(())
}

/// Waits for the host, unless the launcher dies first.
fn is_next_from_the_host(host: &UnixStream, sandbox: Option<&Sandbox>) -> bool {
    let sources = [host.as_fd()].into_iter().chain(sandbox.map(Sandbox::end_of_launcher));
    let mut watched: Vec<_> =
        sources.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)).collect();
    rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
        && watched[1..].iter().all(|it| it.revents().is_empty())
}

/// Leaves `/dev/null` in its place, so that no child inherits it.
fn take_stdin() -> io::Result<UnixStream> {
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok(socket.into())
}

/// Whatever the embedder left open could lead out of a sandbox.
#[expect(unsafe_code)]
fn close_inherited() {
    // SAFETY: this runs first in `main`, so nothing owns a descriptor past the standard three.
    unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
    }
}
