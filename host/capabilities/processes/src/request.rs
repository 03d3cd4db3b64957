//! A shell command as a tool or a program asks for it, and what it has come to.

use std::path::Path;

use holdall_addresses::{BROKER_VARIABLE, SCOPE_VARIABLE};
use holdall_base::{Code, Interrupt, Result};
use holdall_journal::{Journal, Session};
use holdall_store::Step;
use holdall_tree::{Grants, Handle};

use crate::capability::Processes;
use crate::environment;
use crate::messages::Program;
use crate::process::Process;
use crate::shell::Launch;
use crate::summary::Summary;

/// Linux takes no longer argument or variable than 128 KiB.
const MAX_COMMAND_BYTES: usize = 120 * 1024;
pub(crate) const MAX_INPUT_BYTES: usize = 16 << 20;

pub struct Request<'a> {
    /// The session whose sandbox it runs in, and which can follow it.
    pub keeper: &'a Session,
    /// The session and the tool in whose name it makes its changes.
    pub author: (&'a str, &'a str),
    pub script: String,
    /// The script has them as `"$@"`.
    pub arguments: Vec<String>,
    pub folder: &'a Handle,
    /// Each is `NAME=value`.
    pub variables: Vec<String>,
    pub input: Vec<u8>,
    pub has_terminal: bool,
    pub timeout_ms: Option<u32>,
}

/// What a command has done besides printing.
pub struct Effects {
    /// Their ids, the latest first.
    pub changes: Vec<u64>,
    pub changed: Vec<String>,
    pub left_out: Vec<String>,
    pub jobs: Vec<String>,
    pub notices: Vec<String>,
}

impl Processes {
    pub fn start(&self, request: Request<'_>, grants: &Grants) -> Result<Process> {
        let runner = self.shell_to_start()?;
        request.check(grants)?;
        let Request {
            keeper,
            author,
            script,
            arguments,
            folder,
            variables,
            input,
            has_terminal,
            timeout_ms,
        } = request;
        let ours = [
            format!("{SCOPE_VARIABLE}={}", keeper.family()),
            format!("{BROKER_VARIABLE}={}", self.broker(keeper)?.display()),
        ];
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let words = [shell, "-c", "--", &script]
            .into_iter()
            .chain((!arguments.is_empty()).then_some(shell));
        let program = Program {
            words: words.chain(arguments.iter().map(String::as_str)).map(Into::into).collect(),
            cwd: folder.path().to_owned().into(),
            variables: environment::chosen(ours.iter().chain(&variables)),
            input,
            has_terminal,
        };
        runner.start(Launch { keeper: keeper.name(), author, program, timeout_ms })
    }
}

impl Request<'_> {
    fn check(&self, grants: &Grants) -> Result<()> {
        let wrong = |cause: &str| Err(Code::InvalidArgument.because(cause));
        if let Handle::File(_) = self.folder {
            return wrong("a command runs in a folder, not a file.");
        } else if !grants.is_on_disk(self.folder.path()) {
            return Err(Code::Unsupported.because(format!(
                "{} is on no disk, so no command can run in it. Use the file tools there.",
                grants.shown(self.folder.path())
            )));
        }
        for word in self.arguments.iter().chain([&self.script]) {
            check_size("a command", word.len(), MAX_COMMAND_BYTES)?;
            if word.contains('\0') {
                return wrong("the command has a NUL in it. Write it as an escape.");
            }
        }
        for entry in &self.variables {
            check_size("a variable", entry.len(), MAX_COMMAND_BYTES)?;
            // A bare name would pass one of the host's own on.
            if entry.find('=').is_none_or(|at| at == 0) || entry.contains('\0') {
                return wrong("each entry of `env` must be NAME=value, with no NUL.");
            }
        }
        check_size("the input", self.input.len(), MAX_INPUT_BYTES)
    }
}

impl Process {
    /// It cannot fail: the command has had its effect, so its caller must get its result.
    pub fn effects(&self, journal: &Journal, interrupt: Interrupt<'_>) -> Effects {
        let Summary { jobs, mut notices, left_out, has_changes } = Summary::read(&self.folder);
        let recorded = if has_changes {
            journal.changes_of_command(&self.id, interrupt)
        } else {
            Ok(Vec::new())
        };
        let recorded = recorded.unwrap_or_else(|error| {
            notices.push(format!("Its changes are not in history yet: {}", error.message));
            Vec::new()
        });
        notices.extend(
            recorded
                .first()
                .and_then(|it| journal.receipt_for(it.id).ok())
                .iter()
                .flat_map(|it| it.warnings()),
        );
        let shown = |step: &Step| {
            journal.grants().shown(&step.path) + if step.is_of_a_folder() { "/" } else { "" }
        };
        let mut changed: Vec<_> = recorded.iter().flat_map(|it| &it.steps).map(shown).collect();
        changed.sort();
        changed.dedup();
        let jobs = if self.is_running() { jobs } else { Vec::new() };
        Effects {
            changes: recorded.iter().map(|it| it.id).collect(),
            changed,
            left_out,
            jobs,
            notices,
        }
    }
}

pub(crate) fn check_size(what: &str, bytes: usize, limit: usize) -> Result<()> {
    if bytes > limit {
        return Err(Code::TooLarge.because(format!(
            "{what} may have {} KiB. Write it to a file, and use that.",
            limit >> 10
        )));
    }
    Ok(())
}
