//! Programs that the host runs for a tool and waits for: checkers, and OCR.
//!
//! An errand sees less than a shell command does. It has no network, and can write only in a
//! folder of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs, io};

use holdall_base::{Code, Error, Interrupt, Result};

use crate::command_logs::ErrandFolder;
use crate::environment;
use crate::home::{Home, installation};
use crate::mechanism::Mechanism;
use crate::messages::{Assignment, Program};
use crate::process::{Channel, Process};
use crate::record::Status;
use crate::runner::Runner;
use crate::supervisors::Supervisor;
use crate::view::{Rule, View};

const MAX_OUTPUT_BYTES: u64 = 4 << 20;
/// Where toolchains keep their parts and their downloads, in the home folder.
const TOOLCHAINS: &[&str] =
    &[".rustup", ".cargo/registry", ".cargo/git", "go/pkg/mod", ".nuget/packages"];

pub struct Errand<'a> {
    /// Errands with the same owner share a home folder, and so their caches.
    pub owner: &'a str,
    pub program: &'a Path,
    pub arguments: Vec<OsString>,
    /// Each as `NAME=value`.
    pub variables: &'a [&'a str],
    /// From [`Runner::errand_folder`].
    pub folder: &'a Path,
    pub cwd: &'a Path,
    pub reads_roots: bool,
    pub deadline: Instant,
}

pub struct Finished {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Runner {
    /// An empty folder that no shell command can reach, by its real path.
    pub fn errand_folder(&self) -> Result<ErrandFolder> {
        self.logs.errand_folder().map_err(|error| Error::io("cannot make a folder", &error))
    }

    pub(crate) fn errand_home(&self, owner: &str) -> Result<PathBuf> {
        self.scratch(&as_session(owner))
    }

    pub fn run(&self, errand: Errand<'_>, interrupt: Interrupt<'_>) -> Result<Finished> {
        let started = self.start_errand(&errand, self.helper()?, self.mechanism()?);
        let (supervisor, process) =
            started.map_err(|error| Error::io("cannot start the program", &error))?;
        let waited =
            process.wait(errand.deadline.saturating_duration_since(Instant::now()), interrupt);
        let text = |channel| {
            let bytes = process.output(channel, 0, MAX_OUTPUT_BYTES)?;
            Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let finished = waited.and_then(|state| match state.status {
            Status::Exited(code) => Ok(Finished {
                succeeded: code == 0,
                stdout: text(Channel::Stdout)?,
                stderr: text(Channel::Stderr)?,
            }),
            _ => Err(Code::Timeout.because(format!(
                "{} did not finish in the time left for this call.",
                errand.program.display()
            ))),
        });
        drop(supervisor);
        let _ = fs::remove_dir_all(&process.folder);
        finished
    }

    /// In a sandbox of its own.
    fn start_errand(
        &self,
        errand: &Errand<'_>,
        helper: &Path,
        mechanism: Mechanism,
    ) -> io::Result<(Supervisor, Process)> {
        let (mut view, granted, real_home) =
            (View::system(), self.granted(), env::home_dir().unwrap_or_default());
        for program in [errand.program.to_owned(), errand.program.canonicalize()?] {
            // A shim runs what lies beside its folder.
            let manager =
                program.parent().filter(|it| it.ends_with("shims")).and_then(Path::parent);
            let parts =
                installation(&program, &real_home).into_iter().chain(manager.map(PathBuf::from));
            parts
                .filter(|it| !real_home.starts_with(it))
                .for_each(|path| view.grant(&path, Rule::Read));
        }
        if errand.reads_roots {
            TOOLCHAINS.iter().for_each(|path| view.grant(&real_home.join(path), Rule::Read));
            view.show(granted.clone());
        }
        // A program finds others by its path, such as its interpreter.
        let mut path = environment::search_path();
        path.retain(|folder| view.shows(folder) && !granted.lets_change(folder));
        let session = as_session(errand.owner);
        let scratch = self.logs.scratch(&session)?;
        let mut home = Home::open(&scratch, self.journal.grants())?;
        home.link_shown(&real_home, &view);
        let home = if mechanism == Mechanism::None || view.shows(&real_home) {
            real_home
        } else {
            home.path
        };

        let setup = self.setup(mechanism, view, scratch, &[errand.folder])?;
        let mut variables = environment::basics(&path, &home, &setup.tmp);
        variables.extend(environment::chosen(
            ["CARGO_HOME", "RUSTUP_HOME"].iter().chain(errand.variables),
        ));
        let words =
            [errand.program.into()].into_iter().chain(errand.arguments.iter().cloned()).collect();
        let program = Program {
            words,
            cwd: errand.cwd.to_owned().into(),
            variables,
            input: Vec::new(),
            has_terminal: false,
        };
        let supervisor = Supervisor::start(helper, &setup, self.logs.clone(), drop)?;
        let (process, control) = self.logs.add(&session, false)?;
        let assignment = Assignment {
            folder: process.folder.clone().into(),
            program,
            owner: None,
            timeout_ms: None,
        };
        supervisor.assign(&assignment, &process, control).map(|()| (supervisor, process))
    }
}

/// No real session's name has a control character in it.
fn as_session(owner: &str) -> String {
    format!("\t{owner}")
}
