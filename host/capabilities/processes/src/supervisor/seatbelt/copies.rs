//! Copies of the roots' files, from which history gets what a command has replaced.
//!
//! Each is named after its file's stamp, so only what has changed since the last command is copied. On APFS a copy is a
//! clone, which takes no room until the file changes.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use holdall_base::Stamp;
use holdall_tree::{Grants, children, create_private_folder, read_attributes, write_attributes};

use super::census::{self, Census, Counted};

pub(super) struct Copies {
    folder: PathBuf,
    /// Each command that needs copies holds a shared lock on the folder.
    lock: File,
}

impl Copies {
    pub(super) fn open(folder: &Path) -> io::Result<Self> {
        create_private_folder(folder)?;
        let lock = File::open(folder)?;
        // The folder expires as a session's does, once it is not used.
        lock.set_modified(SystemTime::now())?;
        lock.lock_shared().map(|()| Self { folder: folder.into(), lock })
    }

    /// Where the disk cannot clone, only the first `max_bytes` of the census are copied.
    pub(super) fn add(&self, census: &Census, grants: &Grants, max_bytes: u64) {
        let (present, mut bytes) = (children(&self.folder).collect::<HashSet<_>>(), 0);
        for (path, stamp) in files(census).filter(|(_, it)| it.size <= grants.max_file_bytes()) {
            let copy = self.path_of(stamp);
            bytes += stamp.size;
            if !present.contains(&copy) {
                // Until then, a change could leave the stamp as it is.
                if stamp.unsettled_for() > Duration::ZERO {
                    std::thread::sleep(stamp.unsettled_for());
                }
                // A file without a copy is named in the result, if it changes.
                let _ = census::open(grants, path)
                    .and_then(|(file, _)| self.copy(&file, &copy, bytes <= max_bytes));
            }
        }
    }

    pub(super) fn get(&self, stamp: &Stamp) -> io::Result<File> {
        File::open(self.path_of(stamp))
    }

    /// Removes those that are not of this census, unless another command is running.
    pub(super) fn close(self, census: &Census) {
        if self.lock.unlock().is_ok() && self.lock.try_lock().is_ok() {
            let wanted: HashSet<_> = files(census).map(|(_, stamp)| self.path_of(stamp)).collect();
            children(&self.folder)
                .filter(|it| !wanted.contains(it))
                .for_each(|it| drop(fs::remove_file(it)));
        }
    }

    fn path_of(&self, Stamp { identity: (device, inode), size, changed }: &Stamp) -> PathBuf {
        self.folder.join(format!("{device:x}-{inode:x}-{size:x}-{changed:x}"))
    }

    fn copy(&self, mut file: &File, copy: &Path, has_room: bool) -> io::Result<()> {
        #[cfg(target_os = "macos")]
        if rustix::fs::fclonefileat(file, rustix::fs::CWD, copy, rustix::fs::CloneFlags::empty())
            .is_ok()
        {
            // A clone has its folder's group, and no access control list.
            return write_attributes(&File::open(copy)?, &read_attributes(file)?);
        }
        if !has_room {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let mut staged = tempfile::NamedTempFile::new_in(&self.folder)?;
        io::copy(&mut file, staged.as_file_mut())?;
        write_attributes(staged.as_file(), &read_attributes(file)?)?;
        Ok(staged.persist(copy).map(drop)?)
    }
}

fn files(census: &Census) -> impl Iterator<Item = (&Path, &Stamp)> {
    census.entries.iter().filter_map(|(path, counted)| match counted {
        Counted::File(stamp) => Some((&**path, stamp)),
        _ => None,
    })
}
