//! One window of an answer.

use std::time::Duration;

/// The part of the whole answer that is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub skip: u64,
    pub take: u64,
    /// The window closes after the item that takes it past this many bytes.
    pub max_bytes: usize,
}

/// How much of the tree an answer speaks for.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// Less than the window's `skip` if the answer ends before it.
    pub skipped: u64,
    /// There are items after the window.
    pub more: bool,
    /// The time limit, if the search stopped at it.
    pub timed_out: Option<Duration>,
    /// Ignore rules kept something from being searched.
    pub passed_ignored: bool,
    pub binary: u64,
    /// How many entries were listed from the disk, and not from an index.
    pub listed: u64,
    pub unreadable: u64,
    /// The first in path order, with the reason.
    pub first_unreadable: Option<(String, String)>,
}

impl Coverage {
    /// Takes in that of a search that follows this one.
    pub fn extend(&mut self, next: Self) {
        self.skipped += next.skipped;
        self.binary += next.binary;
        self.listed += next.listed;
        self.unreadable += next.unreadable;
        self.passed_ignored |= next.passed_ignored;
        self.first_unreadable = self.first_unreadable.take().or(next.first_unreadable);
        (self.more, self.timed_out) = (next.more, next.timed_out);
    }
}

/// Counts items into a window.
#[derive(Clone)]
pub(crate) struct Page {
    window: Window,
    pub(crate) skipped: u64,
    taken: u64,
    bytes: usize,
    /// An item was offered after the window closed.
    pub(crate) overflowed: bool,
}

impl Page {
    pub(crate) fn new(window: Window) -> Self {
        Self { window, skipped: 0, taken: 0, bytes: 0, overflowed: false }
    }

    /// Counts the next item, and says whether it falls in the window.
    pub(crate) fn admit(&mut self, bytes: usize) -> bool {
        if self.left_to_skip() > 0 {
            self.skipped += 1;
            return false;
        }
        self.overflowed |= self.taken >= self.window.take || self.bytes > self.window.max_bytes;
        if !self.overflowed {
            self.taken += 1;
            self.bytes += bytes;
        }
        !self.overflowed
    }

    /// Adds bytes that were not known when their item was admitted.
    pub(crate) fn charge(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    pub(crate) fn left_to_skip(&self) -> u64 {
        self.window.skip - self.skipped
    }
}
