//! Grants as plain data, so that another process can apply the same rules.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_base::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::directory::OnDisk;
use crate::grants::Grants;
use crate::policy::Access;
use crate::root::OpenRoot;
use crate::rules::Rules;

/// The roots that are on a disk, with their rules.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Description {
    roots: Vec<DescribedRoot>,
    private: Vec<OsString>,
    max_file_bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct DescribedRoot {
    /// The real one first.
    spellings: Vec<OsString>,
    is_writable: bool,
    deny: Vec<String>,
    protected: Vec<String>,
}

/// The rules of one root, as lines of gitignore files in it.
pub struct Patterns<'a> {
    pub root: &'a Path,
    pub deny: &'a [String],
    pub protected: &'a [String],
    /// The folders that the protected lines name on their way, as `.vscode` in `.vscode/tasks.json`.
    pub on_the_way: &'a [String],
}

impl Grants {
    pub fn patterns(&self) -> impl Iterator<Item = Patterns<'_>> {
        self.roots.iter().map(|root| Patterns {
            root: &root.path,
            deny: &root.deny.lines,
            protected: &root.protected.lines,
            on_the_way: &root.on_the_way().lines,
        })
    }

    pub fn describe(&self) -> Description {
        let names = |paths: &[PathBuf]| paths.iter().map(OsString::from).collect();
        let root = |root: &Arc<OpenRoot>| DescribedRoot {
            spellings: names(&root.spellings),
            is_writable: root.access == Access::ReadWrite,
            deny: root.deny.lines.clone(),
            protected: root.protected.lines.clone(),
        };
        Description {
            roots: self.roots.iter().filter(|it| it.is_on_disk).map(root).collect(),
            private: names(&self.private_in_roots),
            max_file_bytes: self.max_file_bytes,
        }
    }
}

impl Description {
    /// Adds a writable folder in which no rule holds.
    pub fn add_folder(&mut self, real_path: &Path) {
        let spellings = vec![real_path.into()];
        self.roots.push(DescribedRoot {
            spellings,
            is_writable: true,
            deny: Vec::new(),
            protected: Vec::new(),
        });
    }

    /// What the first root hides, as lines of a gitignore file.
    pub fn hidden_in_first_root(&self) -> Vec<String> {
        let Some(root) = self.roots.first() else { return Vec::new() };
        let within = self
            .private
            .iter()
            .filter_map(|it| Path::new(it).strip_prefix(&root.spellings[0]).ok());
        let private = within.map(|path| format!("/{}", globset::escape(&path.to_string_lossy())));
        root.deny.iter().cloned().chain(private).collect()
    }

    pub fn open(&self) -> Result<Grants> {
        let root = |root: &DescribedRoot| {
            let spellings: Vec<PathBuf> = root.spellings.iter().map(PathBuf::from).collect();
            let path = spellings[0].clone();
            let dir = OnDisk::open(&path).map_err(|error| Error::io(path.display(), &error))?;
            let mut open =
                OpenRoot::of_mount(path, dir, Rules::of_lines(root.deny.clone())?.into());
            open.protected = Rules::of_lines(root.protected.clone())?;
            open.access = if root.is_writable { Access::ReadWrite } else { Access::ReadOnly };
            open.spellings = spellings;
            Ok(Arc::new(open))
        };
        let private: Vec<PathBuf> = self.private.iter().map(PathBuf::from).collect();
        Ok(Grants {
            roots: self.roots.iter().map(root).collect::<Result<_>>()?,
            mounts: Vec::new(),
            private_in_roots: private.clone(),
            private,
            deny_patterns: Arc::default(),
            plan: Arc::default(),
            max_file_bytes: self.max_file_bytes,
        })
    }
}
