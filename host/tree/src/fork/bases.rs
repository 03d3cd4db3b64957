//! What each changed path of a fork started from.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::layer::Layer;
use crate::host_files::replace_file;

/// A path that was new has no record, and so has the default.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Base {
    /// None if there was none, or a folder.
    pub file: Option<BaseFile>,
    /// The file was too large to keep.
    pub is_unknown: bool,
    /// What last moved the base on, and the base before that. It holds again if that is taken back.
    pub earlier: Option<(Settled, Option<BaseFile>)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct BaseFile {
    /// None for a link, whose `content` is its target.
    pub mode: Option<u32>,
    pub content: Vec<u8>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Settled {
    /// With the version and the mode that the workspace had before.
    Changed(Option<(String, Option<u32>)>),
    /// With the id of the fork's change that took the workspace's side in.
    Updated(u64),
}

impl Layer {
    /// Call it before a real path changes. `present` is asked only if the fork has not changed it yet.
    pub fn keep_base(
        &self,
        path: &Path,
        present: impl FnOnce() -> io::Result<Option<BaseFile>>,
    ) -> io::Result<()> {
        if self.upper().join(self.relative(path)).symlink_metadata().is_ok() {
            return Ok(());
        }
        match present() {
            Ok(None) => Ok(()),
            Ok(file) => self.set_base(path, &Base { file, ..Base::default() }),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                self.set_base(path, &Base { is_unknown: true, ..Base::default() })
            }
            Err(error) => Err(error),
        }
    }

    pub fn base(&self, path: &Path) -> io::Result<Base> {
        match fs::read(self.record(path)) {
            // Only a power cut leaves one that is cut short.
            Ok(bytes) => Ok(postcard::from_bytes(&bytes).unwrap_or_default()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Base::default()),
            Err(error) => Err(error),
        }
    }

    pub fn set_base(&self, path: &Path, base: &Base) -> io::Result<()> {
        replace_file(&self.record(path), |file| {
            file.write_all(&postcard::to_stdvec(base).map_err(io::Error::other)?)
        })
    }

    fn record(&self, path: &Path) -> PathBuf {
        let name = blake3::hash(self.relative(path).as_os_str().as_encoded_bytes()).to_hex();
        self.folder().join("bases").join(&name[..32])
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(self.root()).unwrap_or(path)
    }
}
