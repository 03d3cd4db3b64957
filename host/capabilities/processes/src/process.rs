//! One command, known by its folder.
//!
//! The folder's `control` is a FIFO that the supervisor holds open for as long as anything of the command
//! runs. That one fact serves three ends: it can be opened only then, which is the lease; a writer is woken
//! when it closes; and a byte written to it is a request, such as to cancel.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use holdall_base::{Error, Interrupt, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

use crate::record::{Record, Status};
use crate::replica::{self, BEAT, OWN_CONTROL};
use crate::summary::Summary;

const CONTROL: &str = "control";
pub(crate) const RECORD: &str = "record";
pub(crate) const SESSION: &str = "session";
pub(crate) const LOGS: [&str; 2] = ["stdout", "stderr"];
/// Both streams as they came. It is made only once both have something.
pub(crate) const MERGED: &str = "merged";
/// All that has been typed. Only a command with a terminal has it.
pub(crate) const INPUT: &str = "input";
/// Requests on the FIFO.
pub(crate) const CANCEL_REQUEST: u8 = b'x';
pub(crate) const INPUT_REQUEST: u8 = b'i';

/// How often a wait looks for its own cancellation.
const TICK: Duration = Duration::from_millis(20);
/// Longer than the grace that a supervisor gives.
const CANCEL_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Process {
    pub(crate) id: String,
    pub(crate) folder: PathBuf,
    /// Another machine may have started it.
    pub(crate) is_shared: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Channel {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug)]
pub struct State {
    pub status: Status,
    pub stdout: Recording,
    pub stderr: Recording,
}

#[derive(Clone, Copy, Debug)]
pub struct Recording {
    pub bytes: u64,
    /// Bytes that came after the log was full.
    pub dropped: u64,
}

impl Process {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Returns when the command's shell has ended, or after `patience`. Its jobs may run on.
    pub fn wait(&self, patience: Duration, interrupt: Interrupt<'_>) -> Result<State> {
        self.wait_until(patience, interrupt, |state| state.status != Status::Running)
    }

    fn wait_until(
        &self,
        patience: Duration,
        interrupt: Interrupt<'_>,
        is_enough: impl Fn(&State) -> bool,
    ) -> Result<State> {
        let deadline = Instant::now() + patience;
        let mut slice = Duration::ZERO;
        loop {
            let is_running = match self.runs_elsewhere() {
                true => {
                    thread::sleep(slice);
                    interrupt().map(|()| true)?
                }
                false => self.wait_here(slice, interrupt)?,
            };
            let state = self.state(is_running);
            slice = deadline.saturating_duration_since(Instant::now()).min(TICK);
            if !is_running || is_enough(&state) || slice.is_zero() {
                return Ok(state);
            }
        }
    }

    /// True if it still runs.
    pub(crate) fn wait_here(&self, patience: Duration, interrupt: Interrupt<'_>) -> Result<bool> {
        let deadline = Instant::now() + patience;
        let mut control = self.control();
        while let Some(fifo) = &control {
            let left = deadline.saturating_duration_since(Instant::now());
            let timeout = Timespec::try_from(left.min(TICK)).unwrap_or_default();
            let has_closed =
                poll(&mut [PollFd::new(fifo, PollFlags::ERR)], Some(&timeout)) == Ok(1);
            // On macOS, `poll` does not tell when a FIFO loses its reader.
            if has_closed || cfg!(target_os = "macos") && self.control().is_none() {
                control = None;
            } else if left.is_zero() {
                break;
            }
            interrupt()?;
        }
        Ok(control.is_some())
    }

    /// Asks for the command to be ended, and does not wait.
    pub fn abort(&self) {
        if self.runs_elsewhere() {
            replica::ask_to_cancel(&self.folder);
        }
        self.request(CANCEL_REQUEST);
    }

