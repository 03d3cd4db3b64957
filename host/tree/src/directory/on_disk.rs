//! A folder on a disk, held by a handle.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use rustix::fs::{
    AtFlags, FileType, Mode, OFlags, RenameFlags, fstat, openat, renameat_with, statat,
};
use rustix::io::Errno;

use super::attributes;
use super::interface::{Directory, Entry, NewFile};
use crate::fault;
use crate::stat::{Stat, kind_of};
use crate::tree::{Kind, Rename};

pub(crate) struct OnDisk(pub(crate) Dir);

impl OnDisk {
    /// The one place where a mount is opened by its path on the host.
    pub(crate) fn open(path: &Path) -> io::Result<Arc<dyn Directory>> {
        Ok(Arc::new(Self(Dir::open_ambient_dir(path, ambient_authority())?)))
    }

    #[cfg(not(target_os = "linux"))]
    fn set_mode(&self, name: &OsStr, mode: u32, _: OFlags) -> io::Result<()> {
        self.0.set_symlink_permissions(name, cap_std::fs::PermissionsExt::from_mode(mode))
    }

    /// Linux has no `chmod` that refuses links, and `fchmod` would need the right to read the entry.
    #[cfg(target_os = "linux")]
    fn set_mode(&self, name: &OsStr, mode: u32, kind: OFlags) -> io::Result<()> {
        use std::os::fd::AsRawFd;
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC | kind;
        let entry = openat(&self.0, name, flags, Mode::empty())?;
        let by_proc = format!("/proc/self/fd/{}", entry.as_raw_fd());
        Ok(rustix::fs::chmod(by_proc, Mode::from_raw_mode(mode))?)
    }

    /// Our own handle may be a mere path handle, which can be neither listed nor synced.
    fn open_to_list(&self, name: &OsStr) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(openat(&self.0, name, flags, Mode::empty())?.into())
    }
}

