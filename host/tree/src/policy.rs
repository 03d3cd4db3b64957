//! What an operator grants.

#[cfg(unix)]
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(unix)]
use cap_std::fs::Dir;
use holdall_base::PROTECTED;
#[cfg(unix)]
use holdall_base::{Error, Result};
use holdall_store::Retention;

use crate::names::expand_home;
use crate::programs::ProgramPolicy;
use crate::tree::Tree;

/// The grants and limits of a workspace. The default grants nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// Relative paths start at the first. Where roots nest, the innermost decides on writing.
    pub roots: Vec<Root>,
    /// Never read, written, listed or searched. Gitignore syntax, relative to each root, in any
    /// letter case.
    pub deny: Vec<String>,
    /// Never written. The syntax is that of `deny`.
    pub protected: Vec<String>,
    /// Files and folders that the host trusts. They are denied where they fall inside a root.
    pub private: Vec<PathBuf>,
    /// Refuse the shell, and every change but to the session's own `work://` files.
    pub plan: bool,
    /// Work inside the fork of this name, which must exist.
    pub fork: Option<String>,
    /// Let tools run shell commands.
    pub allow_shell: bool,
    /// Let tools run compilers and other checkers. `allow_shell` implies it.
    pub allow_checkers: bool,
    pub programs: ProgramPolicy,
    /// The largest file that can be changed.
    pub max_file_bytes: u64,
    pub retention: Retention,
    pub quotas: Quotas,
    pub sources: Sources,
}

/// The folders behind addresses. Each is a grant, and a relative one starts at the first root.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// Holds the `global-` skills and memory.
    pub home: Option<PathBuf>,
    /// For `skill://managed`.
    pub managed_skills: Option<PathBuf>,
    /// For `shared://`.
    pub shared: Option<PathBuf>,
    /// For `memory://journal`.
    pub journal: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Root {
    pub path: PathBuf,
    pub access: Access,
    pub(crate) backing: Backing,
}

/// What is behind a root.
#[derive(Clone, Debug)]
pub(crate) enum Backing {
    /// Whichever folder is at its path.
    Path,
    /// A folder that was granted open. Its path only names it.
    #[cfg(unix)]
    Open(Arc<Dir>),
    Tree(Arc<dyn Tree>),
}

impl Root {
    /// False for a [`Tree`], whose path is only a name that the tools use.
    pub fn is_on_disk(&self) -> bool {
        !matches!(self.backing, Backing::Tree(_))
    }
}

/// None means no limit.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Quotas {
    /// For history, `work://` files, artifacts, buffers and command logs together. History gets
    /// half at most, and expires to fit.
    pub stored_bytes: Option<u64>,
    /// For the new content of the files that tools commit. Each process counts its own.
    pub written_bytes_per_hour: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            roots: Vec::new(),
            deny: Vec::new(),
            protected: PROTECTED.lines().map(String::from).collect(),
            private: Vec::new(),
            plan: false,
            fork: None,
            allow_shell: false,
            allow_checkers: false,
            programs: ProgramPolicy::default(),
            max_file_bytes: 64 << 20,
            retention: Retention::default(),
            quotas: Quotas::default(),
            sources: Sources::default(),
        }
    }
}

impl Policy {
    /// Adds a root. A leading `~` is the home folder.
    #[must_use]
    pub fn grant(mut self, path: impl Into<PathBuf>, access: Access) -> Self {
        let path = expand_home(&path.into());
        self.roots.push(Root { path, access, backing: Backing::Path });
        self
    }

    /// Adds a root that is open already. Tools work through this handle, and know it by the path
    /// that it has now. A shell command reaches it by that path.
    #[cfg(unix)]
    pub fn grant_dir(mut self, dir: Dir, access: Access) -> Result<Self> {
        let path = path_of(&dir).map_err(|error| Error::io("cannot name the folder", &error))?;
        self.roots.push(Root { path, access, backing: Backing::Open(dir.into()) });
        Ok(self)
    }

    /// Adds a root whose files are not on a disk. Tools know it by `path`, such as `/workspace`, which
    /// must be absolute and apart from every other root. Shell commands and checkers do not see it.
    #[must_use]
    pub fn grant_tree(
        mut self,
        path: impl AsRef<Path>,
        tree: impl Tree + 'static,
        access: Access,
    ) -> Self {
        let path = path.as_ref().components().collect();
        self.roots.push(Root { path, access, backing: Backing::Tree(Arc::new(tree)) });
        self
    }

    /// The retention, within the quota.
    #[doc(hidden)]
    pub fn history(&self) -> Retention {
        let share = self.quotas.stored_bytes.map_or(u64::MAX, |bytes| bytes / 2);
        let mut retention = self.retention;
        retention.max_bytes = retention.max_bytes.min(share);
        retention
    }
}

#[cfg(target_vendor = "apple")]
fn path_of(dir: &Dir) -> io::Result<PathBuf> {
    use std::os::unix::ffi::OsStringExt;
    Ok(std::ffi::OsString::from_vec(rustix::fs::getpath(dir)?.into_bytes()).into())
}

#[cfg(all(unix, not(target_vendor = "apple")))]
fn path_of(dir: &Dir) -> io::Result<PathBuf> {
    use std::os::fd::AsRawFd;
    std::fs::read_link(format!("/proc/self/fd/{}", dir.as_raw_fd()))
}
