//! All that the rest of the host may ask of a store.

use std::path::Path;

use crate::error::Result;
use crate::records::{
    Change, ChangeId, Content, Document, Dropped, Query, Read, Record, SeenVersion, SessionSummary,
    Slot, Standing, Version,
};

/// The reader that is no session.
pub const PERSON: &str = "";

/// The `tool` of a rewind that a person makes of a session's changes. No real tool can have this name.
/// The change joins that session's history, but the session has not seen it.
pub const PERSONS_REWIND: &str = "the user's rewind";

pub trait Store: Send + Sync {
    /// Journals a change with the content that it replaces, durably. Its `id` is ignored.
    fn begin(&self, change: &Change, replaced: &[Content<'_>]) -> Result<ChangeId>;

    /// Adds content for a change that has been begun, and is too large to be in memory at once.
    fn keep_contents(&self, contents: &[Content<'_>], is_durable: bool) -> Result<()>;

    /// The changes that were begun, and neither finished nor abandoned.
    fn unfinished(&self) -> Result<Vec<Change>>;

    /// Makes a journalled change history, and moves its session's seen versions on to what it wrote.
    /// True if history is then over its size.
    fn finish(&self, change: &Change, written: &[Content<'_>]) -> Result<bool>;

    /// Drops the oldest changes until history fits. Nothing else drops one before its time, so
    /// that there is always a caller to tell.
    fn make_room(&self) -> Result<Dropped>;

    fn abandon(&self, id: ChangeId) -> Result<()>;

    /// Finished changes, latest first.
    fn changes(&self, query: &Query<'_>) -> Result<Vec<Change>>;

    /// The finished changes of one command, latest first.
    fn changes_of_command(&self, command: &str) -> Result<Vec<Change>>;

    /// Names the present point of a session. An earlier checkpoint of that name is replaced.
    fn set_checkpoint(&self, session: &str, name: &str) -> Result<()>;

    /// Each with the id of the last change before it, latest first.
    fn checkpoints(&self, session: &str) -> Result<Vec<(String, ChangeId)>>;

    /// The latest change that has left history, of the sessions that a [`Query`] would select so.
    fn lost_through(&self, session: &str, session_prefix: &str) -> Result<ChangeId>;

    /// The bytes of a version, unless they have expired.
    fn content(&self, version: &Version) -> Result<Option<Vec<u8>>>;

    /// Whether a change that is still stored has replaced this version, so that undoing it needs the bytes.
    fn is_replaced(&self, version: &str) -> Result<bool>;

    /// Records what a reader has read. A session is marked as active.
    fn record(&self, reader: &str, reads: &[Read<'_>]) -> Result<()>;

    /// Visits all that a reader has read, by path.
    fn documents(&self, reader: &str, visit: &mut dyn FnMut(Document<'_>)) -> Result<()>;

    fn read_record(&self, reader: &str, path: &Path) -> Result<Option<Record>>;

    /// Does nothing unless the reader's record of the path is at that revision. With `bytes`, its
    /// readings are dropped.
    fn save_record(
        &self,
        key: (&str, &Path, u64),
        bytes: Option<&[u8]>,
        standing: Option<Standing<'_>>,
    ) -> Result<()>;

    /// The record of `to` is replaced, and its readings follow on.
    fn rename_record(&self, reader: &str, from: &Path, to: &Path) -> Result<()>;

    /// A switch never expires, and a purge leaves it.
    fn is_on(&self, switch: &str) -> Result<bool>;

    fn switch(&self, name: &str, is_on: bool) -> Result<()>;

    /// A file as a session last read or wrote it.
    fn last_seen(&self, session: &str, path: &Path) -> Result<Option<SeenVersion>>;

    /// The version of a file that a session is caught up on. If it has none, the one that any
    /// session last caught up on in the past day.
    fn known_version(&self, session: &str, path: &Path) -> Result<Option<SeenVersion>>;

    fn kept(&self, slot: Slot<'_>) -> Result<Option<Vec<u8>>>;

    /// Sets or removes a value. False, with nothing changed, if the component would then keep more
    /// than `quota` bytes in the session.
    fn keep(&self, slot: Slot<'_>, value: Option<&[u8]>, quota: u64) -> Result<bool>;

    /// Converts the paths under a workspace's first root, if an earlier release stored them whole.
    fn make_paths_relative(&self, root: &Path) -> Result<()>;

    /// Drops every [`Standing`], so that each is worked out again.
    fn forget_marks(&self) -> Result<()>;

    /// Every session, the most recently active first.
    fn sessions(&self) -> Result<Vec<SessionSummary>>;

    /// The bytes in use.
    fn size(&self) -> Result<u64>;

    /// Erases everything but unfinished changes, leaving no copy in the store's files.
    fn purge(&self) -> Result<()>;
}
