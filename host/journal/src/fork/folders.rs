//! Making, finding and discarding forks.
//!
//! `names/NAME` is a link to a fork's folder in `data/`. That has a name of its own, so a fork that is made
//! again under an old name shares nothing with the old one.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use holdall_base::{Code, Result};
use holdall_store::Key;
use holdall_tree::{
    FindMount, Layer, children, create_private_folder, folder_size, lock_file, remove_folder,
    secret,
};

use crate::journal::Journal;

/// In a workspace's folder. The number is the version of its layout.
const FORKS: &str = "forks-1";
const NAMES: &str = "names";
const DATA: &str = "data";
const MAX_FORKS: usize = 256;
const MAX_NAME_BYTES: usize = 100;

impl Journal {
    /// The folders of the forks' own journals, given that of their workspace.
    pub fn fork_states(workspace: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        children(&workspace.join(FORKS).join(DATA)).map(|it| state_in(&it))
    }

    /// It copies nothing.
    pub fn create_fork(&self, name: &str) -> Result<()> {
        let link = self.fork_link(name)?;
        self.reserve_storage(0)?;
        let (_turn, id) = (lock_file(&self.forks_dir().join("lock"), &|| Ok(()))?, secret()?);
        if link.symlink_metadata().is_ok() {
            return Err(Code::Exists.because(format!(
                "there is a fork {name} already. Use it, discard it, or choose another name."
            )));
        } else if self.fork_names().len() >= MAX_FORKS {
            return Err(Code::TooLarge
                .because(format!("a workspace may have {MAX_FORKS} forks. Discard one.")));
        }
        let folder = self.forks_dir().join(DATA).join(&id);
        let create = || {
            create_private_folder(&folder)?;
            File::create(folder.join(Layer::SIGN_OF_LIFE))?;
            create_private_folder(&self.forks_dir().join(NAMES))?;
            symlink(Path::new("..").join(DATA).join(&id), &link)?;
            // Changes in it are synced, and must not be lost with its name.
            [&folder, &self.forks_dir().join(NAMES)]
                .into_iter()
                .try_for_each(|it| File::open(it)?.sync_all())
        };
        create().map_err(|error| self.state_failed(&error))
    }

    /// In order.
    pub fn fork_names(&self) -> Vec<String> {
        let name = |link: PathBuf| link.file_name()?.to_str().map(String::from);
        let mut all: Vec<_> = children(&self.forks_dir().join(NAMES)).filter_map(name).collect();
        all.sort();
        all
    }

    /// Each with the time at which it was made, and its size.
    pub fn forks(&self) -> impl Iterator<Item = (String, SystemTime, u64)> {
        let summary = |name: String| {
            let folder = self.fork_folder(&name).ok()?;
            let created =
                folder.join(Layer::SIGN_OF_LIFE).metadata().and_then(|it| it.modified()).ok()?;
            Some((name, created, folder_size(&folder)))
        };
        self.fork_names().into_iter().filter_map(summary)
    }

    pub fn open_fork(self: &Arc<Self>, name: &str, find_mount: FindMount) -> Result<Self> {
        let folder = self.fork_folder(name)?;
        Ok(self.of_fork(name, self.grants().forked(&folder, find_mount)?, state_in(&folder)))
    }

    /// False once a fork has been discarded.
    pub fn is_alive(&self) -> bool {
        self.fork_name().is_none() || self.own_dir().with_file_name(Layer::SIGN_OF_LIFE).exists()
    }

    /// Takes a fork's name away. Its tools and commands fail from then on.
    pub fn end_fork(&self, name: &str) -> Result<()> {
        let folder = self.fork_folder(name)?;
        fs::remove_file(self.fork_link(name)?).map_err(|error| self.state_failed(&error))?;
        let _ = fs::remove_file(folder.join(Layer::SIGN_OF_LIFE));
        Ok(())
    }

    /// Erases what is left of each fork that has no name.
    pub fn sweep_forks(&self) -> Result<()> {
        let _turn = lock_file(&self.forks_dir().join("lock"), &|| Ok(()))?;
        let named: Vec<_> =
            self.fork_names().iter().filter_map(|it| self.fork_folder(it).ok()).collect();
        for folder in children(&self.forks_dir().join(DATA))
            .filter(|it| named.iter().all(|named| named.file_name() != it.file_name()))
        {
            if let Some((backend, key)) = self.backend() {
                backend.remove(Key {
                    workspace: &folder.file_name().unwrap_or_default().to_string_lossy(),
                    ..key
                })?;
            }
            remove_folder(&folder).map_err(|error| self.state_failed(&error))?;
        }
        Ok(())
    }

    fn fork_folder(&self, name: &str) -> Result<PathBuf> {
        self.fork_link(name)?.canonicalize().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Code::NotFound.because(format!(
                "there is no fork {name}. Make it with `holdall fork create {name}`."
            )),
            _ => self.state_failed(&error),
        })
    }

    fn fork_link(&self, name: &str) -> Result<PathBuf> {
        let is_plain = |it: char| it.is_alphanumeric() || "._-".contains(it);
        if let Some(own) = self.fork_name() {
            Err(Code::Unsupported.because(format!(
                "this is the fork {own}, and a fork has no forks. Use its workspace."
            )))
        } else if !cfg!(target_os = "linux")
            || !self.grants().is_lasting()
            || self.grants().roots().next().is_none()
        {
            Err(Code::Unsupported.because(
                "a fork needs Linux, and a root whose files last. Work on a copy instead.",
            ))
        } else if name.len() > MAX_NAME_BYTES
            || !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(is_plain)
        {
            Err(Code::InvalidArgument.because(format!(
                "a fork's name must have 1 to {MAX_NAME_BYTES} bytes: a letter or a digit, and then those, `.`, `_` or `-`."
            )))
        } else {
            Ok(self.forks_dir().join(NAMES).join(name))
        }
    }

    fn forks_dir(&self) -> PathBuf {
        self.own_dir().join(FORKS)
    }
}

/// A journal's key is the name of its folder, so that has the fork's id too.
fn state_in(fork: &Path) -> PathBuf {
    fork.join(fork.file_name().unwrap_or_default())
}
