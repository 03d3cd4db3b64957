//! The process that stands between the host and one sandbox.
//!
//! Its stdin brings the sandbox's setup and then each command, and is the host's lifeline: its end cancels them all.
//! Each command has a thread that follows it.

mod advice;
mod choose;
mod command;
mod input;
#[cfg(target_os = "linux")]
mod linux;
mod log;
mod proxy;
mod sandbox;
mod seatbelt;

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::{env, io, process, thread};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::setsid;

use self::sandbox::Sandbox;
use crate::channel;
use crate::messages::{Assignment, ROLE, Setup};
use crate::notices::Reporter;

/// If a [`Runner`](crate::Runner) or a supervisor started this process, does its job and exits.
pub fn supervise_if_asked() {
    let run = match env::args_os().nth(1) {
        Some(role) if role == ROLE => supervise,
        #[cfg(target_os = "linux")]
        Some(role) if role == crate::launcher::ROLE => crate::launcher::run,
        _ => return,
    };
    close_inherited();
    let outcome = take_stdin().and_then(run);
    outcome.as_ref().err().iter().for_each(|error| eprintln!("{error}"));
    process::exit(outcome.is_err().into());
}

fn supervise(host: UnixStream) -> io::Result<()> {
    // Without a terminal, no program can type into the user's.
    setsid()?;
    let Some((setup, _)) = channel::receive::<Setup>(&host) else { return Ok(()) };
    let reporter = Arc::new(Reporter::new(host.try_clone()?));
    let sandbox = start_sandbox(setup, Arc::clone(&reporter));
    let (sandbox, reporter) = (sandbox.as_deref(), &*reporter);
    // Each command watches the first, and is cancelled when the second is dropped.
    let (stopping, go_on) = io::pipe()?;
    thread::scope(|scope| {
        while is_next_from_the_host(&host, sandbox.ok()) {
            let Some((assignment, mut descriptors)) = channel::receive::<Assignment>(&host) else {
                break;
            };
            let (Some(control), stopping) = (descriptors.pop().map(File::from), &stopping) else {
                break;
            };
            match sandbox {
                Ok(sandbox) => {
                    drop(scope.spawn(move || {
                        command::run(sandbox, reporter, assignment, control, stopping)
                    }))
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
    sandbox.iter().for_each(|it| it.close());
    Ok(())
}

fn start_sandbox(setup: Setup, reporter: Arc<Reporter>) -> io::Result<Box<dyn Sandbox>> {
    #[cfg(target_os = "linux")]
    if !matches!(setup.wall, crate::messages::Wall::Seatbelt(_)) {
        return Ok(Box::new(linux::Mediated::start(setup, reporter)?));
    }
    Ok(Box::new(seatbelt::Seatbelt::start(setup, &reporter)?))
}

/// Waits for the host, unless the sandbox breaks down first.
fn is_next_from_the_host(host: &UnixStream, sandbox: Option<&dyn Sandbox>) -> bool {
    let sources = [host.as_fd()].into_iter().chain(sandbox.and_then(Sandbox::breakdown));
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
        #[cfg(target_os = "linux")]
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        #[cfg(not(target_os = "linux"))]
        for path in holdall_tree::children("/dev/fd".as_ref()).collect::<Vec<_>>() {
            if let Some(number @ 3..) = path.file_name().and_then(|it| it.to_str()?.parse().ok()) {
                libc::close(number);
            }
        }
    }
}
