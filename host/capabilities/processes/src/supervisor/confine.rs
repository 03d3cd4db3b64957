//! Starting a program inside its sandbox.

use std::fs;
use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use ::landlock::ABI;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::bubblewrap::{self, Own};
use super::{landlock, landlock_has, seccomp};
use crate::assignment::Assignment;
use crate::{Mechanism, ProgramLimits};

/// Programs that close every possible descriptor are slow under the host's own limit.
const OPEN_FILES: u64 = 8192;

pub(super) fn spawn(
    assignment: &Assignment,
    folder: &Path,
    [stdout, stderr]: [PipeWriter; 2],
) -> io::Result<Child> {
    let (program, arguments) =
        assignment.command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let (mut command, _held) = match &assignment.mechanism {
        Mechanism::Bubblewrap(bwrap) => {
            let (mut command, held) = bubblewrap::command(
                bwrap,
                &assignment.view,
                assignment.network,
                &assignment.cwd,
                Some(Own { scratch: &assignment.scratch, folder }),
            )?;
            command.arg(program);
            (command, held)
        }
        _ => (Command::new(program), Vec::new()),
    };
    let (mut ruleset, filter) = match assignment.mechanism {
        // It has a network of its own, and sees no socket file that was not granted.
        Mechanism::Bubblewrap(_) => (None, Some(seccomp::filter(true, true)?)),
        Mechanism::Landlock => {
            let filter = seccomp::filter(assignment.network, landlock_has(ABI::V9))?;
            (Some(landlock::ruleset(&assignment.view)?), Some(filter))
        }
        Mechanism::None => (None, None),
    };
    let limits = limits(assignment.limits);
    let restrict = move || {
        limits.into_iter().try_for_each(|(resource, limit)| setrlimit(resource, limit))?;
        ruleset.take().map_or(Ok(()), landlock::enter)?;
        filter
            .as_ref()
            .map_or(Ok(()), |filter| seccompiler::apply_filter(filter).map_err(io::Error::other))
    };
    #[expect(unsafe_code)]
    // SAFETY: a supervisor has one thread, so no lock can be held across the fork.
    unsafe {
        command.pre_exec(restrict);
    }
    command.args(arguments).current_dir(&assignment.cwd).process_group(0);
    command.envs(assignment.variables.iter().cloned());
    command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).spawn()
}

fn limits(limits: ProgramLimits) -> [(Resource, Rlimit); 5] {
    let lowered = |resource, wanted: u64| {
        let limit = Some(getrlimit(resource).maximum.map_or(wanted, |hard| hard.min(wanted)));
        (resource, Rlimit { current: limit, maximum: limit })
    };
    let files = getrlimit(Resource::Nofile);
    [
        // The kernel counts all of the user's tasks against this.
        lowered(Resource::Nproc, limits.processes.saturating_add(running_tasks().unwrap_or(0))),
        lowered(Resource::Data, limits.memory_bytes),
        lowered(Resource::Fsize, limits.file_bytes),
        lowered(Resource::Core, 0),
        (Resource::Nofile, Rlimit { current: files.current.map(|it| it.min(OPEN_FILES)), ..files }),
    ]
}

/// On the whole machine, which is quick to learn and never too few.
fn running_tasks() -> Option<u64> {
    fs::read_to_string("/proc/loadavg").ok()?.split(['/', ' ']).nth(4)?.parse().ok()
}
