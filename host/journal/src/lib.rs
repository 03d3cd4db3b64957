//! The one way to change a file, and the record of what has been changed and seen.
//!
//! A [`Journal`] joins a workspace's grants to its store. A [`Session`] is one conversation in it. It
//! commits changes and reverts them, and remembers what it has read, so that it never overwrites what
//! someone else has changed since.
//!
//! This crate knows no WebAssembly and no JSON.

mod body;
mod commit;
mod component_state;
mod fork;
mod journal;
mod keys;
mod large_contents;
mod operations;
mod quotas;
mod recorder;
mod records;
mod rejoin;
mod rewind;
mod session;
mod trace;
mod watched;

pub use body::{Spool, Spooled};
pub use commit::{
    Author, Changed, Edit, News, Preview, Receipt, Refusal, Remount, Unseen, is_unchanged,
};
pub use component_state::{ComponentState, Hold};
pub use fork::Merge;
pub use holdall_store::version_of;
pub use journal::Journal;
pub use operations::{Condition, Member, Operation};
pub use records::{ReadDocument, Records};
pub use rewind::{FORK_POINT, NetStep, START, net_steps};
pub use session::{SUBAGENT, Session, family_of};
pub use trace::{Extent, Outcome, Pack, SEAL_REQUEST, TraceOwner, TraceWriter};
