//! What Holdall remembers about one workspace.
//!
//! [`Store`] is everything that the rest of the host may ask; [`SqliteStore`] answers it from one
//! file that several processes share. No SQL exists outside this crate.
//!
//! A [`Change`] enters as a journal entry, before any file is touched. It then either becomes
//! history or is abandoned. Content is kept once per [`Version`], whoever refers to it.

mod records;
mod sqlite;

use std::path::Path;

pub use records::{
    Attributes, Change, ChangeId, Content, FileState, Query, Retention, SessionSummary, Sighting,
    Slot, Step, Version,
};
pub use sqlite::SqliteStore;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its format is version {found}, and this release reads up to {known}")]
    TooNew { found: u32, known: u32 },
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error("another process is holding it")]
    Busy,
    #[error("{0}")]
    Io(String),
}

pub trait Store: Send + Sync {
    /// Journals a change with the content that it replaces, durably. Its `id` is ignored.
    fn begin(&self, change: &Change, replaced: &[Content<'_>]) -> Result<ChangeId>;

    /// The changes that were begun, and neither finished nor abandoned.
    fn unfinished(&self) -> Result<Vec<Change>>;

    /// Makes a journalled change history, and moves its session's sightings on to what it wrote.
    fn finish(&self, change: &Change, written: &[Content<'_>]) -> Result<()>;

    fn abandon(&self, id: ChangeId) -> Result<()>;

    /// Finished changes, latest first.
    fn changes(&self, query: &Query<'_>) -> Result<Vec<Change>>;

    /// The bytes of a version, unless they have expired.
    fn content(&self, version: &Version) -> Result<Option<Vec<u8>>>;

    /// Marks a session as active, and records what it has read.
    fn record(&self, session: &str, reads: &[(Sighting, Option<Content<'_>>)]) -> Result<()>;

    /// A file as a session last read or wrote it.
    fn last_sighting(&self, session: &str, path: &Path) -> Result<Option<Sighting>>;

    fn kept(&self, slot: Slot<'_>) -> Result<Option<Vec<u8>>>;

    /// Sets or removes a value. False, with nothing changed, if the component would then keep more
    /// than `quota` bytes in the session.
    fn keep(&self, slot: Slot<'_>, value: Option<&[u8]>, quota: u64) -> Result<bool>;

    /// Every session, the most recently active first.
    fn sessions(&self) -> Result<Vec<SessionSummary>>;

    /// The bytes in use.
    fn size(&self) -> Result<u64>;

    /// Erases everything but unfinished changes, leaving no copy in the store's files.
    fn purge(&self) -> Result<()>;
}
