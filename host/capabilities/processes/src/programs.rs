//! Finding the programs that the host runs on its own account: the sandbox, checkers and OCR.
//!
//! None of them may be one that a tool could have written, or writing a file would be a way to run
//! code with no grant of the shell.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fmt};

use holdall_tree::expand_home;

use crate::view::View;

/// Only root has these on its `PATH`.
const DAEMON_FOLDERS: [&str; 2] = ["/usr/local/sbin", "/usr/sbin"];

/// Why there is no program of some name. It prints as the end of a sentence about that name.
#[derive(Debug, PartialEq)]
pub enum Missing {
    NotInstalled,
    /// The only one is here.
    Writable(PathBuf),
}

pub(crate) fn find(name: &str, granted: &View) -> Result<PathBuf, Missing> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|it| it.is_absolute());
    let candidates = folders
        .chain(DAEMON_FOLDERS.map(PathBuf::from))
        .map(|folder| folder.join(expand_home(name.as_ref())));
    let mut missing = Missing::NotInstalled;
    for program in candidates.filter(|it| runs(it)) {
        if !granted.lets_change(&program) {
            return Ok(program);
        } else if missing == Missing::NotInstalled {
            missing = Missing::Writable(program);
        }
    }
    Err(missing)
}

pub(crate) fn runs(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotInstalled => f.write_str("is not installed"),
            Self::Writable(path) => {
                write!(f, "is only at {}, where a tool could have written it", path.display())
            }
        }
    }
}
