//! The ways to confine a program, and which of them this machine has.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fmt};

use holdall_workspace::{Code, Result};
use landlock::ABI;

use crate::Confinement;
use crate::supervisor::{bubblewrap, landlock_has};
use crate::view::{Rule, View};

pub(crate) const INSTALL: &str = "Ask the user to install bubblewrap (`bwrap`)";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mechanism {
    /// With the path of the program.
    Bubblewrap(PathBuf),
    Landlock,
    None,
}

impl Mechanism {
    /// `view` tells which programs a tool could have replaced.
    pub(crate) fn choose(wanted: Confinement, view: &View) -> Result<Self> {
        let chosen = match wanted {
            Confinement::None => Ok(Self::None),
            Confinement::Bubblewrap => Self::bubblewrap(view),
            Confinement::Landlock => Self::landlock(),
            _ => Self::bubblewrap(view).or_else(|first| {
                Self::landlock().map_err(|second| format!("{first}, and {second}"))
            }),
        };
        chosen.map_err(|cause| {
            Code::Unsupported.because(format!(
                "programs cannot be confined here: {cause}. {INSTALL}, or to set `shell.confinement` to \"none\"."
            ))
        })
    }

    /// Being installed is not enough: a container or AppArmor may forbid user namespaces.
    fn bubblewrap(view: &View) -> std::result::Result<Self, String> {
        let is_safe = |path: &PathBuf| view.rule_for(path) != Some(Rule::Write);
        let program = programs("bwrap").find(is_safe).ok_or("bubblewrap is not installed")?;
        let tried = bubblewrap::command(&program, &View::system(), false, Path::new("/"), None)
            .and_then(|(mut command, _held)| {
                command.arg("true").env_clear().stdin(Stdio::null()).output()
            });
        match tried {
            Ok(output) if output.status.success() => Ok(Self::Bubblewrap(program)),
            Ok(output) => Err(format!(
                "bubblewrap fails ({})",
                String::from_utf8_lossy(&output.stderr).trim()
            )),
            Err(error) => Err(format!("bubblewrap fails ({error})")),
        }
    }

    /// Before its third version, Landlock let any file be truncated.
    fn landlock() -> std::result::Result<Self, String> {
        landlock_has(ABI::V3)
            .then_some(Self::Landlock)
            .ok_or("Landlock needs Linux 6.2 or later".into())
    }
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bubblewrap(program) => write!(f, "bubblewrap ({})", program.display()),
            Self::Landlock => f.write_str("Landlock and seccomp"),
            Self::None => f.write_str("none"),
        }
    }
}

/// The real path of a program on the host's `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    programs(name).next()
}

/// A program by the path under which it was found, since one program may answer to many names.
/// Daemons are found too, though only root has their folders on its `PATH`.
pub fn find_as_named(name: &str) -> Option<PathBuf> {
    let daemons = ["/usr/local/sbin", "/usr/sbin"].map(|folder| Path::new(folder).join(name));
    on_the_path(name).chain(daemons).find(|path| runs(path))
}

fn programs(name: &str) -> impl Iterator<Item = PathBuf> {
    on_the_path(name).filter_map(|path| path.canonicalize().ok()).filter(|path| runs(path))
}

fn on_the_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter(|folder| folder.is_absolute()).map(move |folder| folder.join(name))
}

fn runs(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}
