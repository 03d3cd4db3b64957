//! The times that the kernel gives to files.

use std::time::SystemTime;
#[cfg(unix)]
use std::{fs::File, io};

/// Makes the next write through any memory map of a file move its stamp.
///
/// The kernel stamps a file when a mapped page first becomes dirty, and hears of no later write to
/// it. Starting to write the dirty pages out makes them clean again.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "rustix lacks this call")]
pub fn expose_mapped_writes(file: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    // Its files have no pages of their own, and only a sync is passed down to those that do.
    if rustix::fs::fstatfs(file)?.f_type == libc::OVERLAYFS_SUPER_MAGIC {
        return file.sync_data();
    }
    let flags = libc::SYNC_FILE_RANGE_WAIT_BEFORE | libc::SYNC_FILE_RANGE_WRITE;
    // SAFETY: the call takes only numbers, and the descriptor is open.
    match unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, flags) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
pub fn expose_mapped_writes(file: &File) -> io::Result<()> {
    // The standard library's sync would also wait for the drive.
    Ok(rustix::fs::fsync(file)?)
}

/// The time by the clock that stamps files. It lags by up to a tick, so no later change is earlier.
#[cfg(target_os = "linux")]
pub fn file_clock() -> SystemTime {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    SystemTime::UNIX_EPOCH + std::time::Duration::new(now.tv_sec.unsigned_abs(), now.tv_nsec as u32)
}

#[cfg(not(target_os = "linux"))]
pub fn file_clock() -> SystemTime {
    holdall_base::clock::now()
}
