//! Filling a result, and saying what it leaves out.

use std::fmt::Write;

use crate::host::finder::{Coverage, Window};
use crate::{Call, Code, Result, budget, show};

/// Kept free for the closing notes, besides the continuation itself.
const NOTES_BYTES: usize = 700;

pub struct Page {
    text: String,
    room: usize,
    window: Window,
    items: u64,
    is_cut: bool,
    notes: String,
    /// The request, without its offset.
    call: Call,
}

impl Page {
    /// A `limit` of 0 takes as many items as fit.
    pub fn new(
        call: Call,
        offset: Option<u64>,
        limit: u64,
        max_bytes: usize,
        heading: String,
    ) -> Self {
        let room = budget().min(max_bytes).saturating_sub(NOTES_BYTES + call.to_string().len());
        let window = Window {
            skip: offset.unwrap_or(0),
            take: if limit == 0 { u64::MAX } else { limit },
            max_bytes: room as u32,
        };
        Self { text: heading, room, window, items: 0, is_cut: false, notes: String::new(), call }
    }

    pub fn window(&self) -> Window {
        self.window
    }

    /// Sets lines to follow the items, and keeps room for them.
    pub fn close_with(&mut self, notes: String) {
        self.room = self.room.saturating_sub(notes.len());
        self.notes = notes;
    }

    /// Adds an item if it fits, and says whether it did. The first always fits, so that paging
    /// always advances.
    pub fn add(&mut self, write: impl FnOnce(&mut String) -> std::fmt::Result) -> bool {
        let before = self.text.len();
        let _ = write(&mut self.text);
        self.is_cut |= self.items > 0 && self.text.len() > self.room;
        if self.is_cut {
            self.text.truncate(before);
        } else {
            self.items += 1;
        }
        !self.is_cut
    }

    /// `if_empty` is the whole answer when nothing was found.
    pub fn finish(mut self, folder: &str, coverage: &Coverage, if_empty: &str) -> Result<String> {
        let (skip, text) = (self.window.skip, &mut self.text);
        if self.items == 0 && coverage.timed_out.is_none() {
            if coverage.skipped > 0 {
                return Err(Code::InvalidArgument.because(format!(
                    "offset {skip} is past the end: the pages hold {} in all. Start again with {}",
                    show::count(coverage.skipped, "result"),
                    self.call
                )));
            }
            let _ = writeln!(text, "{if_empty}");
        }
        text.push_str(&self.notes);
        if let Some((path, reason)) = &coverage.first_unreadable {
            let (count, path) =
                (show::count(coverage.unreadable, "path"), show::join(folder, path));
            let _ = writeln!(
                text,
                "[{count} could not be read, such as {}: {reason}]",
                show::path(&path)
            );
        }
        if let Some(millis) = coverage.timed_out {
            let _ = writeln!(
                text,
                "[Partial: the search stopped at its limit of {millis} ms. Narrow it with `path` or a more specific glob.]"
            );
        }
        if self.is_cut || coverage.more {
            let next = skip + self.items;
            let call = self.call.number("offset", next);
            let _ = writeln!(
                text,
                "… Results {}-{next} shown; there are more. Continue with {call}",
                skip + 1
            );
        }
        self.text.pop();
        Ok(self.text)
    }
}
