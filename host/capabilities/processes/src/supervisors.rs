//! The host's side of its supervisors.

use std::io::{self};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::thread::{self, JoinHandle};

use crate::Process;
use crate::assignment::{Assignment, ROLE};
use crate::command_logs::CommandLogs;

/// Old logs are looked over after this many commands, and after any with a large log.
const TIDY_EVERY: u64 = 64;
const LARGE_LOG_BYTES: u64 = 1 << 20;

/// Dropping them ends their commands, and waits for that.
#[derive(Default)]
pub(crate) struct Supervisors {
    working: Vec<Supervisor>,
    /// Started ahead, since that takes longer than a short command does.
    spare: Option<Supervisor>,
    spawned: u64,
}

struct Supervisor {
    process: Process,
    /// It gets its assignment here, and then sees the end when this process drops it or dies.
    lifeline: ChildStdin,
    reaper: JoinHandle<()>,
}

impl Supervisors {
    pub(crate) fn running(&mut self) -> usize {
        self.working.retain(|it| !it.reaper.is_finished());
        self.working.len()
    }

    pub(crate) fn assign(
        &mut self,
        assignment: Assignment,
        session: &str,
        helper: &Path,
        logs: &CommandLogs,
    ) -> io::Result<Process> {
        let spare = self.spare.take().filter(|it| it.process.is_running());
        let mut supervisor = spare.map_or_else(|| self.spawn(helper, logs), Ok)?;
        supervisor.process.claim(session)?;
        assignment.send(&mut supervisor.lifeline)?;
        let process = supervisor.process.clone();
        self.working.push(supervisor);
        // A one-shot command would never use it, and on a shared volume it would need attending.
        if self.spawned > 1 && !process.is_shared {
            self.spare = self.spawn(helper, logs).ok();
        }
        Ok(process)
    }

    fn spawn(&mut self, helper: &Path, logs: &CommandLogs) -> io::Result<Supervisor> {
        let (process, control) = logs.add()?;
        let mut command = Command::new(helper);
        command.arg(ROLE).arg(std::path::absolute(&process.folder)?).env_clear();
        let mut child =
            command.stdin(Stdio::piped()).stdout(control).stderr(Stdio::null()).spawn()?;
        let lifeline = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (watched, logs, is_due) =
            (process.clone(), logs.clone(), self.spawned.is_multiple_of(TIDY_EVERY));
        self.spawned += 1;
        let reaper = thread::Builder::new().name("holdall-reaper".into()).spawn(move || {
            if watched.is_shared {
                watched.attend();
            }
            let _ = child.wait();
            if is_due || watched.log_sizes().iter().sum::<u64>() > LARGE_LOG_BYTES {
                logs.tidy();
            }
        })?;
        Ok(Supervisor { process, lifeline, reaper })
    }
}

impl Drop for Supervisors {
    fn drop(&mut self) {
        // Every lifeline is dropped before the first wait, so that they all end at once.
        let all = self.working.drain(..).chain(self.spare.take());
        let reapers: Vec<_> = all.map(|supervisor| supervisor.reaper).collect();
        reapers.into_iter().for_each(|reaper| drop(reaper.join()));
    }
}
