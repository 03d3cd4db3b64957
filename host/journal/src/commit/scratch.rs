//! The temporary files of a commit.

use std::ffi::OsString;
use std::time::SystemTime;

use holdall_store::Change;
use holdall_tree::SCRATCH_PREFIX;

/// The names of a step's own files, which lie beside its target.
pub(super) struct Scratch {
    /// The new content, until it is renamed into place.
    pub(super) staged: OsString,
    /// The old file, until the commit is settled.
    pub(super) backup: OsString,
}

impl Scratch {
    pub(super) fn of(change: &Change, step: usize) -> Self {
        let since = change.at.duration_since(SystemTime::UNIX_EPOCH);
        let stem = format!(
            "{SCRATCH_PREFIX}{:x}-{}{}-{step}",
            since.unwrap_or_default().as_millis(),
            change.id,
            change.tag
        );
        Self { staged: format!("{stem}.new").into(), backup: format!("{stem}.old").into() }
    }
}
