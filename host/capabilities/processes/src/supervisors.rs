//! The host's side of its supervisors.

use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use crate::channel;
use crate::command_logs::CommandLogs;
use crate::environment::Variables;
use crate::messages::{Assignment, Connection, ROLE, Report, Setup};
use crate::process::Process;

/// Old logs are looked over after this many commands, and after any with a large log.
const TIDY_EVERY: u64 = 64;
const LARGE_LOG_BYTES: u64 = 1 << 20;
/// Each is three small processes. Ending one loses nothing, since its `/tmp` is on the disk.
const MAX_IDLE_SANDBOXES: usize = 8;

/// Dropping it ends its commands, and waits for that.
pub(crate) struct Supervisor {
    /// It sees the end of this when the host drops it or dies.
    lifeline: UnixStream,
    listener: Option<JoinHandle<()>>,
}

/// A session's supervisor, with what its commands start from.
pub(crate) struct Sandbox {
    supervisor: Supervisor,
    pub(crate) variables: Variables,
    home: Option<PathBuf>,
    /// The session, and the device and inode of each folder that it holds.
    owner: (String, Vec<Option<(u64, u64)>>),
    commands: Vec<Process>,
}

/// The sandboxes of a workspace, the one last used at the end.
#[derive(Default)]
pub(crate) struct Supervisors {
    sandboxes: Vec<Sandbox>,
    has_started_any: bool,
}

impl Supervisor {
    pub(crate) fn start(
        helper: &Path,
        setup: &Setup,
        logs: CommandLogs,
        on_connection: impl Fn(Connection) + Send + 'static,
    ) -> io::Result<Self> {
        let (lifeline, theirs) = UnixStream::pair()?;
        let mut command = Command::new(helper);
        command
            .arg(ROLE)
            .env_clear()
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let (mut child, reports) = (command.spawn()?, lifeline.try_clone()?);
        let listener =
            thread::Builder::new().name("holdall-supervisor".into()).spawn(move || {
                let mut ended: u64 = 0;
                while let Some((report, _)) = channel::receive(&reports) {
                    match report {
                        Report::Connection(connection) => on_connection(connection),
                        Report::Ended(folder) => {
                            let bytes: u64 = logs.at(folder.to_path_buf()).log_sizes().iter().sum();
                            if ended.is_multiple_of(TIDY_EVERY) || bytes > LARGE_LOG_BYTES {
                                logs.tidy();
                            }
                            ended += 1;
                        }
                    }
                }
                let _ = child.wait();
            })?;
        drop(command);
        let supervisor = Self { lifeline, listener: Some(listener) };
        channel::send(&supervisor.lifeline, setup, &[]).map(|()| supervisor)
    }

    /// `control` is the supervisor's end of the command's FIFO.
    pub(crate) fn assign(
        &self,
        assignment: &Assignment,
        process: &Process,
        control: File,
    ) -> io::Result<()> {
        channel::send(&self.lifeline, assignment, &[control.as_fd()])?;
        if process.is_shared {
            let process = process.clone();
            thread::Builder::new()
                .name("holdall-heartbeat".into())
                .spawn(move || process.attend())?;
        }
        Ok(())
    }

    fn ask_to_end(&self) {
        let _ = self.lifeline.shutdown(Shutdown::Write);
    }

    fn has_ended(&self) -> bool {
        self.listener.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.ask_to_end();
        let _ = self.listener.take().map(JoinHandle::join);
    }
}

impl Sandbox {
    pub(crate) fn new(supervisor: Supervisor, variables: Variables, home: Option<PathBuf>) -> Self {
        Self { supervisor, variables, home, owner: Default::default(), commands: Vec::new() }
    }

    pub(crate) fn assign(
        &mut self,
        assignment: &Assignment,
        process: &Process,
        control: File,
    ) -> io::Result<()> {
        self.commands.push(process.clone());
        self.supervisor.assign(assignment, process, control)
    }

    /// Marks its home as in use, so that it does not expire. False if it is gone.
    fn renew_home(&self) -> bool {
        let folder = self.home.as_ref().and_then(|it| it.parent());
        folder.is_none_or(|it| {
            File::open(it).and_then(|it| it.set_modified(SystemTime::now())).is_ok()
        })
    }
}

impl Supervisors {
    pub(crate) fn has_started_any(&self) -> bool {
        self.has_started_any
    }

    /// How many commands have something running.
    pub(crate) fn running(&mut self) -> usize {
        self.sandboxes.retain(|it| !it.supervisor.has_ended());
        self.sandboxes.iter_mut().for_each(|it| it.commands.retain(Process::is_running));
        self.sandboxes.iter().map(|it| it.commands.len()).sum()
    }

    /// The session's sandbox, if it still holds these very `folders`, or else a new one.
    pub(crate) fn sandbox_of(
        &mut self,
        session: &str,
        folders: &[PathBuf],
        start: impl FnOnce() -> io::Result<Sandbox>,
    ) -> io::Result<&mut Sandbox> {
        let identity = |path: &PathBuf| path.symlink_metadata().ok().map(|it| (it.dev(), it.ino()));
        let owner = || (session.to_owned(), folders.iter().map(identity).collect());
        let present = owner();
        let sandbox =
            match self.sandboxes.iter().position(|it| it.owner == present && it.renew_home()) {
                Some(index) => self.sandboxes.remove(index),
                None => {
                    let idle =
                        self.sandboxes.iter().enumerate().filter(|(_, it)| it.commands.is_empty());
                    if let Some((index, _)) = idle.rev().nth(MAX_IDLE_SANDBOXES - 1) {
                        self.sandboxes.remove(index);
                    }
                    let mut sandbox = start()?;
                    sandbox.owner = owner();
                    sandbox
                }
            };
        self.has_started_any = true;
        Ok(self.sandboxes.push_mut(sandbox))
    }

    pub(crate) fn end_idle(&mut self) {
        self.running();
        self.sandboxes.retain(|it| !it.commands.is_empty());
    }
}

impl Drop for Supervisors {
    fn drop(&mut self) {
        // All are asked before the first wait, so that they end at once.
        self.sandboxes.iter().for_each(|it| it.supervisor.ask_to_end());
    }
}
