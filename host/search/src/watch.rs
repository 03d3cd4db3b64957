//! What the threads of one search share: when to stop, and what they have passed over.

use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::page::Page;
use crate::tree::{Instant, Result};
use crate::{Coverage, Search};

const MILLIS_BETWEEN_REPORTS: u64 = 500;

pub(crate) struct Watch<'a> {
    pub(crate) search: Search<'a>,
    started: Instant,
    folders: AtomicU64,
    listed: AtomicU64,
    /// In milliseconds from the start.
    next_report: AtomicU64,
    is_over: AtomicBool,
    timed_out: AtomicBool,
    passed_ignored: AtomicBool,
    binary: AtomicU64,
    unreadable: Mutex<(u64, Option<(String, String)>)>,
}

impl<'a> Watch<'a> {
    pub(crate) fn new(search: Search<'a>) -> Self {
        Self {
            search,
            started: Instant::now(),
            folders: AtomicU64::new(0),
            listed: AtomicU64::new(0),
            next_report: AtomicU64::new(0),
            is_over: AtomicBool::new(false),
            timed_out: AtomicBool::new(false),
            passed_ignored: AtomicBool::new(false),
            binary: AtomicU64::new(0),
            unreadable: Mutex::default(),
        }
    }

    pub(crate) fn should_stop(&self) -> bool {
        if self.is_over.load(Relaxed) {
            return true;
        }
        let elapsed = self.started.elapsed();
        if elapsed >= self.search.time_limit {
            self.timed_out.store(true, Relaxed);
        } else if (self.search.interrupt)().is_ok() {
            self.report(elapsed.as_millis() as u64);
            return false;
        }
        self.stop();
        true
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.search.time_limit.saturating_sub(self.started.elapsed())
    }

    pub(crate) fn stop(&self) {
        self.is_over.store(true, Relaxed);
    }

    fn report(&self, now: u64) {
        let postpone = |due| (due <= now).then_some(now + MILLIS_BETWEEN_REPORTS);
        if self.next_report.fetch_update(Relaxed, Relaxed, postpone).is_ok() {
            (self.search.progress)(self.folders.load(Relaxed));
        }
    }

    pub(crate) fn note_folder(&self, listed: usize) {
        self.listed.fetch_add(listed as u64, Relaxed);
        self.folders.fetch_add(1, Relaxed);
    }

    pub(crate) fn note_ignored(&self) {
        self.passed_ignored.store(true, Relaxed);
    }

    pub(crate) fn note_binary(&self) {
        self.binary.fetch_add(1, Relaxed);
    }

    pub(crate) fn note_unreadable(&self, path: &Path, reason: impl Display) {
        let mut unreadable = self.unreadable.lock().unwrap_or_else(PoisonError::into_inner);
        let (count, first) = &mut *unreadable;
        *count += 1;
        if first.as_ref().is_none_or(|(first, _)| path < Path::new(first)) {
            *first = Some((path.to_string_lossy().into(), reason.to_string()));
        }
    }

    pub(crate) fn coverage(self, page: &Page) -> Result<Coverage> {
        (self.search.interrupt)()?;
        let unreadable = self.unreadable.into_inner();
        let (unreadable, first_unreadable) = unreadable.unwrap_or_else(PoisonError::into_inner);
        Ok(Coverage {
            skipped: page.skipped,
            more: page.overflowed,
            timed_out: self.timed_out.into_inner().then_some(self.search.time_limit),
            passed_ignored: self.passed_ignored.into_inner(),
            binary: self.binary.into_inner(),
            listed: self.listed.into_inner(),
            unreadable,
            first_unreadable,
        })
    }
}
