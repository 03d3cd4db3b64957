//! What the threads of one search share: when to stop, and what they have passed over.

use std::fmt::Display;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use holdall_base::{Interrupt, Result};

use crate::page::{Coverage, Page};

const MILLIS_BETWEEN_REPORTS: u64 = 500;

pub(crate) struct Watch<'a> {
    time_limit: Duration,
    interrupt: Interrupt<'a>,
    progress: &'a (dyn Fn(u64) + Sync),
    clock: fn() -> Duration,
    started: Duration,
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
    pub(crate) fn new(
        time_limit: Duration,
        interrupt: Interrupt<'a>,
        progress: &'a (dyn Fn(u64) + Sync),
        clock: fn() -> Duration,
    ) -> Self {
        Self {
            time_limit,
            interrupt,
            progress,
            clock,
            started: clock(),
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
        let elapsed = self.elapsed();
        if elapsed >= self.time_limit {
            self.timed_out.store(true, Relaxed);
        } else if (self.interrupt)().is_ok() {
            self.report(elapsed.as_millis() as u64);
            return false;
        }
        self.stop();
        true
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.time_limit.saturating_sub(self.elapsed())
    }

    fn elapsed(&self) -> Duration {
        (self.clock)() - self.started
    }

    pub(crate) fn stop(&self) {
        self.is_over.store(true, Relaxed);
    }

    fn report(&self, now: u64) {
        let postpone = |due| (due <= now).then_some(now + MILLIS_BETWEEN_REPORTS);
        if self.next_report.fetch_update(Relaxed, Relaxed, postpone).is_ok() {
            (self.progress)(self.folders.load(Relaxed));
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
        (self.interrupt)()?;
        let unreadable = self.unreadable.into_inner();
        let (unreadable, first_unreadable) = unreadable.unwrap_or_else(PoisonError::into_inner);
        Ok(Coverage {
            skipped: page.skipped,
            more: page.overflowed,
            timed_out: self.timed_out.into_inner().then_some(self.time_limit),
            passed_ignored: self.passed_ignored.into_inner(),
            binary: self.binary.into_inner(),
            listed: self.listed.into_inner(),
            unreadable,
            first_unreadable,
        })
    }
}
