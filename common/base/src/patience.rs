//! Telling long work when to give up.

use std::time::Instant;

use crate::error::Result;

/// Asked now and then during long work. It fails once the call is cancelled or out of time.
pub type Interrupt<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// How long a caller will wait for a piece of work.
#[derive(Clone, Copy)]
pub struct Patience<'a> {
    pub deadline: Instant,
    pub interrupt: Interrupt<'a>,
}
