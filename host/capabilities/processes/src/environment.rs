//! A program's variables, and its private home.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, io};

use cap_std::ambient_authority;
use cap_std::fs::Dir;

use crate::ProgramPolicy;
use crate::view::View;

/// Passed on from the host. None of them holds a secret.
const KEPT: &[&str] = &[
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "USER",
    "LOGNAME",
    "CARGO_HOME",
    "RUSTUP_HOME",
];
/// Nobody is there to press a key.
const SET: &[(&str, &str)] = &[
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
];
pub(crate) const FALLBACK_PATH: &[&str] = &["/usr/local/bin", "/usr/bin", "/bin"];

/// `view` is none for an unconfined program. Later entries override earlier ones.
pub(crate) fn variables(
    policy: &ProgramPolicy,
    view: Option<&View>,
    scratch: &Path,
) -> io::Result<Vec<(OsString, OsString)>> {
    // The folder is the program's to change, so nothing in it is followed out of it.
    let own = Dir::open_ambient_dir(scratch, ambient_authority())?;
    let _ = own.create_dir("tmp");
    let home = match (env::home_dir(), view) {
        (Some(home), view) if view.is_none_or(|view| view.shows(&home)) => home,
        (real, view) => {
            furnish_home(&own, real.as_deref().zip(view));
            scratch.join("home")
        }
    };
    // A folder that cannot be read would only hide the programs after it.
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::split_paths(&path).chain(FALLBACK_PATH.iter().map(PathBuf::from));
    let mut folders = Vec::new();
    for folder in path.filter(|folder| view.is_none_or(|view| view.shows(folder))) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    if let Some(program) = &policy.holdall {
        if own.read_link_contents("bin/holdall").ok().as_ref() != Some(program) {
            let _ = (
                own.create_dir("bin"),
                own.remove_file("bin/holdall"),
                own.symlink_contents(program, "bin/holdall"),
            );
        }
        folders.insert(0, scratch.join("bin"));
    }
    let ours = [
        ("PATH", env::join_paths(folders).unwrap_or_default()),
        ("HOME", home.into()),
        ("TMPDIR", scratch.join("tmp").into()),
    ];
    let fixed = SET.iter().map(|&(name, value)| (name, value.into())).chain(ours);
    let chosen = KEPT.iter().copied().chain(policy.env.iter().map(String::as_str));
    let chosen = chosen.filter_map(|entry| match entry.split_once('=') {
        Some((name, value)) => Some((name, value.into())),
        None => Some((entry, env::var_os(entry)?)),
    });
    Ok(fixed.chain(chosen).map(|(name, value)| (name.into(), value)).collect())
}

/// Links each granted part of the real home into the private one, so that `~/.cargo` is found.
fn furnish_home(own: &Dir, real: Option<(&Path, &View)>) {
    let _ = own.create_dir("home");
    let Some((real, view)) = real else { return };
    for path in view.0.keys() {
        let is_outermost = path.parent().is_some_and(|parent| view.rule_for(parent).is_none());
        if let Ok(inside) = path.strip_prefix(real)
            && is_outermost
        {
            let link = Path::new("home").join(inside);
            // Either fails if it is there already.
            let _ = link.parent().map(|folder| own.create_dir_all(folder));
            let _ = own.symlink_contents(path, link);
        }
    }
}
