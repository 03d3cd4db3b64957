//! A command with its streams and its exit code.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

use holdall_addresses::Purpose;
use holdall_engine::Intent;
use holdall_processes::{Effects, Processes, Request};
use holdall_tree::Follow;
use serde::Serialize;

use super::Api;
use crate::commands::copy_output;
use crate::{Code, Result};

const TOOL: &str = "api.run";

/// It needs `allow_shell`, and runs in the session's sandbox as the tool `shell` would.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Command {
    script: String,
    arguments: Vec<String>,
    /// None means the first root.
    pub cwd: Option<String>,
    /// On top of the sandbox's own.
    pub env: BTreeMap<String, String>,
    pub stdin: Vec<u8>,
    pub timeout: Option<Duration>,
}

/// How a command ended. What it started in the background may run on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finished {
    /// For `shell_poll` and `shell_cancel`.
    pub process_id: String,
    /// None if it was ended. A signal counts as 128 and its number.
    pub exit_code: Option<u8>,
    pub timed_out: bool,
    /// Output that came after its log was full.
    pub dropped_bytes: u64,
    /// The id of its latest change, if it made one.
    pub change: Option<u64>,
    pub changed: Vec<String>,
    /// What it has changed that cannot be undone, each with the reason.
    pub left_out: Vec<String>,
    /// What it has left running.
    pub jobs: Vec<String>,
    /// Where the sandbox was in its way.
    pub notices: Vec<String>,
}

impl Command {
    /// A script for bash.
    pub fn shell(script: impl Into<String>) -> Self {
        Self { script: script.into(), ..Self::default() }
    }

    /// A program and its arguments, in which no character is special.
    pub fn program(words: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            arguments: words.into_iter().map(Into::into).collect(),
            ..Self::shell(r#"exec -- "${@:?no program is named}""#)
        }
    }
}

impl Api<'_> {
    /// Copies its raw output as it comes. If that fails, or the workspace's root goes, the command is ended.
    pub fn run(
        &self,
        command: Command,
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> Result<Finished> {
        let Command { script, arguments, cwd, env, stdin, timeout } = command;
        if let Some(name) = env.keys().find(|it| it.contains('=')) {
            return Err(Code::InvalidArgument
                .because(format!("{name:?} has `=` in it, so it cannot name a variable.")));
        }
        let timeout_ms = timeout.map(|it| u32::try_from(it.as_millis()).unwrap_or(u32::MAX));
        let (session, cwd) = (self.session, cwd.as_deref().unwrap_or("."));
        let (workspace, started) = (session.workspace(), Instant::now());
        self.work(TOOL, |work| {
            let process = work.noted(cwd, Intent::Run, |work| {
                let request = Request {
                    keeper: &session.keeper,
                    author: (session.name(), TOOL),
                    script,
                    arguments,
                    folder: &work.open(cwd, Purpose::Read)?,
                    variables: env.iter().map(|(name, value)| format!("{name}={value}")).collect(),
                    input: stdin,
                    has_terminal: false,
                    timeout_ms,
                };
                work.yielding(|| {
                    workspace.capabilities.get::<Processes>().start(request, &work.grants)
                })
            })?;
            // The sandbox holds the root by a mount, so the command itself would never notice.
            let has_root = || {
                work.grants.follow_roots();
                work.grants.locate(".".as_ref(), Follow::No).map(drop)
            };
            let ending = copy_output(&process, [stdout, stderr], &|| {
                (work.interrupt)().and_then(|()| has_root())
            });
            let ending = ending.inspect_err(|_| drop(process.cancel(&|| Ok(()))))?;
            let Effects { changes, changed, left_out, jobs, notices } =
                process.effects(&workspace.journal, &|| Ok(()));
            Ok(Finished {
                process_id: process.id().into(),
                exit_code: ending.exit_code,
                timed_out: ending.exit_code.is_none()
                    && timeout_ms.is_some_and(|it| started.elapsed().as_millis() >= it.into()),
                dropped_bytes: ending.dropped_bytes,
                change: changes.first().copied(),
                changed,
                left_out,
                jobs,
                notices,
            })
        })
    }
}
