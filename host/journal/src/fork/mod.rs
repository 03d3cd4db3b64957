//! Forks: private layers over a workspace, each with a journal of its own.
//!
//! [`folders`] keeps them, and [`sides`] compares one with its workspace. [`merge`] carries its changes over, or
//! the workspace's into it, as one restore.

mod folders;
mod merge;
mod sides;
mod three_way;

pub use self::merge::Merge;
