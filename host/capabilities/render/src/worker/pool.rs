//! The host's side: starting workers, keeping them warm, and giving up on them.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use holdall_base::{Code, Error, Patience, Result, locked};
use serde::de::DeserializeOwned;

use super::{ROLE, Reply, Request, Task, read_frame, write_frame};
use crate::source::Source;

const MAX_IDLE: usize = 2;
const MAX_THREADS: usize = 8;
const BETWEEN_CHECKS: Duration = Duration::from_millis(25);

pub(crate) struct Pool {
    helper: Option<PathBuf>,
    idle: Mutex<Vec<Worker>>,
}

struct Worker {
    process: Child,
    socket: UnixStream,
    /// The file that it holds.
    holds: Option<blake3::Hash>,
}

impl Pool {
    pub(crate) fn new(helper: Option<PathBuf>) -> Self {
        Self { helper, idle: Mutex::default() }
    }

    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        source: &Source,
        task: Task,
        patience: Patience<'_>,
    ) -> Result<T> {
        let mut worker = self.take(source)?;
        let bytes = (worker.holds != Some(source.hash)).then(|| source.bytes()).transpose()?;
        let memory_bytes = task.memory_bytes(source.size());
        let request =
            Request { task, name: bytes.as_ref().map(|_| source.name.clone()), memory_bytes };
        let reply = exchange(
            &mut Patient { socket: &worker.socket, patience },
            &request,
            bytes.as_deref().map(|it| &**it),
        );
        let reply = reply
            .and_then(|bytes| postcard::from_bytes::<Reply<T>>(&bytes).map_err(io::Error::other));
        let name = &source.name;
        let Ok(reply) = reply else {
            (patience.interrupt)()?;
            return Err(match Instant::now() >= patience.deadline {
                true => Code::Timeout.because(format!("{name} was not decoded in time. Ask for less of it, or ask the user to raise `call_timeout_ms`.")),
                false => Code::TooLarge.because(format!(
                    "{name} stopped its decoder: it needs more than {} MiB of memory, nests too deeply, or is damaged. Split it or get another copy.",
                    memory_bytes >> 20
                )),
            });
        };
        worker.holds = Some(source.hash);
        let mut idle = locked(&self.idle);
        if idle.len() < MAX_IDLE {
            idle.push(worker);
        }
        reply.map_err(|(code, message)| {
            Code::named(&code).unwrap_or(Code::Internal).because(format!("{name} {message}"))
        })
    }

    fn take(&self, source: &Source) -> Result<Worker> {
        let mut idle = locked(&self.idle);
        idle.retain_mut(|worker| matches!(worker.process.try_wait(), Ok(None)));
        idle.sort_by_key(|worker| worker.holds == Some(source.hash));
        if let Some(worker) = idle.pop() {
            return Ok(worker);
        }
        drop(idle);
        let helper = self.helper.as_ref().ok_or_else(|| {
            Code::Unsupported.because(format!("{} cannot be decoded, since this host has no helper program. Its embedder must set `Settings::helper`.", source.name))
        })?;
        Worker::start(Command::new(helper))
            .map_err(|error| Error::io("cannot start the decoder", &error))
    }
}

impl Worker {
    fn start(mut command: Command) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(BETWEEN_CHECKS))?;
        socket.set_write_timeout(Some(BETWEEN_CHECKS))?;
        // Each thread's stack counts towards the worker's memory.
        let threads =
            std::thread::available_parallelism().map_or(1, |it| it.get().min(MAX_THREADS));
        command
            .arg(ROLE)
            .env_clear()
            .env("RAYON_NUM_THREADS", threads.to_string())
            .process_group(0);
        let process = command
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { process, socket, holds: None })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn exchange(
    worker: &mut Patient<'_>,
    request: &Request,
    bytes: Option<&[u8]>,
) -> io::Result<Vec<u8>> {
    write_frame(worker, &postcard::to_stdvec(request).map_err(io::Error::other)?)?;
    bytes.map(|bytes| write_frame(worker, bytes)).transpose()?;
    read_frame(worker)
}

/// A socket that waits for as long as the job may go on.
struct Patient<'a> {
    socket: &'a UnixStream,
    patience: Patience<'a>,
}

impl Patient<'_> {
    fn wait(&self, mut attempt: impl FnMut(&UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        while (self.patience.interrupt)().is_ok() && Instant::now() < self.patience.deadline {
            match attempt(self.socket) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                done => return done,
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }
}

impl Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait(|mut socket| socket.read(buffer))
    }
}

impl Write for Patient<'_> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.wait(|mut socket| socket.write(buffer))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
