//! What Holdall remembers about one workspace.
//!
//! [`Store`] is everything that the rest of the host may ask. [`open_file`] answers it from SQLite,
//! and a [`Backend`] from servers that several machines share. No SQL exists outside this crate.
//!
//! A [`Change`] enters as a journal entry, before any file is touched. It then either becomes
//! history or is abandoned. Content is kept once per [`Version`], whoever refers to it.

mod backend;
#[cfg(feature = "cluster")]
mod cluster;
mod error;
mod lines;
mod records;
mod rooted;
mod sql;
mod sqlite;
mod store;

pub use backend::{Backend, Blob, Blobs, Key, Lock, MigrationOutcome};
#[cfg(feature = "cluster")]
pub use cluster::{BucketOptions, Cluster};
pub use error::{Error, Result};
pub use records::{
    Attributes, Change, ChangeId, Content, Document, Dropped, FileKind, FileState, Origin, Query,
    Read, Reading, Record, Retention, SeenVersion, SessionSummary, Slot, Standing, Step, Version,
    version_of,
};
pub use rooted::rooted;
pub use sqlite::{open_file, open_in_memory};
pub use store::{PERSON, PERSONS_REWIND, Store};
