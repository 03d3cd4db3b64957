//! One agent conversation in a workspace.

use std::path::Path;
use std::sync::Arc;

use holdall_base::clock::{self, Instant};
use holdall_base::{Code, Error, Result};
use holdall_store::{Change, ChangeId, Origin, PERSONS_REWIND, Query, SeenVersion};
use holdall_tree::{FileHandle, secret};

use crate::journal::Journal;
use crate::recorder::Recorder;

/// Between the names of a session and of its sub-agent.
pub const SUBAGENT: &str = " › ";

/// Bounds on what one read may put in the store.
const MAX_RANGES: usize = 10_000;
const MAX_ENCODING_BYTES: usize = 64;
const MAX_SESSION_NAME_BYTES: usize = 200;

/// Refuses a name that a caller may not give to a session.
pub fn check_session_name(name: &str) -> Result<()> {
    let is_reserved = |it: char| it.is_control() || SUBAGENT.trim().contains(it);
    if !(1..=MAX_SESSION_NAME_BYTES).contains(&name.len()) || name.contains(is_reserved) {
        return Err(Code::InvalidArgument.because(format!(
            "a session's name must have 1 to {MAX_SESSION_NAME_BYTES} bytes, and no control character or ›."
        )));
    }
    Ok(())
}

/// The name of the session that a sub-agent belongs to. Any other session's is its own.
pub fn family_of(session: &str) -> &str {
    session.split(SUBAGENT).next().unwrap_or(session)
}

/// Sessions with the same name are the same session, in any process. Dropping one waits for its
/// reads to be recorded.
pub struct Session {
    pub(crate) journal: Arc<Journal>,
    pub(crate) name: String,
    pub(crate) recorder: Recorder,
}

impl Session {
    pub fn new(journal: Arc<Journal>, name: String) -> Self {
        Self { recorder: Recorder::new(Arc::clone(&journal), name.clone()), journal, name }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the session that owns its addresses.
    pub fn family(&self) -> &str {
        family_of(&self.name)
    }

    pub fn journal(&self) -> &Arc<Journal> {
        &self.journal
    }

    /// Records that the session is in use.
    pub fn note_activity(&self) {
        self.recorder.note_activity();
    }

    /// Records a file's content, and the lines of it that were shown. With `first_part`, they are
    /// lines of its Markdown from that part on.
    pub fn note_read(
        &self,
        file: &FileHandle,
        mut lines: Vec<(u64, u64)>,
        encoding: Option<String>,
        first_part: Option<u32>,
    ) {
        lines.truncate(MAX_RANGES);
        let encoding = encoding.filter(|name| name.len() <= MAX_ENCODING_BYTES);
        if file.path().has_root() && self.journal.can_store(file.path()) {
            self.recorder.note_read(file, lines, encoding, first_part);
        }
    }

    /// Ends a call. Where other machines will look for its reads, this returns once they are in the
    /// store, and fails if they are not.
    pub fn end_call(&self, started: Instant) -> Result<()> {
        self.recorder.note_activity();
        self.recorder.flush_if_unattended();
        if self.journal.is_shared() { self.recorder.flush_since(started) } else { Ok(()) }
    }

    /// For a process that ends with its call: fails if what it read since then is not in the store,
    /// although a later process may be able to change a file.
    pub fn record_reads(&self, since: Instant) -> Result<()> {
        // A store that is damaged, or cannot be made, stops every change by itself.
        let could_work_later = |error: &Error| {
            matches!(error.code, Code::Io | Code::Busy) && self.journal.can_keep_state()
        };
        let failure = self.recorder.flush_since(since).err();
        let failure =
            failure.filter(|it| self.journal.grants().allows_changes() && could_work_later(it));
        failure.map_or(Ok(()), Err)
    }

    /// A file as this session last read or wrote it.
    pub fn last_seen(&self, file: &FileHandle) -> Result<Option<SeenVersion>> {
        self.recorder.flush()?;
        Ok(self.journal.store()?.last_seen(&self.name, file.path())?)
    }

    /// A change of this session's, with no steps yet.
    pub(crate) fn new_change(
        &self,
        origin: Origin,
        reverts: Option<ChangeId>,
        tool: &str,
    ) -> Result<Change> {
        Ok(Change {
            id: 0,
            session: self.name.clone(),
            tool: tool.into(),
            origin,
            at: clock::now(),
            tag: format!("-{}", &secret()?[..16]),
            reverts,
            reverted: false,
            steps: Vec::new(),
            new_folders: Vec::new(),
        })
    }

    /// This session's latest change of its own with an id below `before`, to a real path if one is given.
    pub fn latest_change(
        &self,
        path: Option<&Path>,
        before: Option<ChangeId>,
    ) -> Result<Option<Change>> {
        let query =
            Query { session: Some(&self.name), limit: Some(1), before, path, ..Query::default() };
        match self.journal.changes(&query)?.pop() {
            // An `undo` that names no change must not bring back what the person took away.
            Some(it) if it.tool == PERSONS_REWIND => self.latest_change(path, Some(it.id)),
            latest => Ok(latest),
        }
    }
}
