//! Keeping git from leaving a repository half switched.
//!
//! When git cannot change one file, it goes on with the rest and moves the branch. It holds `index.lock` all the
//! while, and renames that last. So what it changes meanwhile is noted here. If a file was refused, that rename is
//! refused too, and the rest is put back.
//!
//! A first checkout, as by `clone`, has nothing to go back to. It goes ahead without the refused files.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use holdall_journal::{Extent, Pack};
use holdall_store::{FileKind, FileState};
use holdall_tree::write_attributes;
use rustix::fs::{AtFlags, Mode, OFlags, mkdirat, openat, symlinkat, unlinkat};

use super::git_rules::is_git_dir;
use super::namespace::entry_on_host;
use super::snapshot::snapshot_at;

const LOCK: &str = "index.lock";

/// By the thread of git that does each.
#[derive(Default)]
pub(super) struct Checkouts(HashMap<i32, Checkout>);

pub(super) struct Checkout {
    pub(super) git_dir: PathBuf,
    pub(super) is_first: bool,
    /// The files that it could not change.
    pub(super) refused: Vec<PathBuf>,
    /// Each path that it has changed, in order, with what was there.
    earlier: Vec<(PathBuf, Option<FileState>, Extent)>,
    contents: Option<Pack>,
}

impl Checkouts {
    /// Call it when a thread has created a file.
    pub(super) fn note_created(&mut self, thread: i32, path: &Path) {
        if let Some(git_dir) = path.parent().filter(|it| path.ends_with(LOCK) && is_git_dir(it)) {
            let is_first = git_dir.join("index").symlink_metadata().is_err();
            self.0.insert(
                thread,
                Checkout {
                    git_dir: git_dir.into(),
                    is_first,
                    refused: Vec::new(),
                    earlier: Vec::new(),
                    contents: None,
                },
            );
        }
    }

    /// The thread's checkout, if `path` is one of the files that it checks out.
    pub(super) fn of(&mut self, thread: i32, path: &Path) -> Option<&mut Checkout> {
        self.0
            .get_mut(&thread)
            .filter(|it| !path.starts_with(&it.git_dir) && !path.iter().any(|name| name == ".git"))
    }

    /// The thread's checkout, if renaming or removing `path` ends it.
    pub(super) fn ended_by(&mut self, thread: i32, path: &Path) -> Option<Checkout> {
        self.0
            .get(&thread)
            .filter(|it| path.ends_with(LOCK) && path.parent() == Some(&it.git_dir))?;
        self.0.remove(&thread)
    }
}

impl Checkout {
    /// `state` is a folder of the host's for the content.
    pub(super) fn save(&mut self, path: &Path, max_bytes: u64, state: &Path) -> io::Result<()> {
        let (snapshot, contents) = match (snapshot_at(path, max_bytes)?, &mut self.contents) {
            (snapshot, Some(contents)) => (snapshot, contents),
            (snapshot, none) => (snapshot, none.insert(Pack::new(tempfile::tempfile_in(state)?))),
        };
        self.earlier.push((path.into(), snapshot.state, contents.add(&snapshot.content)?));
        Ok(())
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.earlier.iter().map(|(path, ..)| path.clone()).collect()
    }

    /// Goes on past a path that it cannot put back, and gives the first error.
    pub(super) fn roll_back(&self) -> io::Result<()> {
        let put_back = |(path, state, extent): &(PathBuf, Option<FileState>, Extent)| {
            let content =
                self.contents.as_ref().map(|it| it.get(*extent)).transpose()?.unwrap_or_default();
            put_back(path, state.as_ref(), &content)
        };
        self.earlier.iter().rev().map(put_back).fold(Ok(()), Result::and)
    }
}

fn put_back(path: &Path, state: Option<&FileState>, content: &[u8]) -> io::Result<()> {
    let (folder, name) = match entry_on_host(path) {
        Err(_) if state.is_none() => return Ok(()),
        entry => entry?,
    };
    let _ = unlinkat(&folder, name, AtFlags::empty())
        .or_else(|_| unlinkat(&folder, name, AtFlags::REMOVEDIR));
    let Some(state) = state else { return Ok(()) };
    match state.kind {
        FileKind::Folder => {
            _ = mkdirat(&folder, name, Mode::from_raw_mode(state.mode().unwrap_or(0o777)))
        }
        FileKind::Link => symlinkat(content, &folder, name)?,
        FileKind::File => {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let mut file = File::from(openat(&folder, name, flags, Mode::RUSR | Mode::WUSR)?);
            file.write_all(content)?;
            state.attributes.iter().try_for_each(|it| write_attributes(&file, it))?;
        }
    }
    Ok(())
}
