//! Passing over files by the filters that an earlier process has stored.
//!
//! A process that has no index in memory still lists every folder. But it need not open a file whose stamp is that of
//! a stored filter which rules the pattern out.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use holdall_base::Stamp;

use crate::indexed::Screen;
use crate::search::StoredFilters;

#[derive(Default)]
pub(super) struct RuledOut {
    files_asked_about: AtomicU64,
    /// In the order of the files' identities. Those of one folder then lie close together, unlike in a hash table.
    stamps: OnceLock<Vec<Stamp>>,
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
        let position = |now: &Stamp| stamps.binary_search_by_key(&now.identity, |it| it.identity);
        stamp().is_some_and(|now| position(&now).is_ok_and(|it| stamps[it] == now))
    }
}

fn stamps_ruled_out(stored: &StoredFilters<'_>, screen: &Screen) -> Vec<Stamp> {
    let mut stamps = Vec::new();
    let is_sound = screen.asks_for_content()
        && (stored.each)(&mut |stamp, filter| {
            stamps.extend((!screen.passes_filter(filter)).then_some(stamp));
        });
    stamps.sort_unstable_by_key(|it| it.identity);
    if is_sound { stamps } else { Vec::new() }
}
