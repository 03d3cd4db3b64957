//! What WASI tells of a file, as a stamp.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use holdall_base::Stamp;
use wasip2::filesystem::types::{Datetime, DescriptorStat, MetadataHashValue};

/// The runtime's hash stands for the device and the inode.
pub fn stamp_of(stat: &DescriptorStat, hash: MetadataHashValue) -> Stamp {
    // Under Windows, the first of these is the time of creation.
    let changed =
        time_of(stat.status_change_timestamp).max(time_of(stat.data_modification_timestamp));
    let changed = changed.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
    Stamp { identity: (hash.lower, hash.upper), size: stat.size, changed }
}

pub fn time_of(time: Option<Datetime>) -> SystemTime {
    let since_1970 = time.map(|it| Duration::new(it.seconds, it.nanoseconds));
    since_1970.and_then(|it| UNIX_EPOCH.checked_add(it)).unwrap_or(UNIX_EPOCH)
}
