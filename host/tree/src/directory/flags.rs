//! The flags that a file's owner can set on it, with `chattr` on Linux and `chflags` on macOS.
//!
//! Left out are those that forbid changes, since a file that has one cannot be replaced, and those that say how a file
//! is laid out on the disk, which a new file takes from its folder.

use std::fs::File;
use std::io;

use self::platform::{KEPT, get, set};

pub(super) fn read(file: &File) -> u32 {
    get(file).map_or(0, |flags| flags & KEPT)
}

/// It does nothing on a file system that has no flags.
pub(super) fn add(file: &File, flags: u32) {
    let _ = get(file).and_then(|current| set(file, current | flags & KEPT));
}

/// Whether a folder has been told to ignore case, with `chattr +F`.
#[cfg(target_os = "linux")]
pub(super) fn has_casefold(folder: &File) -> bool {
    const CASEFOLD: u32 = 0x4000_0000;
    get(folder).is_ok_and(|flags| flags & CASEFOLD != 0)
}

#[cfg(target_os = "linux")]
mod platform {
    use rustix::fs::{IFlags, ioctl_getflags, ioctl_setflags};

    use super::{File, io};

    pub(super) const KEPT: u32 = IFlags::NODUMP
        .union(IFlags::NOATIME)
        .union(IFlags::SYNC)
        .union(IFlags::COMPRESSED)
        .union(IFlags::SECURE_REMOVAL)
        .union(IFlags::UNRM)
        .bits();

    pub(super) fn get(file: &File) -> io::Result<u32> {
        Ok(ioctl_getflags(file)?.bits())
    }

    pub(super) fn set(file: &File, flags: u32) -> io::Result<()> {
        Ok(ioctl_setflags(file, IFlags::from_bits_retain(flags))?)
    }
}

#[cfg(target_os = "macos")]
mod platform {
    use std::os::fd::AsRawFd;
    use std::os::macos::fs::MetadataExt;

    use super::{File, io};

    pub(super) const KEPT: u32 = libc::UF_NODUMP | libc::UF_HIDDEN;

    pub(super) fn get(file: &File) -> io::Result<u32> {
        Ok(file.metadata()?.st_flags())
    }

    #[expect(unsafe_code, reason = "rustix lacks this call")]
    pub(super) fn set(file: &File, flags: u32) -> io::Result<()> {
        // SAFETY: it takes no pointer, and the descriptor is open.
        match unsafe { libc::fchflags(file.as_raw_fd(), flags) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
