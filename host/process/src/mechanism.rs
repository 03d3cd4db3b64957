//! The ways to confine a program, and where programs are found.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fmt};

pub(crate) const INSTALL: &str = "Ask the user to install bubblewrap (`bwrap`)";

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mechanism {
    /// With the path of the program.
    Bubblewrap(PathBuf),
    Landlock,
    None,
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

pub(crate) fn programs(name: &str) -> impl Iterator<Item = PathBuf> {
    on_the_path(name).filter_map(|path| path.canonicalize().ok()).filter(|path| runs(path))
}

fn on_the_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter(|folder| folder.is_absolute()).map(move |folder| folder.join(name))
}

fn runs(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}
