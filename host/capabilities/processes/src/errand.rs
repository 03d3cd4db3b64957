//! Programs that the host runs for a tool and waits for: checkers, and OCR.
//!
//! An errand sees less than a shell command does. It has no network, and can write only in a
//! folder of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use holdall_base::{Code, Error, Interrupt, Result};

use crate::command_logs::ErrandFolder;
use crate::environment::FALLBACK_PATH;
use crate::view::{Rule, View};
use crate::{Channel, Launch, ProgramPolicy, Runner, Status};

const MAX_OUTPUT_BYTES: u64 = 4 << 20;
/// These folders hold programs beside secrets, so only their programs are shown.
const MIXED: &[&str] = &[".cargo", ".local"];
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
        let mut view = View::system();
        installation(errand.program).for_each(|path| view.grant(&path, Rule::Read));
        if errand.reads_roots {
            let home = env::home_dir().unwrap_or_default();
            TOOLCHAINS.iter().for_each(|path| view.grant(&home.join(path), Rule::Read));
            view.show(self.granted());
        }
        let (mechanism, mut view) = self.sandbox(view, interrupt)?;
        view.0.insert(errand.folder.into(), Rule::Write);

        let mut policy = ProgramPolicy::default();
        policy.limits = self.policy.limits;
        policy.env = errand.variables.iter().map(|&it| it.into()).collect();
        // A program finds others by its path, such as its interpreter.
        let (path, granted) = (env::var_os("PATH").unwrap_or_default(), self.granted());
        let is_trusted = |folder: &PathBuf| view.shows(folder) && !granted.lets_change(folder);
        let folders = env::split_paths(&path).chain(FALLBACK_PATH.iter().map(PathBuf::from));
        let path = env::join_paths(folders.filter(is_trusted)).unwrap_or_default();
        policy.env.push(format!("PATH={}", path.display()));
        let command = [errand.program.into()].into_iter().chain(errand.arguments).collect();
        let launch = Launch { session: &as_session(errand.owner), command, cwd: errand.cwd };
        let process = self.launch(launch, mechanism, view, &policy)?;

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
        process.cancel(&|| Ok(()))?;
        let _ = fs::remove_dir_all(&process.folder);
        finished
    }
}

/// No real session's name has a control character in it.
fn as_session(owner: &str) -> String {
    format!("\t{owner}")
}

/// The folders that a program was installed into, by its name and by its real path.
fn installation(program: &Path) -> impl Iterator<Item = PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let spellings = [Some(program.to_owned()), program.canonicalize().ok()];
    spellings.into_iter().flatten().flat_map(move |path| {
        let folder = path.parent().unwrap_or(&path);
        let is_for_programs = ["bin", "sbin", "shims"].iter().any(|name| folder.ends_with(name));
        match folder.parent().filter(|_| is_for_programs) {
            Some(prefix)
                if home.starts_with(prefix) || MIXED.iter().any(|it| prefix.ends_with(it)) =>
            {
                vec![folder.into(), prefix.join("lib")]
            }
            Some(prefix) => vec![prefix.into()],
            None => vec![path.clone()],
        }
    })
}
