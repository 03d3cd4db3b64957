//! The worker's side.

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::panic::{self, AssertUnwindSafe};
use std::{env, fs, io, process, thread};

use holdall_base::Result;
use holdall_documents::File;
use rustix::event::{PollFd, PollFlags, poll};
use serde::Serialize;

use super::{ROLE, Reply, Request, Task, read_frame, write_frame};
use crate::{WORKER_MEMORY_BYTES, damaged, picture};

/// Decoders recurse as deeply as their files nest.
const STACK_BYTES: usize = 64 << 20;
#[cfg(target_os = "linux")]
const HUNG_UP: PollFlags = PollFlags::RDHUP;
#[cfg(not(target_os = "linux"))]
const HUNG_UP: PollFlags = PollFlags::HUP;

/// If a [`Renderer`](crate::Renderer) started this process, serves it and exits.
pub fn render_if_asked() {
    if env::args_os().nth(1).is_none_or(|role| role != ROLE) {
        return;
    }
    process::exit(i32::from(run().is_err()));
}

fn run() -> io::Result<()> {
    let host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // Where that fails this is a plain subprocess, which `Task::Probe` shows.
    let _ = holdall_processes::seal(WORKER_MEMORY_BYTES);
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _ = serve(&host);
        process::exit(0);
    })?;
    // A decoder that is stuck must not outlive a host that was killed.
    let stdin = io::stdin();
    // macOS also returns, with no event, while a request waits to be read.
    while matches!(
        poll(&mut [PollFd::new(&stdin, HUNG_UP)], None),
        Ok(0) | Err(rustix::io::Errno::INTR)
    ) {
        thread::sleep(std::time::Duration::from_millis(20));
    }
    Ok(())
}

fn serve(mut host: &UnixStream) -> io::Result<()> {
    let mut input = File::default();
    loop {
        let Request { task, name, memory_bytes } =
            postcard::from_bytes(&read_frame(&mut host)?).map_err(io::Error::other)?;
        let _ = holdall_processes::limit_memory(memory_bytes);
        if let Some(name) = name {
            drop(input);
            input = File::new(&name, read_frame(&mut host)?);
        }
        let reply = match task {
            Task::Draw(view, fit) => answer(|| picture::draw(&input, view, fit)),
            Task::Scan(view, turns) => answer(|| picture::scan(&input, view, turns)),
            Task::CountPages => answer(|| Ok(input.pdf()?.pages().len() as u32)),
            Task::Convert(batch) => answer(|| input.convert(batch)),
            Task::Markdown => answer(|| input.markdown()),
            Task::Edit(markdown, tracking) => answer(|| {
                input
                    .edited(&markdown, &tracking)
                    .and_then(|it| Ok((it.bytes().to_vec(), it.markdown()?)))
            }),
            Task::Unpack(path) => answer(|| input.member(&path)),
            Task::Pictures => answer(|| input.pictures()),
            Task::Probe => answer(|| Ok(fs::File::open("/").is_err())),
        };
        write_frame(&mut host, &reply?)?;
    }
}

fn answer<T: Serialize>(work: impl FnOnce() -> Result<T>) -> io::Result<Vec<u8>> {
    let result = panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(damaged("its decoder failed")));
    let reply: Reply<T> = result.map_err(|error| (error.code.name().into(), error.message));
    postcard::to_stdvec(&reply).map_err(io::Error::other)
}
