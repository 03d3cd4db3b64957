//! How paths are spelt.

use std::env;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use holdall_base::{Code, Result};

/// How the names of a commit's temporary files start.
pub const SCRATCH_PREFIX: &str = ".holdall-commit-";
const MAX_PATH_BYTES: usize = 4096;

/// Whether a name is that of a commit's own file. No tool sees or makes one.
pub(crate) fn is_scratch_name(name: &OsStr) -> bool {
    let start = name.as_encoded_bytes().get(..SCRATCH_PREFIX.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(SCRATCH_PREFIX.as_bytes()))
}

/// A leading `~` is the home folder. MCP clients start a server with no shell to expand it.
pub fn expand_home(path: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().zip(env::home_dir());
    in_home.map_or_else(
        || path.into(),
        |(rest, home)| home.components().chain(rest.components()).collect(),
    )
}

/// The real and the given absolute form of a path, whose end need not exist yet.
pub fn spellings(path: &Path) -> Vec<PathBuf> {
    let Ok(given) = holdall_system::absolute(expand_home(path)) else {
        return Vec::new();
    };
    let real = given.ancestors().find_map(|existing| {
        let rest = given.strip_prefix(existing).ok()?;
        Some(holdall_system::canonicalize(existing).ok()?.join(rest))
    });
    let tidy = |path: &PathBuf| path.components().collect();
    let mut both: Vec<PathBuf> = real.iter().chain([&given]).map(tidy).collect();
    both.dedup();
    both
}

/// Refuses a path that no system call would take.
pub fn check_spelling(path: &Path) -> Result<()> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let fault = if bytes.is_empty() {
        "the path is empty. Name a file or folder.".into()
    } else if bytes.contains(&0) {
        "the path holds a NUL character. Remove it.".into()
    } else if bytes.len() > MAX_PATH_BYTES {
        format!("the path is longer than {MAX_PATH_BYTES} bytes. Use a shorter one.")
    } else {
        return Ok(());
    };
    Err(Code::InvalidArgument.because(fault))
}

/// An absolute path without its `.` and `..`, by its names alone.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}
