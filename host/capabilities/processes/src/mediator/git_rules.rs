//! The parts of a repository that make git run a program.
//!
//! A command may change all of a repository but these. Its hooks are closed. Its configuration, and the files that say
//! where a repository is, get only content that has been vetted. git takes any folder with a `HEAD` for a possible
//! repository, so these rules do too.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use holdall_tree::{Grants, children, without_dots};
use rustix::fs::{FileType, OFlags, fstat};

use super::namespace::{kind_of, on_host};
use crate::git::Git;
use crate::git::{Setting, is_harmless, parse_settings};

const CONFIGS: [&str; 2] = ["config", "config.worktree"];
const MAX_VETTED_BYTES: u64 = 1 << 20;
/// The only `commondir` that git writes.
const COMMON_DIR: &[u8] = b"../..";

/// A file whose content decides what git runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Vetted {
    Config,
    CommonDir,
    /// A `.git` that is a file, and names the repository.
    GitFile,
}

/// What a path is to git.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Vetted(Vetted),
    /// The `.git` folder itself, or its `hooks`.
    Folder,
    /// An example of a hook, which git never runs.
    Sample,
    /// Nothing may change it.
    Closed,
    /// The record of a worktree that commands cannot see, and that git would take for deleted.
    UnseenWorktree,
}

fn is(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(name))
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub(super) fn is_head(path: &Path) -> bool {
    is(path, "HEAD") && !is_of_a_remote(parent(path))
}

/// It has a `HEAD`, and branches of any name.
pub(super) fn is_of_a_remote(folder: &Path) -> bool {
    parent(folder).ends_with("refs/remotes") && folder.ancestors().nth(3).is_some_and(is_git_dir)
}

pub(super) fn is_git_dir(folder: &Path) -> bool {
    is(folder, ".git")
        || folder.join("HEAD").symlink_metadata().is_ok_and(|it| !it.is_dir())
            && !is_of_a_remote(folder)
}

pub(super) fn has_objects(folder: &Path) -> bool {
    folder.join("HEAD").symlink_metadata().is_ok() && folder.join("objects").is_dir()
}

/// Whether these rules cover a real path which is an alias of a `.git`.
pub(super) fn has_rules_of_its_own(path: &Path) -> bool {
    let is_standard = is(path, "hooks") || CONFIGS.iter().any(|it| is(path, it));
    let is_yet_to_come = is_for_a_submodule(path) && path.symlink_metadata().is_err();
    is_git_dir(path) || is_yet_to_come || is_standard && is_git_dir(parent(path))
}

/// Whether a folder is, or may become, the repository of a submodule. Its rules hold before it has its `HEAD`.
fn is_for_a_submodule(folder: &Path) -> bool {
    let mut above = folder.ancestors().take_while(|it| !is(it, "refs") && !is(it, "logs")).skip(1);
    above.any(|it| (is(it, "modules") || is(it, "worktrees")) && is(parent(it), ".git"))
}

/// `top` is the root that holds the path. `is_seen` says whether commands can see a path.
pub(super) fn part_of(
    path: &Path,
    is_folder: bool,
    top: &Path,
    is_seen: impl Fn(&Path) -> bool,
) -> Option<Part> {
    let (folder, steps) = (parent(path), || path.ancestors().take_while(|it| *it != top));
    let may_be_a_repository = |it: &Path| is_git_dir(it) || is_for_a_submodule(it);
    // A submodule may be named `hooks`.
    let is_hooks = |it: &&Path| {
        is(it, "hooks")
            && (is_git_dir(parent(it)) || is_for_a_submodule(parent(it)) && !is_git_dir(it))
    };
    if let Some(hooks) = steps().find(is_hooks) {
        let is_sample =
            folder == hooks && !is_folder && path.extension().is_some_and(|it| it == "sample");
        return Some(match (path == hooks && is_folder, is_sample) {
            (true, _) => Part::Folder,
            (_, true) => Part::Sample,
            _ => Part::Closed,
        });
    }
    let is_unseen = |record: &Path| {
        let named = text_at(&record.join("gitdir"))
            .map(|it| without_dots(&record.join(OsStr::from_bytes(it.trim_ascii()))));
        named.is_some_and(|it| it != record && !is_seen(&it))
    };
    let mut records =
        steps().filter(|it| is(parent(it), "worktrees") && is_git_dir(parent(parent(it))));
    if path.extension().is_none_or(|it| it != "lock") && records.any(is_unseen) {
        let is_guarded =
            is(path, "gitdir") || is(path, "commondir") || CONFIGS.iter().any(|it| is(path, it));
        return Some(if is_guarded { Part::Closed } else { Part::UnseenWorktree });
    }
    if is(path, ".git") {
        Some(if is_folder { Part::Folder } else { Part::Vetted(Vetted::GitFile) })
    } else if (is(path, "objects") || is(path, "commondir")) && is_of_a_remote(folder) {
        Some(Part::Closed)
    } else if !is_folder && CONFIGS.iter().any(|it| is(path, it)) && may_be_a_repository(folder) {
        Some(Part::Vetted(Vetted::Config))
    } else {
        (!is_folder && is(path, "commondir") && may_be_a_repository(folder))
            .then_some(Part::Vetted(Vetted::CommonDir))
    }
}

/// None unless it is a small regular file.
pub(super) fn text_at(path: &Path) -> Option<Vec<u8>> {
    let file = on_host(path, OFlags::RDONLY | OFlags::NONBLOCK).ok()?;
    text_of(file.into())
}

