//! `holdall:host/processes`.

use std::time::{Duration, Instant};

use holdall_base::{Code, Error};
use holdall_engine::{CallState, Intent, State};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::capability::Processes;
use crate::process::{self, Process};
use crate::record;
use crate::request::{Effects, MAX_INPUT_BYTES, Request, check_size};
use crate::wit::processes::{self, Channel, Details, Failure, Host, Options, Recording, Status};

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
        self.launch(
            command,
            folder,
            Options {
                variables: Vec::new(),
                input: None,
                has_terminal: false,
                timeout_millis: None,
            },
        )
    }

    fn launch(
        &mut self,
        command: String,
        folder: Resource<Descriptor>,
        options: Options,
    ) -> Result<String, Failure> {
        let request = Request {
            keeper: self.call.keeper(),
            author: (self.call.session().name(), &self.call.tool),
            script: command,
            arguments: Vec::new(),
            folder: self.handle(&folder)?,
            variables: options.variables,
            input: options.input.unwrap_or_default().into(),
            has_terminal: options.has_terminal,
            timeout_ms: options.timeout_millis,
        };
        let started = self.capability::<Processes>().start(request, self.call.grants());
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

    fn type_in(&mut self, id: String, text: String) -> Result<(), Failure> {
        let process = self
            .capability::<Processes>()
            .shell_to_start()?
            .find(self.call.keeper().name(), &id)?;
        check_size("the input", text.len(), MAX_INPUT_BYTES)?;
        if !process.has_terminal() {
            let cause = "this command has no terminal to type into. Run it again with `interactive`, or with `stdin`.";
            return Err(Code::InvalidArgument.because(cause).into());
        } else if !process.is_running() {
            return Err(Code::InvalidArgument
                .because("the command has ended, so nothing was typed. Poll it without `input`.")
                .into());
        }
        Ok(process
            .type_in(text.as_bytes())
            .map_err(|error| Error::io("cannot pass the input on", &error))?)
    }

    fn details_of(&mut self, id: String) -> Result<Details, Failure> {
        let process = find(self, &id)?;
        let Effects { changes, changed, left_out, jobs, notices } =
            process.effects(self.call.journal(), &self.call.interrupt());
        Ok(Details {
            changes,
            changed,
            left_out,
            jobs,
            notices,
            has_terminal: process.has_terminal(),
        })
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

impl From<process::State> for processes::State {
    fn from(state: process::State) -> Self {
        let (status, exit_code) = match state.status {
            record::Status::Running => (Status::Running, None),
            record::Status::Exited(code) => (Status::Exited, Some(code)),
            record::Status::Cancelled => (Status::Cancelled, None),
        };
        let recording = |process::Recording { bytes, dropped }| Recording { bytes, dropped };
        Self { status, exit_code, stdout: recording(state.stdout), stderr: recording(state.stderr) }
    }
}
