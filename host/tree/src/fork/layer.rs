//! Where a fork keeps its changes to one root.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use holdall_system::create_private_folder;
use serde::{Deserialize, Serialize};

/// Gives the top of a layer's overlay mount, with nothing stale in it. None if no command has it mounted.
pub type FindMount = fn(&Layer) -> io::Result<Option<OwnedFd>>;

/// Roots that lie in one another share the layer of the outermost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    root: OsString,
    fork: OsString,
    name: String,
}

impl Layer {
    /// In a fork's folder. Without it, the fork has been discarded.
    pub const SIGN_OF_LIFE: &str = "created";

    /// The first root's is not named by its path, so that it can move.
    pub(crate) fn new(fork: &Path, root: &Path, is_first: bool) -> Self {
        let hash = || blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..32].into();
        Self {
            root: root.into(),
            fork: fork.into(),
            name: if is_first { "first".into() } else { hash() },
        }
    }

    pub fn root(&self) -> &Path {
        self.root.as_ref()
    }

    /// Holds what has changed, each at its place in the root.
    pub fn upper(&self) -> PathBuf {
        self.folder().join("upper")
    }

    /// For the kernel's own use.
    pub fn work(&self) -> PathBuf {
        self.folder().join("work")
    }

    /// Where those who have the fork mounted can be found. Mounting takes its lock, and writing shares it.
    pub fn open_mounts(&self) -> io::Result<File> {
        let folder = self.fork().join("mounts");
        File::open(&folder)
            .or_else(|_| create_private_folder(&folder).and_then(|()| File::open(&folder)))
    }

    pub(crate) fn is_discarded(&self) -> bool {
        !self.fork().join(Self::SIGN_OF_LIFE).exists()
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.fork().join("layers").join(&self.name)
    }

    fn fork(&self) -> &Path {
        self.fork.as_ref()
    }
}