pub(super) fn text_of(file: File) -> Option<Vec<u8>> {
    let (stat, mut bytes) = (fstat(&file).ok()?, Vec::new());
    let is_fit = kind_of(&stat) == FileType::RegularFile && stat.st_size as u64 <= MAX_VETTED_BYTES;
    is_fit.then(|| file.take(MAX_VETTED_BYTES).read_to_end(&mut bytes).ok())?.map(|_| bytes)
}

pub(super) struct Vetting<'a> {
    pub(super) git: Git<'a>,
    pub(super) grants: &'a Grants,
}

impl Vetting<'_> {
    /// What to put at `path` for `content`, or what is wrong with that.
    pub(super) fn vet(
        &self,
        kind: Vetted,
        path: &Path,
        content: Vec<u8>,
    ) -> Result<Vec<u8>, String> {
        match kind {
            Vetted::Config => {
                let old = self.closed_settings(path, &text_at(path).unwrap_or_default())?;
                let new = self.closed_settings(path, &content)?;
                let differing = new
                    .iter()
                    .find(|it| !old.contains(it))
                    .or(old.iter().find(|it| !new.contains(it)));
                match differing.or(new.first().filter(|_| new != old)) {
                    Some((key, _)) => {
                        Err(format!("the setting {key} could make git run a program"))
                    }
                    None => Ok(content),
                }
            }
            Vetted::CommonDir => {
                let around = parent(parent(path));
                let is_usual = content.trim_ascii_end() == COMMON_DIR
                    && is(around, "worktrees")
                    && is_git_dir(parent(around));
                is_usual
                    .then_some(content)
                    .ok_or("it would lead git to another configuration".into())
            }
            Vetted::GitFile => self
                .git_file(path, &content)
                .ok_or("it would lead git to a repository that is not guarded".into()),
        }
    }

    /// Whether a command could have written this configuration, and so may delete it.
    pub(super) fn is_plain_config(&self, path: &Path) -> bool {
        text_at(path)
            .is_some_and(|text| self.closed_settings(path, &text).is_ok_and(|it| it.is_empty()))
    }

    /// The files of a folder that is about to get a `HEAD`, each with its vetted content. None if the folder would
    /// be a repository that runs something.
    pub(super) fn for_new_repository(&self, folder: &Path) -> Option<Vec<(PathBuf, Vec<u8>)>> {
        let (hooks, mut files) = (folder.join("hooks"), Vec::new());
        let has_hooks = || {
            !fs::symlink_metadata(&hooks).is_ok_and(|it| it.is_dir())
                || children(&hooks).any(|it| it.extension().is_none_or(|it| it != "sample"))
        };
        if hooks.symlink_metadata().is_ok() && has_hooks() {
            return None;
        }
        for path in CONFIGS.iter().chain(&["commondir"]).map(|it| folder.join(it)) {
            if path.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
                let text = text_at(&path)?;
                let is_plain = match is(&path, "commondir") {
                    true => self.vet(Vetted::CommonDir, &path, text.clone()).is_ok(),
                    false => self.closed_settings(&path, &text).ok()?.is_empty(),
                };
                files.push(is_plain.then_some((path, text))?);
            }
        }
        Some(files)
    }

    /// The settings that no command may change.
    fn closed_settings(&self, path: &Path, content: &[u8]) -> Result<Vec<Setting>, String> {
        let arguments = ["config", "--file", "-", "--no-includes", "--list", "--null"];
        let listing = if content.is_empty() {
            Some(Vec::new())
        } else {
            self.git.output(None, &arguments, content)
        };
        let mut settings =
            parse_settings(&listing.ok_or(
                "it could not be checked, which takes a `git` outside the writable folders",
            )?);
        let stays_in_the_roots = |(key, value): &Setting| {
            key == "core.worktree"
                && self.grants.is_in_a_root(&without_dots(&parent(path).join(value)))
        };
        settings.retain(|it| !is_harmless(it) && !stays_in_the_roots(it));
        Ok(settings)
    }

    /// It must name a submodule's or a worktree's folder in a `.git` above it. It is made relative, so that this
    /// stays true wherever it is moved.
    fn git_file(&self, path: &Path, content: &[u8]) -> Option<Vec<u8>> {
        let named = content
            .strip_prefix(b"gitdir: ")?
            .strip_suffix(b"\n")
            .filter(|it| !it.iter().any(u8::is_ascii_control))?;
        let (folder, line) = (parent(path), |path: &Path| {
            [b"gitdir: ", path.as_os_str().as_bytes(), b"\n"].concat()
        });
        let named = without_dots(&folder.join(OsStr::from_bytes(named)));
        let is_within = |git_dir: &Path| {
            ["modules", "worktrees"].iter().any(|it| parent(&named).starts_with(git_dir.join(it)))
        };
        if self.git.setup.outer_git_dir.as_deref().is_some_and(is_within) {
            return Some(line(&named));
        }
        let mut above = folder
            .ancestors()
            .enumerate()
            .skip(1)
            .take_while(|(_, it)| self.grants.is_in_a_root(it));
        let (depth, top) = above.find(|(_, it)| is_within(&it.join(".git")))?;
        let up: PathBuf = std::iter::repeat_n(Component::ParentDir, depth).collect();
        Some(line(&up.join(named.strip_prefix(top).ok()?)))
    }
}
