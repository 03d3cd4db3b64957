//! Telling that a file is unchanged, without reading it.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::AtFlags;

use crate::{Entry, Folder};

/// Longer than a tick of the clock that file times come from.
const SETTLING: Duration = Duration::from_millis(20);
/// Some file systems count in whole seconds, or in twos.
const COARSE_SETTLING: Duration = Duration::from_secs(2);

/// Equal stamps mean equal content, if the earlier one [was settled](Stamp::unsettled_for).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// The device and the inode.
    pub identity: (u64, u64),
    pub size: u64,
    /// In nanoseconds since 1970. Unlike the time of modification, no program can set it.
    pub changed: u64,
}

impl Stamp {
    pub fn of(about: &Metadata) -> Self {
        Self::new((about.dev(), about.ino()), about.len(), (about.ctime(), about.ctime_nsec()))
    }

    fn new(identity: (u64, u64), size: u64, (seconds, nanos): (i64, i64)) -> Self {
        let changed = (seconds as u64).wrapping_mul(1_000_000_000).wrapping_add(nanos as u64);
        Self { identity, size, changed }
    }

    /// For how much longer another change could get the same stamp.
    pub fn unsettled_for(&self) -> Duration {
        self.unsettled_at(SystemTime::now())
    }

    /// Whether it was settled that long ago, so that what was read since is of this stamp.
    pub(crate) fn was_settled(&self, ago: Duration) -> bool {
        let changed = UNIX_EPOCH + Duration::from_nanos(self.changed);
        SystemTime::now()
            .checked_sub(ago)
            .is_some_and(|then| changed < then && self.unsettled_at(then).is_zero())
    }

    fn unsettled_at(&self, time: SystemTime) -> Duration {
        let changed = Duration::from_nanos(self.changed);
        let settling = if changed.subsec_nanos() == 0 { COARSE_SETTLING } else { SETTLING };
        // A change that lies ahead was stamped by another clock, and cannot be repeated now.
        match time.duration_since(UNIX_EPOCH + changed) {
            Ok(age) => settling.saturating_sub(age),
            Err(ahead) if ahead.duration() < settling => settling + ahead.duration(),
            Err(_) => Duration::ZERO,
        }
    }

    pub fn to_bytes(self) -> [u8; 32] {
        let words = [self.identity.0, self.identity.1, self.size, self.changed];
        std::array::from_fn(|at| words[at / 8].to_le_bytes()[at % 8])
    }

    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        let word = |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        Self { identity: (word(0), word(1)), size: word(2), changed: word(3) }
    }
}

impl Folder {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
    pub fn stamp(&self, entry: &Entry) -> io::Result<Stamp> {
        let it = rustix::fs::statat(self.dir(), entry.name(), AtFlags::SYMLINK_NOFOLLOW)?;
        let changed = (it.st_ctime as i64, it.st_ctime_nsec as i64);
        Ok(Stamp::new((it.st_dev as u64, it.st_ino as u64), it.st_size as u64, changed))
    }
}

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

#[cfg(not(target_os = "linux"))]
pub fn expose_mapped_writes(file: &File) -> io::Result<()> {
    file.sync_data()
}

/// The time by the clock that stamps files. It lags by up to a tick, so no later change is earlier.
pub(crate) fn file_clock() -> SystemTime {
    #[cfg(target_os = "linux")]
    let now = rustix::time::clock_gettime(rustix::time::ClockId::RealtimeCoarse);
    #[cfg(not(target_os = "linux"))]
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Realtime);
    UNIX_EPOCH + Duration::new(now.tv_sec.unsigned_abs(), now.tv_nsec as u32)
}
