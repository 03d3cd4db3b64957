//! A program's variables, and the folder of stand-ins at the front of its `PATH`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, Permissions, PermissionsExt};

use crate::home::Unoffered;

/// Later ones override earlier ones.
pub(crate) type Variables = Vec<(OsString, OsString)>;

/// Passed on to every program. None of them holds a secret.
const LOCALE: &[&str] = &["LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME"];
/// Passed on with the user's toolchains. They choose among those, or say who the user is.
pub(crate) const CHOICES: &[&str] = &[
    "CC",
    "CONDA_DEFAULT_ENV",
    "CONDA_PREFIX",
    "CXX",
    "EMAIL",
    "GEM_HOME",
    "GEM_PATH",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_COMMITTER_NAME",
    "GOFLAGS",
    "GOROOT",
    "GOTOOLCHAIN",
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
    "PKG_CONFIG_PATH",
    "PYENV_VERSION",
    "RBENV_VERSION",
    "RUSTUP_TOOLCHAIN",
    "VIRTUAL_ENV",
];
/// Passed on if what they name is shown.
pub(crate) const CERTIFICATES: &[&str] = &[
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];
/// A model reads the output, and cannot work a pager or an editor.
const SET: &[&str] =
    &["TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0"];
const FALLBACK_PATH: &[&str] = &["/usr/local/bin", "/usr/bin", "/bin"];

/// What every program starts with.
pub(crate) fn basics(path: &[PathBuf], home: &Path, tmp: &Path) -> Variables {
    let path = env::join_paths(path).unwrap_or_default();
    let ours = [("PATH", &*path), ("HOME", home.as_ref()), ("TMPDIR", tmp.as_ref())];
    let mut variables = chosen(SET.iter().chain(LOCALE));
    variables.extend(ours.map(|(name, value)| (name.into(), value.into())));
    if cfg!(target_os = "macos") {
        // Apple's `git`, `cc` and `make` keep this cache, and do not go by `TMPDIR`.
        variables.push(("xcrun_db".into(), tmp.join("xcrun_db").into()));
    }
    variables
}

/// `NAME` passes the host's own on, and `NAME=value` sets one.
pub(crate) fn chosen(entries: impl IntoIterator<Item = impl AsRef<str>>) -> Variables {
    let variable = |entry: &str| match entry.split_once('=') {
        Some((name, value)) => Some((name.into(), value.into())),
        None => Some((entry.into(), env::var_os(entry)?)),
    };
    entries.into_iter().filter_map(|it| variable(it.as_ref())).collect()
}

/// The folders of the host's `PATH` and then the usual ones, each once.
pub(crate) fn search_path() -> Vec<PathBuf> {
    let (own, mut folders) = (env::var_os("PATH").unwrap_or_default(), Vec::new());
    for folder in env::split_paths(&own).chain(FALLBACK_PATH.iter().map(PathBuf::from)) {
        if !folder.as_os_str().is_empty() && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

/// Makes `bin` in a session's folder, with `holdall` and with a script for each program that cannot be offered.
/// That says so, where the shell would have run another of the same name.
pub(crate) fn stand_ins(
    scratch: &Path,
    holdall: Option<&Path>,
    unoffered: &[Unoffered],
) -> io::Result<PathBuf> {
    // The folder is the program's to change, so nothing in it is followed out of it.
    let own = Dir::open_ambient_dir(scratch, ambient_authority())?;
    if own.create_dir("bin").is_err() && !own.symlink_metadata("bin")?.is_dir() {
        own.remove_file("bin").and_then(|()| own.create_dir("bin"))?;
    }
    let bin = own.open_dir("bin")?;
    let is_current =
        |name: &OsStr| name == "holdall" && bin.read_link_contents(name).ok().as_deref() == holdall;
    for name in bin.entries()?.flatten().map(|it| it.file_name()).filter(|it| !is_current(it)) {
        let _ = bin.remove_file(name);
    }
    let _ = holdall.map(|program| bin.symlink_contents(program, "holdall"));
    for Unoffered { name, path, needs } in
        unoffered.iter().filter(|it| it.name != "holdall" || holdall.is_none())
    {
        let message = format!(
            "holdall: {} is not shown to commands. To grant it, the user can set: shell.read = [{:?}]",
            path.display(),
            needs.display().to_string()
        );
        let [path, message] = [path.as_os_str().as_bytes(), message.as_bytes()].map(quoted);
        let script = [
            b"#!/bin/sh\n(: <",
            &*path,
            b") 2>/dev/null && exec ",
            &path,
            b" \"$@\"\nprintf '%s\\n' ",
            &message,
            b" >&2\nexit 126\n",
        ];
        let _ = bin
            .write(name, script.concat())
            .and_then(|()| bin.set_permissions(name, Permissions::from_mode(0o700)));
    }
    Ok(scratch.join("bin"))
}

/// As one word of the shell.
fn quoted(text: &[u8]) -> Vec<u8> {
    let pieces: Vec<_> = text.split(|byte| *byte == b'\'').collect();
    [b"'", &*pieces.join(&b"'\\''"[..]), b"'"].concat()
}
