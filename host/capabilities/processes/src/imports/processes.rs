//! `holdall:host/processes`.

use std::path::Path;
use std::time::{Duration, Instant};

use holdall_addresses::BROKER_VARIABLE;
use holdall_base::Code;
use holdall_engine::{CallState, Intent, State};
use holdall_tree::Handle;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::wit::processes::{self, Channel, Failure, Host, Recording, Status};
use crate::{self as process, Launch, Process, Processes};

/// Linux takes no longer argument than 128 KiB.
const MAX_COMMAND_BYTES: usize = 120 * 1024;
const MAX_READ_BYTES: u32 = 1 << 20;

/// The commands that this call has started.
#[derive(Default)]
struct Started(Vec<Process>);

impl CallState for Started {
    /// The caller never learns their ids, and so could not end them.
    fn abandon(&self) {
        self.0.iter().for_each(Process::abort);
    }
}

impl Host for State {
    fn start(&mut self, command: String, folder: Resource<Descriptor>) -> Result<String, Failure> {
        let started = start_shell(self, command, &folder);
        let cwd = self.call.grants().shown(self.handle(&folder)?.path());
        self.call.trail.note(&cwd, Intent::Run, &started);
        let process = started?;
        let id = process.id().into();
        self.states.of::<Started>().0.push(process);
        Ok(id)
    }

    fn wait(&mut self, id: String, millis: u32) -> Result<processes::State, Failure> {
        let left = self.call.early_deadline().saturating_duration_since(Instant::now());
        let patience = Duration::from_millis(millis.into()).min(left);
        Ok(find(self, &id)?.wait(patience, &self.call.interrupt())?.into())
    }

    fn cancel(&mut self, id: String) -> Result<processes::State, Failure> {
        Ok(find(self, &id)?.cancel(&self.call.interrupt())?.into())
    }

    fn output(
        &mut self,
        id: String,
        channel: Channel,
        offset: u64,
        length: u32,
    ) -> Result<Vec<u8>, Failure> {
        let channel = match channel {
            Channel::Stdout => process::Channel::Stdout,
            Channel::Stderr => process::Channel::Stderr,
        };
        Ok(find(self, &id)?.output(channel, offset, length.min(MAX_READ_BYTES).into())?)
    }
}

fn find(state: &State, id: &str) -> holdall_base::Result<Process> {
    state.capability::<Processes>().shell()?.find(state.call.keeper().name(), id)
}

fn start_shell(
    state: &State,
    command: String,
    folder: &Resource<Descriptor>,
) -> holdall_base::Result<Process> {
    let (session, processes) = (state.call.keeper(), state.capability::<Processes>());
    let runner = processes.shell()?;
    let Handle::Folder(folder) = state.handle(folder)? else {
        return Err(Code::InvalidArgument.because("a command runs in a folder, not a file."));
    };
    if !state.call.grants().is_on_disk(folder.path()) {
        return Err(Code::Unsupported.because(format!(
            "{} is on no disk, so no command can run in it. Use the file tools there.",
            state.call.grants().shown(folder.path())
        )));
    }
    if command.len() > MAX_COMMAND_BYTES {
        let limit = MAX_COMMAND_BYTES >> 10;
        return Err(Code::TooLarge.because(format!(
            "a command may have {limit} KiB. Write it to a file, and run that."
        )));
    } else if command.contains('\0') {
        return Err(
            Code::InvalidArgument.because("the command has a NUL in it. Write it as an escape.")
        );
    }
    let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
    let command = vec![shell.into(), "-c".into(), "--".into(), command.into()];
    let launch = Launch { session: session.name(), command, cwd: folder.path() };
    let broker = processes.broker(session)?;
    let variables = vec![
        format!("{}={}", holdall_addresses::SCOPE_VARIABLE, session.family()),
        format!("{BROKER_VARIABLE}={}", broker.display()),
    ];
    runner.start(launch, variables, &state.call.interrupt())
}

impl From<process::State> for processes::State {
    fn from(state: process::State) -> Self {
        let (status, exit_code) = match state.status {
            process::Status::Running => (Status::Running, None),
            process::Status::Exited(code) => (Status::Exited, Some(code)),
            process::Status::Cancelled => (Status::Cancelled, None),
        };
        let recording = |process::Recording { bytes, dropped }| Recording { bytes, dropped };
        Self { status, exit_code, stdout: recording(state.stdout), stderr: recording(state.stderr) }
    }
}
