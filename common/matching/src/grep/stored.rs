//! Passing over files by the filters that an earlier process has stored.
//!
//! A process that has no index in memory still lists every folder. But it need not open a file whose stamp is that of
//! a stored filter which rules the pattern out.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use holdall_base::Stamp;

use crate::indexed::Screen;
use crate::search::StoredFilters;

#[derive(Default)]
pub(super) struct RuledOut {
    files_asked_about: AtomicU64,
    /// By the identity of each file.
    stamps: OnceLock<HashMap<(u64, u64), Stamp>>,
}

impl RuledOut {
    /// Reading the filters costs as much as searching thousands of files. So that is put off until a search has proved
    /// to be long, and the other threads go on searching meanwhile.
    pub(super) fn has(
        &self,
        stored: &StoredFilters<'_>,
        screen: impl FnOnce() -> Screen,
        stamp: impl FnOnce() -> Option<Stamp>,
    ) -> bool {
        if self.stamps.get().is_none()
            && self.files_asked_about.fetch_add(1, Relaxed) == stored.after_files
        {
            self.stamps.get_or_init(|| stamps_ruled_out(stored, &screen()));
        }
        let Some(stamps) = self.stamps.get().filter(|it| !it.is_empty()) else { return false };
        stamp().is_some_and(|it| stamps.get(&it.identity) == Some(&it))
    }
}

fn stamps_ruled_out(stored: &StoredFilters<'_>, screen: &Screen) -> HashMap<(u64, u64), Stamp> {
    let mut stamps = HashMap::new();
    let is_sound = screen.asks_for_content()
        && (stored.each)(&mut |file| {
            if !screen.passes_filter(&file) {
                stamps.insert(file.stamp.identity, file.stamp);
            }
        });
    if is_sound { stamps } else { HashMap::new() }
}
