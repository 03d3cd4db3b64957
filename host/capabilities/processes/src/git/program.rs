//! Asking the host's own `git`, which reads its formats exactly as it later will.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::messages::Setup;

/// Nothing that a repository asks for is run or fetched.
const PRECAUTIONS: &[&str] =
    &["core.fsmonitor=false", "core.hooksPath=/dev/null", "protocol.allow=never"];

pub(crate) struct Git<'a> {
    pub(crate) setup: &'a Setup,
    /// Once this says no, git is killed.
    pub(crate) is_wanted: &'a (dyn Fn() -> bool + Sync),
}

impl Git<'_> {
    /// All that it prints. None if it fails, or if there is no git.
    pub(crate) fn output(
        &self,
        git_dir: Option<&Path>,
        arguments: &[&str],
        input: &[u8],
    ) -> Option<Vec<u8>> {
        let mut all = Vec::new();
        let keep = |line: &[u8]| {
            all.extend(line);
            true
        };
        self.run(git_dir, arguments, input, keep).then_some(all)
    }

    /// Gives each line to `accepts`. True if that has accepted them all, and git has succeeded.
    pub(crate) fn run(
        &self,
        git_dir: Option<&Path>,
        arguments: &[&str],
        input: &[u8],
        mut accepts: impl FnMut(&[u8]) -> bool,
    ) -> bool {
        let Some(program) = &self.setup.git else { return false };
        let mut command = Command::new(&**program);
        command.env_clear().envs(
            ["GIT_CONFIG_NOSYSTEM", "GIT_NO_LAZY_FETCH", "GIT_NO_REPLACE_OBJECTS"]
                .map(|it| (it, "1")),
        );
        // With an empty folder for its files, it reads none of the user's.
        let empty = self.setup.state.join("empty");
        let _ = holdall_tree::create_private_folder(&empty);
        command
            .env("GIT_DIR", git_dir.unwrap_or(&empty))
            .env("GIT_WORK_TREE", &empty)
            .current_dir(&empty);
        command.args(PRECAUTIONS.iter().flat_map(|it| ["-c", it])).args(arguments);
        let Ok(mut child) =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
        else {
            return false;
        };
        let (pid, stdin, stdout) =
            (Pid::from_child(&child), child.stdin.take(), child.stdout.take());
        let ((reading, has_read), is_wanted) = (mpsc::channel::<()>(), self.is_wanted);
        let is_accepted = thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut it| it.write_all(input)));
            scope.spawn(move || {
                while has_read.recv_timeout(Duration::from_millis(100))
                    == Err(RecvTimeoutError::Timeout)
                {
                    let _ = (!is_wanted()).then(|| kill_process(pid, Signal::KILL));
                }
            });
            let (mut lines, mut line, mut is_accepted) =
                (stdout.map(BufReader::new), Vec::new(), true);
            while is_accepted
                && lines.as_mut().is_some_and(|it| {
                    it.read_until(b'\n', &mut line).is_ok_and(|length| length > 0)
                })
            {
                is_accepted = accepts(&std::mem::take(&mut line));
            }
            let _ = (!is_accepted).then(|| kill_process(pid, Signal::KILL));
            drop(reading);
            is_accepted
        });
        child.wait().is_ok_and(|it| it.success()) && is_accepted
    }
}
