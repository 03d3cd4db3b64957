//! The few things that the host and the bundle's guests both need, and that need nothing themselves.

pub mod clock;
mod error;
mod patience;
mod stamp;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Code, Error, Result};
pub use patience::{Interrupt, Patience};
pub use stamp::Stamp;

/// Paths that make git, an editor or an agent run code: one gitignore pattern on each line.
pub const PROTECTED: &str = include_str!("protected.txt");

/// Locks a mutex even if a holder panicked: a panic costs one call, not every later one.
pub fn locked<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
