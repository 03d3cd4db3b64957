//! Repositories that lie outside their working folders.

use std::fs;
use std::path::{Path, PathBuf};

/// The repository that a linked worktree or a submodule belongs to. It must name the root in its turn, so
/// that a `.git` file alone opens no folder.
pub fn outer_git_dir(root: &Path) -> Option<PathBuf> {
    let named_in = |file: PathBuf, prefix: &str| {
        let text = file.is_file().then(|| fs::read_to_string(&file).ok())??;
        let path = text.lines().find_map(|line| line.trim().strip_prefix(prefix))?;
        file.with_file_name(path.trim()).canonicalize().ok()
    };
    let own = named_in(root.join(".git"), "gitdir:").filter(|it| !it.starts_with(root))?;
    if named_in(own.join("gitdir"), "") == Some(root.join(".git")) {
        named_in(own.join("commondir"), "")
            .filter(|common| own.parent() == Some(&common.join("worktrees")))
    } else {
        (named_in(own.join("config"), "worktree =").as_deref() == Some(root)).then_some(own)
    }
}
