//! Taking turns, so that the instance pool never runs out.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use holdall_base::{Code, Result, locked};

use crate::call::Call;

/// How often a waiting call looks for its cancellation.
const PATIENCE: Duration = Duration::from_millis(20);

pub struct Turns {
    total: u32,
    free: Mutex<u32>,
    freed: Condvar,
}

pub struct Turn<'a>(&'a Turns);

impl Turns {
    pub fn new(total: u32) -> Self {
        Self { total, free: Mutex::new(total), freed: Condvar::new() }
    }

    pub fn total(&self) -> u32 {
        self.total
    }

    pub fn take(&self, call: &Call) -> Result<Turn<'_>> {
        let mut free = locked(&self.free);
        while *free == 0 {
            call.check().map_err(|error| match error.code {
                Code::Timeout => Code::Busy.because(format!(
                    "{} other calls are still running. Try again when they have ended.",
                    self.total
                )),
                _ => error,
            })?;
            free =
                self.freed.wait_timeout(free, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
        }
        *free -= 1;
        Ok(Turn(self))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *locked(&self.0.free) += 1;
        self.0.freed.notify_one();
    }
}
