//! Shell commands as an embedder sees them: leases, and raw output.

use std::io::Write;
use std::time::{Duration, SystemTime};

use holdall_base::Interrupt;
use holdall_processes::{Channel, Lease, Process, Processes, Status};

use crate::{Error, Result, Session, Workspace};

/// How soon new output is passed on.
const TICK: Duration = Duration::from_millis(15);
const CHUNK_BYTES: u64 = 256 << 10;

/// Whether a workspace is in use, by any process. One with no leases can be stopped without loss.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Activity {
    /// When a tool was last called. It is written about 50 ms behind.
    pub last_active: Option<SystemTime>,
    pub leases: Vec<Lease>,
}

/// How a command ended.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ending {
    /// None if it was cancelled.
    pub exit_code: Option<u8>,
    /// Output that came after its log was full.
    pub dropped_bytes: u64,
}

impl Workspace {
    pub fn activity(&self) -> Result<Activity> {
        let mut last_active = None;
        for workspace in self.open_forks().chain([self.clone()]) {
            last_active = last_active.max(workspace.sessions()?.first().map(|it| it.last_active));
        }
        Ok(Activity { last_active, leases: self.leases() })
    }

    /// Ends every command, on any machine, and waits for that. Those of its forks go on.
    pub(crate) fn end_commands(&self) {
        let commands = self.capabilities.get::<Processes>().runner.commands(&|_| true);
        commands.iter().for_each(Process::abort);
        commands.iter().for_each(|it| _ = it.cancel(&|| Ok(())));
    }

    /// The commands that are running, in its forks too. This does not ask the store.
    pub fn leases(&self) -> Vec<Lease> {
        let own = self.capabilities.get::<Processes>().runner.leases();
        own.into_iter().chain(self.open_forks().flat_map(|it| it.leases())).collect()
    }
}

impl Session {
    /// Where the sandbox was in a command's way, or why it was ended, each with what would have granted it.
    pub fn notices(&self, process_id: &str) -> Result<Vec<String>> {
        Ok(self
            .workspace()
            .capabilities
            .get::<Processes>()
            .shell()?
            .find(self.keeper.name(), process_id)?
            .notices())
    }

    /// Copies the raw output of a command that `shell` started, as it comes, until the command ends.
    pub fn follow(
        &self,
        process_id: &str,
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> Result<Ending> {
        let process = self
            .workspace()
            .capabilities
            .get::<Processes>()
            .shell()?
            .find(self.keeper.name(), process_id)?;
        copy_output(&process, [stdout, stderr], &|| Ok(()))
    }
}

pub(crate) fn copy_output(
    process: &Process,
    sinks: [&mut dyn Write; 2],
    interrupt: Interrupt<'_>,
) -> Result<Ending> {
    let mut streams: Vec<_> = [Channel::Stdout, Channel::Stderr]
        .into_iter()
        .zip(sinks)
        .map(|(channel, sink)| (channel, sink, 0))
        .collect();
    loop {
        let state = process.wait(TICK, &|| Ok(()))?;
        interrupt()?;
        // A job in the background may never stop printing, so this takes only what was there by then.
        for ((channel, sink, offset), end) in
            streams.iter_mut().zip([state.stdout.bytes, state.stderr.bytes])
        {
            while let bytes @ [_, ..] =
                &*process.output(*channel, *offset, CHUNK_BYTES.min(end.saturating_sub(*offset)))?
            {
                let written = sink.write_all(bytes).and_then(|()| sink.flush());
                written.map_err(|error| Error::io("cannot pass the output on", &error))?;
                *offset += bytes.len() as u64;
            }
        }
        let exit_code = match state.status {
            Status::Running => continue,
            Status::Exited(code) => Some(code),
            Status::Cancelled => None,
        };
        return Ok(Ending {
            exit_code,
            dropped_bytes: state.stdout.dropped + state.stderr.dropped,
        });
    }
}
