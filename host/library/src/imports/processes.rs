//! `holdall:host/processes`.

use std::path::Path;
use std::time::{Duration, Instant};

use holdall_addresses::BROKER_VARIABLE;
use holdall_processes::{self as process, Launch, Process};
use holdall_workspace::Handle;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use super::State;
use super::wit::processes::{self, Channel, Failure, Host, Recording, Status};
use crate::Code;
use crate::audit::Intent;

/// Linux takes no longer argument than 128 KiB.
const MAX_COMMAND_BYTES: usize = 120 * 1024;
const MAX_READ_BYTES: u32 = 1 << 20;

impl Host for State {
    fn start(&mut self, command: String, folder: Resource<Descriptor>) -> Result<String, Failure> {
        let started = self.start_shell(command, &folder);
        let cwd = self.call.grants().shown(self.handle(&folder)?.path());
        self.call.trail.note(&cwd, Intent::Run, &started);
        let process = started?;
        let id = process.id().into();
        self.started.push(process);
        Ok(id)
    }

    fn wait(&mut self, id: String, millis: u32) -> Result<processes::State, Failure> {
        let left = self.call.early_deadline().saturating_duration_since(Instant::now());
        let patience = Duration::from_millis(millis.into()).min(left);
        Ok(self.process(&id)?.wait(patience, &self.call.interrupt())?.into())
    }

    fn cancel(&mut self, id: String) -> Result<processes::State, Failure> {
        Ok(self.process(&id)?.cancel(&self.call.interrupt())?.into())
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
        Ok(self.process(&id)?.output(channel, offset, length.min(MAX_READ_BYTES).into())?)
    }
}

impl State {
    fn process(&self, id: &str) -> crate::Result<Process> {
        let session = &self.call.session;
        session.workspace().shell()?.find(session.keeper.name(), id)
    }

    fn start_shell(
        &self,
        command: String,
        folder: &Resource<Descriptor>,
    ) -> crate::Result<Process> {
        let session = &self.call.session;
        let runner = session.workspace().shell()?;
        let Handle::Folder(folder) = self.handle(folder)? else {
            return Err(Code::InvalidArgument.because("a command runs in a folder, not a file."));
        };
        if command.len() > MAX_COMMAND_BYTES {
            let limit = MAX_COMMAND_BYTES >> 10;
            return Err(Code::TooLarge.because(format!(
                "a command may have {limit} KiB. Write it to a file, and run that."
            )));
        } else if command.contains('\0') {
            return Err(Code::InvalidArgument
                .because("the command has a NUL in it. Write it as an escape."));
        }
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let command = vec![shell.into(), "-c".into(), "--".into(), command.into()];
        let launch = Launch { session: session.keeper.name(), command, cwd: folder.path() };
        let broker = session.workspace().broker(session)?;
        let variables = vec![
            format!("{}={}", holdall_addresses::SCOPE_VARIABLE, session.family()),
            format!("{BROKER_VARIABLE}={}", broker.display()),
        ];
        runner.start(launch, variables, &self.call.interrupt())
    }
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
