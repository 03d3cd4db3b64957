//! How much a workspace may store, and how fast it may write.

use std::sync::Mutex;
use std::time::Duration;

use holdall_base::clock::Instant;
use holdall_base::{Code, Result, locked};
use holdall_tree::Quotas;

/// Stored bytes are counted again after this long, and added up in between.
const RECOUNT: Duration = Duration::from_secs(10);
/// Before a refusal they are counted sooner, since something may have been deleted.
const RECOUNT_WHEN_FULL: Duration = Duration::from_millis(200);
const HOUR_SECONDS: f64 = 3600.0;

#[derive(Default)]
pub(crate) struct Meter {
    quotas: Quotas,
    stored: Mutex<Option<(Instant, u64)>>,
    /// What has been written, less what time has forgiven.
    written: Mutex<Option<(Instant, f64)>>,
}

impl Meter {
    pub(crate) fn new(quotas: Quotas) -> Self {
        Self { quotas, ..Self::default() }
    }

    pub(crate) fn storage_limit(&self) -> Option<u64> {
        self.quotas.stored_bytes
    }

    pub(crate) fn writing_limit(&self) -> Option<u64> {
        self.quotas.written_bytes_per_hour
    }

    /// Refuses to store more than the quota leaves room for. `count` gives what is stored now.
    pub(crate) fn reserve(&self, bytes: u64, count: impl Fn() -> Result<u64>) -> Result<()> {
        let Some(limit) = self.quotas.stored_bytes else { return Ok(()) };
        let mut stored = locked(&self.stored);
        let is_fresh = |&(at, used): &(Instant, u64)| {
            at.elapsed() < if used + bytes > limit { RECOUNT_WHEN_FULL } else { RECOUNT }
        };
        let counted = || count().map(|used| (Instant::now(), used));
        let known = stored.filter(is_fresh).map_or_else(counted, Ok)?;
        let (_, used) = stored.insert(known);
        if *used + bytes > limit {
            return Err(Code::TooLarge.because(format!("{used} bytes are stored, and {bytes} more would pass the quota of {limit}. Delete work:// files or discard buffers, or ask the user to purge.")));
        }
        *used += bytes;
        Ok(())
    }

    pub(crate) fn spend_writing(&self, bytes: u64) -> Result<()> {
        let Some(limit) = self.quotas.written_bytes_per_hour else { return Ok(()) };
        let (mut written, rate) = (locked(&self.written), limit as f64 / HOUR_SECONDS);
        let owed =
            written.map_or(0.0, |(at, owed)| (owed - at.elapsed().as_secs_f64() * rate).max(0.0));
        let excess = owed + bytes as f64 - limit as f64;
        if bytes > limit {
            return Err(Code::TooLarge.because(format!("this change writes {bytes} bytes, and the quota is {limit} an hour. Write less, or ask the user to raise it.")));
        } else if excess > 0.0 {
            return Err(Code::Busy.because(format!(
                "the quota of {limit} written bytes an hour is used up. Try again in {:.0} s.",
                (excess / rate).ceil()
            )));
        }
        *written = Some((Instant::now(), owed + bytes as f64));
        Ok(())
    }
}
