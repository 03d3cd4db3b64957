//! `holdall:host/processes`.

use std::path::Path;
use std::time::{Duration, Instant};

use holdall_addresses::{BROKER_VARIABLE, SCOPE_VARIABLE};
use holdall_base::{Code, Error};
use holdall_engine::{CallState, Intent, State};
use holdall_store::Step;
use holdall_tree::Handle;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::capability::Processes;
use crate::messages::Program;
use crate::process::{self, Process};
use crate::shell::Launch;
use crate::summary::Summary;
use crate::wit::processes::{self, Channel, Details, Failure, Host, Options, Recording, Status};
use crate::{environment, record};

/// Linux takes no longer argument or variable than 128 KiB.
const MAX_COMMAND_BYTES: usize = 120 * 1024;
const MAX_INPUT_BYTES: usize = 16 << 20;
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
        let started = start_shell(self, command, &folder, options);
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
        check_size("the input", &text, MAX_INPUT_BYTES)?;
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
        let (process, journal) = (find(self, &id)?, self.call.journal());
        let Summary { jobs, mut notices, left_out, has_changes } = Summary::read(&process.folder);
        let (mut changes, mut changed) = (Vec::new(), Vec::new());
        let recorded = match has_changes {
            true => journal.changes_of_command(&id, &self.call.interrupt()),
            false => Ok(Vec::new()),
        };
        // The command has had its effect, so its caller must get its result.
        let recorded = recorded.unwrap_or_else(|error| {
            notices.push(format!("Its changes are not in history yet: {}", error.message));
            Vec::new()
        });
        for change in recorded {
            notices.extend(
                changes
                    .is_empty()
                    .then(|| journal.receipt_for(change.id).ok())
                    .flatten()
                    .iter()
                    .flat_map(|it| it.warnings()),
            );
            changes.push(change.id);
            let shown = |step: Step| {
                self.call.grants().shown(&step.path) + if step.is_of_a_folder() { "/" } else { "" }
            };
            changed.extend(change.steps.into_iter().map(shown));
        }
        changed.sort();
        changed.dedup();
        Ok(Details {
            changes,
            changed,
            left_out,
            jobs: if process.is_running() { jobs } else { Vec::new() },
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

fn start_shell(
    state: &State,
    command: String,
    folder: &Resource<Descriptor>,
    options: Options,
) -> holdall_base::Result<Process> {
    let (session, processes) = (state.call.keeper(), state.capability::<Processes>());
    let runner = processes.shell_to_start()?;
    let Handle::Folder(folder) = state.handle(folder)? else {
        return Err(Code::InvalidArgument.because("a command runs in a folder, not a file."));
    };
    if !state.call.grants().is_on_disk(folder.path()) {
        return Err(Code::Unsupported.because(format!(
            "{} is on no disk, so no command can run in it. Use the file tools there.",
            state.call.grants().shown(folder.path())
        )));
    }
    check_size("a command", &command, MAX_COMMAND_BYTES)?;
    if command.contains('\0') {
        return Err(
            Code::InvalidArgument.because("the command has a NUL in it. Write it as an escape.")
        );
    }
    let input = options.input.unwrap_or_default();
    check_size("the input", &input, MAX_INPUT_BYTES)?;
    for entry in &options.variables {
        check_size("a variable", entry, MAX_COMMAND_BYTES)?;
        // A bare name would pass one of the host's own on.
        if entry.find('=').is_none_or(|at| at == 0) || entry.contains('\0') {
            return Err(Code::InvalidArgument
                .because("each entry of `env` must be NAME=value, with no NUL."));
        }
    }
    let ours = [
        format!("{SCOPE_VARIABLE}={}", session.family()),
        format!("{BROKER_VARIABLE}={}", processes.broker(session)?.display()),
    ];
    let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
    let program = Program {
        words: vec![shell.into(), "-c".into(), "--".into(), command.into()],
        cwd: folder.path().to_owned().into(),
        variables: environment::chosen(ours.iter().chain(&options.variables)),
        input: input.into(),
        has_terminal: options.has_terminal,
    };
    let author = (state.call.session().name(), &*state.call.tool);
    runner.start(Launch {
        keeper: session.name(),
        author,
        program,
        timeout_ms: options.timeout_millis,
    })
}

fn check_size(what: &str, text: &str, limit: usize) -> holdall_base::Result<()> {
    if text.len() > limit {
        return Err(Code::TooLarge.because(format!(
            "{what} may have {} KiB. Write it to a file, and use that.",
            limit >> 10
        )));
    }
    Ok(())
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
