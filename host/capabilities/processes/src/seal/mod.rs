//! Confining this very process, so that it can only compute.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;

#[cfg(target_os = "linux")]
pub use self::linux::{limit_memory, seal};
#[cfg(target_os = "macos")]
pub use self::macos::{limit_memory, seal};