    /// Ends the command and its jobs, and waits for that.
    pub fn cancel(&self, interrupt: Interrupt<'_>) -> Result<State> {
        self.abort();
        self.wait_until(CANCEL_PATIENCE, interrupt, |_| false)
    }

    pub fn notices(&self) -> Vec<String> {
        Summary::read(&self.folder).notices
    }

    pub(crate) fn has_terminal(&self) -> bool {
        self.folder.join(INPUT).exists()
    }

    /// Types into its terminal.
    pub(crate) fn type_in(&self, text: &[u8]) -> io::Result<()> {
        File::options().append(true).open(self.folder.join(INPUT))?.write_all(text)?;
        self.request(INPUT_REQUEST);
        Ok(())
    }

    pub(crate) fn request(&self, byte: u8) {
        // If this fails, it has just ended or runs elsewhere.
        let _ = self.control().map(|mut fifo| fifo.write(&[byte]));
    }

    /// Up to `length` raw bytes of a log.
    pub fn output(&self, channel: Channel, offset: u64, length: u64) -> Result<Vec<u8>> {
        let read = |mut log: File| {
            let mut bytes = Vec::new();
            log.seek(SeekFrom::Start(offset.min(log.metadata()?.len())))?;
            log.take(length).read_to_end(&mut bytes).map(|_| bytes)
        };
        match File::open(self.folder.join(LOGS[channel as usize])).and_then(read) {
            // A log is made when its first byte comes.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            read => read.map_err(|error| Error::io(format!("the log of {}", self.id), &error)),
        }
    }

    /// The file with all its output so far. None if there has been none.
    pub fn log(&self) -> Option<PathBuf> {
        [MERGED, LOGS[0], LOGS[1]]
            .map(|name| self.folder.join(name))
            .into_iter()
            .find(|it| it.exists())
    }

    pub(crate) fn is_running(&self) -> bool {
        self.control().is_some() || self.runs_elsewhere()
    }

    pub(crate) fn runs_elsewhere(&self) -> bool {
        self.is_shared && !self.control_path().exists() && replica::is_beating(&self.folder)
    }

    /// Keeps other machines told of it, and passes their requests on. Returns when it has ended.
    pub(crate) fn attend(&self) {
        while self.wait_here(BEAT, &|| Ok(())).is_ok_and(|is_running| is_running) {
            let _ = replica::beat(&self.folder);
            self.request(if replica::is_asked_to_cancel(&self.folder) {
                CANCEL_REQUEST
            } else {
                INPUT_REQUEST
            });
        }
        replica::stop_beating(&self.folder);
    }

    pub(crate) fn claim(&self, session: &str, has_terminal: bool) -> io::Result<()> {
        if has_terminal {
            fs::write(self.folder.join(INPUT), "")?;
        }
        fs::write(self.folder.join(SESSION), session)
    }

    pub(crate) fn session(&self) -> Option<String> {
        fs::read_to_string(self.folder.join(SESSION)).ok()
    }

    pub(crate) fn log_sizes(&self) -> [u64; 2] {
        LOGS.map(|log| fs::metadata(self.folder.join(log)).map_or(0, |it| it.len()))
    }

    pub(crate) fn control_path(&self) -> PathBuf {
        self.folder.join(if self.is_shared { &OWN_CONTROL } else { CONTROL })
    }

    fn control(&self) -> Option<File> {
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        rustix::fs::open(self.control_path(), flags, Mode::empty()).ok().map(File::from)
    }

    fn state(&self, is_running: bool) -> State {
        let line = fs::read_to_string(self.folder.join(RECORD)).unwrap_or_default();
        let Record { status, dropped } = Record::parse(&line).unwrap_or_default();
        let status = match status {
            // Its supervisor was killed, or the machine stopped.
            Status::Running if !is_running => Status::Cancelled,
            status => status,
        };
        let sizes = self.log_sizes();
        let [stdout, stderr] =
            [0, 1].map(|it| Recording { bytes: sizes[it], dropped: dropped[it] });
        State { status, stdout, stderr }
    }
}
