//! One agent conversation in a workspace.

use std::path::Path;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use holdall_base::{Code, Error, Result};
use holdall_store::{Change, ChangeId, Origin, Query, SeenVersion};
use holdall_tree::{FileHandle, secret};

use crate::journal::Journal;
use crate::recorder::Recorder;

/// Between the names of a session and of its sub-agent.
pub const SUBAGENT: &str = " › ";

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
        lines: Vec<(u64, u64)>,
        encoding: Option<String>,
        first_part: Option<u32>,
    ) {
        if file.path().is_absolute() && self.journal.can_store(file.path()) {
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
            at: SystemTime::now(),
            tag: format!("-{}", &secret()?[..16]),
            reverts,
            reverted: false,
            steps: Vec::new(),
            new_folders: Vec::new(),
        })
    }

    /// This session's latest change with an id below `before`, to a real path if one is given.
    pub fn latest_change(
        &self,
        path: Option<&Path>,
        before: Option<ChangeId>,
    ) -> Result<Option<Change>> {
        let query =
            Query { session: Some(&self.name), limit: Some(1), before, path, ..Query::default() };
        Ok(self.journal.changes(&query)?.pop())
    }
}