impl Directory for OnDisk {
    fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        let about = if name == "." {
            fstat(&self.0)
        } else {
            statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)
        };
        Ok(Stat::on_disk(about?))
    }

    fn list(&self) -> io::Result<Vec<Entry>> {
        list(self.open_to_list(".".as_ref())?.as_fd())
    }

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Directory>> {
        Ok(Arc::new(Self(self.0.open_dir_nofollow(name)?)))
    }

    fn enter(&self, name: &OsStr) -> io::Result<(Arc<dyn Directory>, Vec<Entry>)> {
        let folder = self.open_to_list(name)?;
        let entries = list(folder.as_fd())?;
        Ok((Arc::new(Self(Dir::from_std_file(folder))), entries))
    }

    fn open_file(&self, name: &OsStr) -> io::Result<(File, Stat)> {
        // It may have become a link or a FIFO since it was last looked at.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
        let file = File::from(openat(&self.0, name, flags | OFlags::CLOEXEC, Mode::empty())?);
        let stat = Stat::on_disk(fstat(&file)?);
        if stat.kind != Kind::File {
            return Err(io::Error::other("it is no longer a regular file"));
        }
        Ok((file, stat))
    }

    fn read_link(&self, name: &OsStr) -> io::Result<PathBuf> {
        self.0.read_link_contents(name)
    }

    fn create_folder(&self, name: &OsStr) -> io::Result<()> {
        self.0.create_dir(name)
    }

    fn create_file(&self, name: &OsStr, new: NewFile<'_>) -> io::Result<()> {
        let mode = match new.attributes {
            // Until it has its owner and mode, it is no more open than the file that it replaces.
            Some(kept) => kept.mode & 0o400 | 0o200,
            None if new.executable => 0o777,
            None => 0o666,
        };
        let mut options = OpenOptions::new();
        let mut file =
            self.0.open_with(name, options.write(true).create_new(true).mode(mode))?.into_std();
        fault::point()?;
        new.content.copy_to(&mut file)?;
        if let Some(kept) = new.attributes {
            attributes::write(&file, kept)?;
        }
        fault::point()?;
        if new.is_durable { sync(&file) } else { Ok(()) }
    }

    fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()> {
        self.0.symlink_contents(Path::new(OsStr::from_bytes(target)), name)
    }

    fn hard_link(&self, original: &OsStr, name: &OsStr) -> io::Result<()> {
        self.0.hard_link(original, &self.0, name)
    }

    fn rename(&self, from: &OsStr, to: &OsStr, how: Rename) -> io::Result<()> {
        let flags = match how {
            Rename::Replace => return self.0.rename(from, &self.0, to),
            Rename::ToVacant => RenameFlags::NOREPLACE,
            Rename::Exchange => RenameFlags::EXCHANGE,
        };
        renameat_with(&self.0, from, &self.0, to, flags).map_err(|error| match error {
            Errno::INVAL | Errno::NOSYS | Errno::NOTSUP => ErrorKind::Unsupported.into(),
            _ => error.into(),
        })
    }

    fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        self.0.remove_file(name)
    }

    fn remove_folder(&self, name: &OsStr) -> io::Result<()> {
        self.0.remove_dir(name)
    }

    fn sync(&self) -> io::Result<()> {
        use ErrorKind::{
            InvalidInput, NotFound, PermissionDenied, StaleNetworkFileHandle, Unsupported,
        };
        match self.open_to_list(".".as_ref()).and_then(|it| sync(&it)) {
            // Some file systems cannot sync a folder, and a drop box cannot be opened.
            Err(error) if matches!(error.kind(), InvalidInput | Unsupported | PermissionDenied) => {
                Ok(())
            }
            // FUSE and NFS cannot open one that has been removed.
            Err(error) if matches!(error.kind(), NotFound | StaleNetworkFileHandle) => Ok(()),
            synced => synced,
        }
    }

    fn sync_file_system(&self) -> io::Result<()> {
        cfg_select! {
            target_os = "linux" => Ok(rustix::fs::syncfs(self.open_to_list(".".as_ref())?)?),
            _ => {
                // The first hands all data to the drive, and the second empties the drive's own cache.
                rustix::fs::sync();
                self.sync()
            }
        }
    }

    fn set_folder_mode(&self, name: &OsStr, mode: u32) -> io::Result<()> {
        self.set_mode(name, mode, OFlags::DIRECTORY)
    }

    fn set_file_mode(&self, name: &OsStr, mode: u32) -> io::Result<()> {
        self.set_mode(name, mode, OFlags::empty())
    }

    #[cfg(target_os = "linux")]
    fn has_casefold(&self) -> bool {
        self.open_to_list(".".as_ref()).is_ok_and(|it| super::flags::has_casefold(&it))
    }

    fn open_to_lock(&self) -> Option<File> {
        self.open_to_list(".".as_ref()).ok()
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.0.as_fd())
    }
}

/// On macOS a full sync empties the drive's own cache, which a network share refuses to do.
fn sync(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| match Errno::from_io_error(&error) {
        Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL) => Ok(rustix::fs::fsync(file)?),
        _ => Err(error),
    })
}

/// `folder` is a handle that has not been listed before.
fn list(folder: BorrowedFd<'_>) -> io::Result<Vec<Entry>> {
    #[cfg(target_os = "linux")]
    let mut buffer = [std::mem::MaybeUninit::uninit(); 32 * 1024];
    #[cfg(target_os = "linux")]
    let mut listing = rustix::fs::RawDir::new(folder, &mut buffer);
    #[cfg(not(target_os = "linux"))]
    let mut listing = rustix::fs::Dir::read_from(folder)?;
    let mut entries = Vec::new();
    #[allow(clippy::while_let_on_iterator, reason = "a `RawDir` is no iterator")]
    while let Some(entry) = listing.next() {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let file_type = match entry.file_type() {
            _ if name == "." || name == ".." => continue,
            // Some file systems leave the type out of a listing.
            FileType::Unknown => match statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(about) => FileType::from_raw_mode(about.st_mode),
                Err(_) => continue,
            },
            known => known,
        };
        entries.push(Entry { name: name.to_owned(), kind: kind_of(file_type) });
    }
    Ok(entries)
}
