//! Content over `max_file_bytes`, which a store could not pass through memory.
//!
//! Each version is a file beside the store, named by its hash. Only the holder of the commit lock adds or removes one.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::SystemTime;

use holdall_base::{Code, Result};
use holdall_tree::{FilePart, children, create_private_folder, nameless_file};
use tempfile::NamedTempFile;

use crate::body::hash_into;
use crate::journal::Journal;
use crate::spool::Spool;

/// The number is the version of its layout.
const FOLDER: &str = "large-1";

impl Journal {
    /// It takes `limit` bytes at most, or less if a quota would refuse so many.
    pub fn spool(&self, limit: u64) -> Result<Spool> {
        let limit = limit.min(self.workspace().meter.writing_limit().unwrap_or(u64::MAX));
        // The content of a file that is only in memory is not put on a disk.
        let (file, limit) = match self.grants().is_lasting() {
            true => (
                create_private_folder(self.own_dir())
                    .and_then(|()| tempfile::tempfile_in(self.own_dir())),
                limit,
            ),
            false => (nameless_file(), limit.min(self.grants().max_file_bytes())),
        };
        Ok(Spool::new(file.map_err(|error| self.state_failed(&error))?, limit))
    }

    pub(crate) fn keep_large(&self, version: &str, content: impl Read) -> Result<()> {
        let (folder, path) = (self.large_folder(), self.large_folder().join(version));
        let keep = || {
            if let Ok(known) = File::options().append(true).open(&path) {
                return known.set_modified(SystemTime::now()).map(|()| true);
            }
            create_private_folder(&folder)?;
            let mut staged = NamedTempFile::new_in(&folder)?;
            if hash_into(content, &mut staged)? != version {
                return Ok(false);
            }
            staged.as_file().set_modified(SystemTime::now())?;
            staged.as_file().sync_all()?;
            staged.persist(&path)?;
            File::open(&folder)?.sync_all().map(|()| true)
        };
        match keep().map_err(|error: io::Error| self.state_failed(&error))? {
            true => Ok(()),
            false => Err(Code::Conflict
                .because("a file changed during this call, so nothing was changed. Try again.")),
        }
    }

    /// None if it is not there, or has been damaged.
    pub(crate) fn large_content(&self, version: &str) -> Option<FilePart> {
        let file = File::open(self.large_folder().join(version)).ok()?;
        let size = file.metadata().ok()?.len();
        Some(FilePart::new(file.into(), 0..size))
            .filter(|it| hash_into(it.clone(), &mut io::sink()).is_ok_and(|it| it == version))
    }

    /// Removes what no undo needs, and then the oldest that do not fit in history. Those kept `since` then stay.
    pub(crate) fn sweep_large(&self, since: SystemTime) -> Result<()> {
        let described = children(&self.large_folder()).filter_map(|path| {
            let about = path.metadata().ok()?;
            Some((Reverse(about.modified().ok()?), about.len(), path))
        });
        let (mut all, mut total) = (described.collect::<Vec<_>>(), 0);
        all.sort();
        for (Reverse(kept_at), size, path) in all {
            let is_needed = self
                .store()?
                .is_replaced(&path.file_name().unwrap_or_default().to_string_lossy())?;
            total += if is_needed { size } else { 0 };
            if !is_needed || total > self.retention().max_bytes && kept_at < since {
                fs::remove_file(path).map_err(|error| self.state_failed(&error))?;
            }
        }
        Ok(())
    }

    fn large_folder(&self) -> PathBuf {
        self.own_dir().join(FOLDER)
    }
}
