//! Making a command's changes for it.
//!
//! seccomp holds each call that could change a file, and tells the mediator. In a guarded folder the mediator finds
//! the real path ([`namespace`]), asks the policy ([`guard`]), saves what is there ([`tracer`]) and makes the call
//! itself. Letting the command go on after a check would be a race, since another of its threads could swap the path.
//! So a call is let through only where the wall decides, whatever its path has become.

mod borrowing;
mod caller;
mod changing;
mod checkouts;
mod context;
mod drafts;
mod entries;
mod git_rules;
mod guard;
mod in_fork;
mod listener;
mod namespace;
mod opening;
mod ports;
mod properties;
mod renaming;
mod snapshot;
mod sockets;
mod state;
mod tracer;
mod writers;

use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Mutex};
use std::{io, thread};

use holdall_base::locked;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use self::caller::Caller;
pub(crate) use self::context::Context;
use self::listener::{Answer, Listener, Reply};
use self::state::Mediator;
pub(crate) use self::tracer::Tracer;
use crate::notices::Notices;
use crate::syscalls::Call;

/// Starts the thread that answers one command's calls. It ends with the last of the command's processes.
pub(crate) fn start(
    context: Arc<Context>,
    listener: OwnedFd,
    notices: Arc<Notices>,
    tracer: Option<Arc<Mutex<Tracer>>>,
) -> io::Result<()> {
    let listener = Arc::new(Listener::new(listener));
    thread::Builder::new()
        .spawn(move || serve(Mediator::new(context, notices, tracer), &listener))
        .map(drop)
}

fn serve(mut mediator: Mediator, listener: &Arc<Listener>) {
    let mut watcher = None;
    loop {
        if watcher.is_none() {
            watcher = mediator.tracer.as_ref().and_then(|it| locked(it).watcher());
        }
        let sources = [listener.as_fd()].into_iter().chain(watcher.as_ref().map(AsFd::as_fd));
        let mut watched: Vec<_> =
            sources.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)).collect();
        let _ = poll(&mut watched, None);
        if watched.get(1).is_some_and(|it| !it.revents().is_empty()) {
            mediator.tracer.iter().for_each(|it| locked(it).take_events());
        }
        if watched[0].revents().contains(PollFlags::IN) {
            // The caller may have been interrupted since.
            let Some(heard) = listener.receive() else { continue };
            let caller = Caller::new(Arc::clone(listener), heard.id, heard.pid as i32);
            let call = Call::decode(heard.data.nr.into(), heard.data.args).ok_or(Errno::NOSYS);
            caller.answer(call.and_then(|call| answer(&mut mediator, &caller, call)));
        } else if !watched[0].revents().is_empty() {
            return;
        }
    }
}

fn answer(mediator: &mut Mediator, caller: &Caller, call: Call) -> Answer {
    match call {
        Call::Open { file, flags, mode } => mediator.open(caller, file, flags, mode),
        Call::Make { file, mode } => mediator.make(caller, file, mode),
        Call::Symlink { target, file } => mediator.symlink(caller, &caller.path_at(target)?, file),
        Call::Remove { file, is_folder } => mediator.remove(caller, file, is_folder),
        Call::Rename { from, to, flags } => mediator.rename(caller, from, to, flags),
        Call::Link { from, to } => mediator.link(caller, from, to),
        Call::Set { file, property } => mediator.set(caller, file, property),
        Call::TestAccess { file, mode } => mediator.test_access(caller, file, mode),
        Call::Execute { file } => mediator.check_program(caller, file).map(|()| Reply::LetThrough),
        Call::Bind { socket, address, length } => {
            mediator.bind(caller, socket, &caller.bytes_at(address, length.min(128))?)
        }
        Call::Connect { socket, address, length } => {
            mediator.connect(caller, socket, &caller.bytes_at(address, length.min(128))?)
        }
        Call::Listen { socket, backlog } => mediator.listen(caller, socket, backlog),
        Call::Close => mediator.close_draft(caller),
    }
}
