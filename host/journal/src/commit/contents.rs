//! Storing the content of a change that may be too large for memory.

use holdall_base::Result;
use holdall_store::{Content, Store, Version};

const BATCH_BYTES: usize = 16 << 20;

/// Passes content on to a store, a batch at a time.
pub(super) struct ContentBatches<'a> {
    store: &'a dyn Store,
    waiting: Vec<(Version, Vec<u8>)>,
    waiting_bytes: usize,
}

impl<'a> ContentBatches<'a> {
    pub(super) fn new(store: &'a dyn Store) -> Self {
        Self { store, waiting: Vec::new(), waiting_bytes: 0 }
    }

    pub(super) fn add(&mut self, version: &Version, bytes: Vec<u8>) -> Result<()> {
        if self.waiting_bytes > BATCH_BYTES {
            self.flush(false)?;
        }
        self.waiting_bytes += bytes.len();
        self.waiting.push((version.clone(), bytes));
        Ok(())
    }

    /// With `is_durable`, the earlier batches become durable too.
    pub(super) fn flush(&mut self, is_durable: bool) -> Result<()> {
        let all: Vec<_> =
            self.waiting.iter().map(|(version, bytes)| Content { version, bytes }).collect();
        if !all.is_empty() {
            self.store.keep_contents(&all, is_durable)?;
        }
        (self.waiting_bytes, self.waiting) = Default::default();
        Ok(())
    }
}
