//! The memory cap of one call.

use holdall_base::Code;
use wasmtime::ResourceLimiter;

/// The most entries in one table of an instance.
pub(crate) const TABLE_ELEMENTS: usize = 100_000;

/// Counts all of an instance's memories together.
pub(crate) struct MemoryCap {
    mib: u32,
    used: usize,
}

impl MemoryCap {
    pub(crate) fn new(mib: u32) -> Self {
        Self { mib, used: 0 }
    }

    pub(crate) fn bytes(&self) -> usize {
        (self.mib as usize).saturating_mul(1 << 20)
    }
}

impl ResourceLimiter for MemoryCap {
    /// Ends the call at the cap. A guest that is merely refused would abort, and hide the cause.
    fn memory_growing(
        &mut self,
        now: usize,
        wanted: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(wanted - now);
        if self.used > self.bytes() {
            let message = format!(
                "the call needed more than {} MiB of memory. Ask for less at once.",
                self.mib
            );
            return Err(Code::TooLarge.because(message).into());
        }
        Ok(true)
    }

    fn table_growing(
        &mut self,
        _: usize,
        wanted: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(wanted <= TABLE_ELEMENTS)
    }
}
