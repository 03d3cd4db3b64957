//! Keeping denied files from being read out of git's objects.
//!
//! A repository whose history or index has a denied path is closed: its objects cannot be read, and nothing in it can
//! be changed, so that a command cannot hide the path from the next check either.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use holdall_tree::{Grants, replace_file, without_dots};

use super::program::Git;

/// In the workspace's folder: for each repository and set of rules, the commits whose history is known to be clean.
const CLEAN_TIPS: &str = "clean-commits-1";

/// Why a repository is closed, unless it is open.
pub(crate) fn why_closed(git: &Git<'_>, grants: &Grants, git_dir: &Path) -> Option<String> {
    let rules = postcard::to_stdvec(&git.setup.rules).unwrap_or_default();
    let key =
        blake3::Hasher::new().update(git_dir.as_os_str().as_bytes()).update(&rules).finalize();
    let record = git.setup.state.join(CLEAN_TIPS).join(&key.to_hex()[..32]);
    let known = fs::read_to_string(&record).unwrap_or_default();
    let tips = git.output(Some(git_dir), &["rev-parse", "--all"], &[]).unwrap_or_default();

    let (tops, mut denied) = (work_trees(git, grants, git_dir), None);
    let is_allowed = |line: &[u8]| {
        // A commit has no path after its id.
        let path = line
            .strip_suffix(b"\n")
            .unwrap_or(line)
            .splitn(2, |it| *it == b' ')
            .nth(1)
            .filter(|it| !it.is_empty());
        let path = path.map(|it| Path::new(OsStr::from_bytes(it)));
        denied = path
            .filter(|path| tops.iter().any(|top| grants.denies(&top.join(path), false)))
            .map(Path::to_owned);
        denied.is_none()
    };
    let arguments = [
        "rev-list",
        "--objects",
        "--all",
        "--reflog",
        "--indexed-objects",
        "--missing=allow-any",
        "--ignore-missing",
        "--stdin",
    ];
    let exclusions: String = known.lines().map(|id| format!("^{id}\n")).collect();
    if git.run(Some(git_dir), &arguments, exclusions.as_bytes(), is_allowed) {
        let _ = (tips != known.as_bytes())
            .then(|| replace_file(&record, |file| std::io::Write::write_all(file, &tips)));
        return None;
    }
    let cause = match denied {
        Some(path) => format!("it tracks or once tracked {}, which is denied", path.display()),
        None => "git could not tell whether it tracks a denied file".into(),
    };
    Some(format!(
        "The repository {} is closed to commands, since {cause}. To accept that commands can read such files from it, the user can set: shell.allow_denied_in_git = true",
        grants.shown(git_dir)
    ))
}

/// The folders that the paths in a repository may be relative to.
fn work_trees(git: &Git<'_>, grants: &Grants, git_dir: &Path) -> Vec<PathBuf> {
    let own = match git_dir.ends_with(".git") {
        true => git_dir.parent().map(Path::to_owned),
        false => {
            let setting = git.output(Some(git_dir), &["config", "core.worktree"], &[]);
            setting.map(|it| without_dots(&git_dir.join(OsStr::from_bytes(it.trim_ascii_end()))))
        }
    };
    let own = own.filter(|it| grants.is_in_a_root(it));
    own.map_or_else(|| grants.roots().map(|(root, _)| root.into()).collect(), |it| vec![it])
}
