//! The one way to change a file, and the record of what has been changed and seen.
//!
//! A [`Journal`] joins a workspace's grants to its store. A [`Session`] is one conversation in it. It
//! commits changes and reverts them, and remembers what it has read, so that it never overwrites what
//! someone else has changed since.
//!
//! This crate knows no components. It is built for the bundle too, where `in_bundle` stands in for the
//! modules that serve commands, forks, programs and the person's read record.
#![cfg_attr(
    target_family = "wasm",
    allow(dead_code, reason = "only Unix's modules use some items")
)]

mod body;
mod commit;
mod component_state;
mod contested;
#[cfg(unix)]
mod fork;
#[cfg(target_family = "wasm")]
mod in_bundle;
mod journal;
mod keys;
#[cfg(unix)]
mod large_contents;
mod notices;
#[cfg(unix)]
mod operations;
mod quotas;
mod recorder;
#[cfg(unix)]
mod records;
#[cfg(unix)]
mod rejoin;
mod review;
mod rewind;
mod session;
#[cfg(unix)]
mod spool;
#[cfg(unix)]
mod trace;
mod watched;

pub use commit::{
    Author, Changed, Edit, News, Preview, Receipt, Refusal, Remount, Unseen, is_unchanged,
};
pub use component_state::{ComponentState, Hold};
pub use holdall_store::{PERSONS_REWIND, version_of};
pub use journal::Journal;
pub use notices::StaleNotice;
pub use review::{ChangedFile, Difference, Entry, Side};
pub use rewind::{FORK_POINT, NetStep, START, net_steps};
pub use session::{SUBAGENT, Session, check_session_name, family_of};

#[cfg(unix)]
pub use self::{
    fork::Merge,
    operations::{Condition, Member, Operation},
    records::{ReadDocument, Records},
    spool::{Spool, Spooled},
    trace::{Extent, Outcome, Pack, SEAL_REQUEST, TraceOwner, TraceWriter},
};
