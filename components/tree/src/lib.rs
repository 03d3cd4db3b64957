//! WASI's preopened folders, under the names that `holdall-workspace` gives its own.
//!
//! With this beneath it, `holdall-search` builds for WebAssembly unchanged, so the bundle finds
//! exactly what the host finds. It enforces nothing: the WASI runtime does that.

mod error;
mod grants;
mod handle;

use std::time::Duration;

use wasip2::clocks::monotonic_clock;

pub use error::{Code, Error, Interrupt, Result};
pub use grants::{Follow, Grants, Place};
pub use handle::{Entry, File, FileHandle, Folder, Handle, Kind};

/// The standard library has no clock on this target.
pub struct Instant(u64);

impl Instant {
    pub fn now() -> Self {
        Self(monotonic_clock::now())
    }

    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(monotonic_clock::now() - self.0)
    }
}
