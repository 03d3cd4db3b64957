//! Telling that a file is unchanged, without reading it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::clock;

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
    #[cfg(unix)]
    pub fn of(about: &std::fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self::new((about.dev(), about.ino()), about.len(), (about.ctime(), about.ctime_nsec()))
    }

    /// The time of the last change is in seconds and nanoseconds since 1970.
    pub fn new(identity: (u64, u64), size: u64, (seconds, nanos): (i64, i64)) -> Self {
        let changed = (seconds as u64).wrapping_mul(1_000_000_000).wrapping_add(nanos as u64);
        Self { identity, size, changed }
    }

    /// For how much longer another change could get the same stamp.
    pub fn unsettled_for(&self) -> Duration {
        self.unsettled_at(clock::now())
    }

    /// Whether it was settled that long ago, so that what was read since is of this stamp.
    pub fn was_settled(&self, ago: Duration) -> bool {
        let changed = UNIX_EPOCH + Duration::from_nanos(self.changed);
        clock::now()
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
