//! How hard a search may work at its index.

use std::time::Instant;

use holdall_base::Interrupt;

/// How long indexing may go on, and who hears of it.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    pub deadline: Instant,
    pub interrupt: Interrupt<'a>,
    pub progress: &'a (dyn Fn(Stage, u64, u64) + Sync),
    pub pace: Pace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Counted in files.
    Words,
    /// Counted in passages.
    Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Goes on until the deadline.
    Steady,
    /// Leaves the embedding to others, once it is clear that it cannot finish in time.
    Brisk,
    /// Gives way to any other job.
    Background,
    /// Also tries unreadable files again.
    Thorough,
}
