//! Waiting for something that gives no signal.

use std::time::Duration;

use holdall_base::{Interrupt, Result, clock};

const LONGEST_PAUSE: Duration = Duration::from_millis(4);

/// Makes an attempt again and again, until it gives something.
pub fn poll<T>(interrupt: Interrupt<'_>, attempt: impl Fn() -> Result<Option<T>>) -> Result<T> {
    let mut pause = Duration::from_micros(100);
    loop {
        if let Some(won) = attempt()? {
            return Ok(won);
        }
        interrupt()?;
        clock::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
