//! The flags that a file's owner can set on it, with `chattr` on Linux and `chflags` on macOS.
//!
//! Those that forbid changes are left out: a file that has one cannot be replaced, and a new file that got one could not
//! be renamed into place.

use std::fs::File;
use std::io;

use self::platform::{KEPT, get, set};

pub(super) fn read(file: &File) -> u32 {
    get(file).map_or(0, |flags| flags & KEPT)
}

/// It does nothing on a file system that has no flags.
pub(super) fn write(file: &File, flags: u32) {
    if let Ok(current) = get(file)
        && current & KEPT != flags & KEPT
    {
        let _ = set(file, current & !KEPT | flags & KEPT);
    }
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
