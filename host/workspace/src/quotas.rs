//! How much a workspace may store, and how fast it may write.

use std::fs;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::{Code, Result, Workspace, folder_size, locked};

/// Stored bytes are counted again after this long, and added up in between.
const RECOUNT: Duration = Duration::from_secs(10);
/// Before a refusal they are counted sooner, since something may have been deleted.
const RECOUNT_WHEN_FULL: Duration = Duration::from_millis(200);
const HOUR_SECONDS: f64 = 3600.0;

/// None means no limit.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Quotas {
    /// For history, `work://` files, artifacts, buffers and command logs together. History gets
    /// half at most, and expires to fit.
    pub stored_bytes: Option<u64>,
    /// For the new content of the files that tools commit. Each process counts its own.
    pub written_bytes_per_hour: Option<u64>,
}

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

impl Workspace {
    /// Refuses to store more than the quota leaves room for.
    pub fn reserve_storage(&self, bytes: u64) -> Result<()> {
        let Some(limit) = self.meter.quotas.stored_bytes else { return Ok(()) };
        let mut stored = locked(&self.meter.stored);
        let is_fresh = |&(at, used): &(Instant, u64)| {
            at.elapsed() < if used + bytes > limit { RECOUNT_WHEN_FULL } else { RECOUNT }
        };
        let counted = || self.count_storage().map(|used| (Instant::now(), used));
        let known = stored.filter(is_fresh).map_or_else(counted, Ok)?;
        let (_, used) = stored.insert(known);
        if *used + bytes > limit {
            return Err(Code::TooLarge.because(format!("{used} bytes are stored, and {bytes} more would pass the quota of {limit}. Delete work:// files or discard buffers, or ask the user to purge.")));
        }
        *used += bytes;
        Ok(())
    }

    /// What counts against [`Quotas::stored_bytes`], and that quota, if there is one.
    pub fn storage_quota(&self) -> Result<Option<(u64, u64)>> {
        self.meter.quotas.stored_bytes.map(|limit| Ok((self.count_storage()?, limit))).transpose()
    }

    fn count_storage(&self) -> Result<u64> {
        // The files beside the folders are the store's. Only the shell could empty its scratch folder,
        // so that must not keep it from running.
        let entries = fs::read_dir(self.own_dir()).into_iter().flatten().flatten();
        let entries = entries.filter(|it| it.file_name() != Self::SCRATCH);
        let files: u64 = entries.map(|it| folder_size(&it.path())).sum();
        let blobs = self.artifact_blobs().map(|it| it.list("")).transpose()?;
        Ok(files + self.stored_bytes()? + blobs.iter().flatten().map(|it| it.bytes).sum::<u64>())
    }
}
