//! What a supervisor needs of a sandbox, whichever system makes it.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;

use rustix::process::Pid;

use crate::messages::{Assignment, Setup};
use crate::notices::Notices;

pub(super) trait Sandbox: Sync {
    fn setup(&self) -> &Setup;

    /// `/dev/null`, to read.
    fn open_null(&self) -> io::Result<OwnedFd>;

    /// A new terminal: our end, and the program's.
    fn open_terminal(&self) -> io::Result<(OwnedFd, OwnedFd)>;

    /// Starts a command on three streams.
    fn launch(
        &self,
        assignment: &mut Assignment,
        streams: [OwnedFd; 3],
        notices: Arc<Notices>,
    ) -> io::Result<Box<dyn Launched + '_>>;

    /// It becomes readable if the sandbox breaks down.
    fn breakdown(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// Kills what is left once every command has ended.
    fn close(&self) {}
}

/// The processes of one command, and the record of what they change.
pub(super) trait Launched {
    /// It is readable when there is news to take.
    fn news(&self) -> BorrowedFd<'_>;

    fn take_news(&mut self) -> News;

    fn processes(&self) -> Vec<Pid>;

    /// Those that use more memory than this, each with its id and command line.
    fn larger_than(&self, resident_bytes: u64) -> Vec<(Pid, String)>;

    /// The id and command line of each process that its shell has left running.
    fn jobs(&self) -> Vec<String>;

    /// Shows other machines that its trace is live.
    fn renew_trace(&self);

    /// Ends the present trace, so that the host can record it.
    fn seal_trace(&mut self);

    /// Whether it has changed anything, and what is left out of history. None if it is not journalled.
    fn outcome(&self) -> Option<(bool, Vec<String>)>;

    /// Kills all that is left, and ends its last trace.
    fn end(&mut self);
}

pub(super) enum News {
    StillRunning,
    /// Its shell has ended. A signal counts as 128 and its number.
    Exited(u8),
    NothingLeft,
}

/// A process's id and the start of its command line, as a result shows them.
pub(super) fn described(id: &str, command_line: &str) -> String {
    const MAX_CHARS: usize = 100;
    let line: String =
        command_line.replace(char::is_control, " ").trim().chars().take(MAX_CHARS).collect();
    format!("{id} {line}")
}
