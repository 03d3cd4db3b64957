//! Making changes of the traces that commands leave.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use holdall_base::{Interrupt, Result};
use holdall_store::{Change, ChangeId, Dropped, Origin, Query, Step};
use holdall_tree::{children, poll, remove_folder};

use super::contents::ContentBatches;
use super::cursor::Cursor;
use super::lock::CommitLock;
use super::plan::is_unchanged;
use super::request::Receipt;
use crate::contested::contested;
use crate::journal::Journal;
use crate::trace::{self, Trace};

/// How long a supervisor gets to seal a trace.
const PATIENCE: Duration = Duration::from_secs(10);

impl Journal {
    /// What a command has changed so far, latest first. There are several if its trace was sealed while it ran.
    pub fn changes_of_command(&self, id: &str, interrupt: Interrupt<'_>) -> Result<Vec<Change>> {
        self.record_commands(interrupt)?;
        Ok(self.store()?.changes_of_command(id)?)
    }

    /// The receipt for a command's change. The oldest changes are dropped now if history is over its size, and
    /// not when a command is recorded, since there may then be nobody to tell.
    pub fn receipt_for(&self, id: ChangeId) -> Result<Receipt> {
        let store = self.store()?;
        let dropped = if store.size()? > self.retention().max_bytes {
            store.make_room()?
        } else {
            Dropped::default()
        };
        Ok(Receipt::new(self, id, dropped))
    }

    /// Records what running commands have changed so far, if that includes a path which is of interest.
    pub fn catch_up_with_commands(
        &self,
        is_of_interest: &dyn Fn(&Path) -> bool,
        interrupt: Interrupt<'_>,
    ) -> Result<()> {
        let is_due = |trace: Trace| {
            (trace.compares_since.is_some() || trace.paths.keys().any(|it| is_of_interest(it)))
                && trace.ask_to_seal()
        };
        let asked: Vec<_> = self
            .traces()
            .filter(|it| !self.has_ended(it) && Trace::read(it).is_some_and(is_due))
            .collect();
        let started = Instant::now();
        let is_over = || {
            asked.iter().all(|it| !it.exists() || self.has_ended(it))
                || started.elapsed() > PATIENCE
        };
        poll(interrupt, || Ok(is_over().then_some(())))?;
        self.record_commands(interrupt)
    }

    /// Records the traces that have ended.
    pub(super) fn record_commands(&self, interrupt: Interrupt<'_>) -> Result<()> {
        if self.traces().any(|it| self.has_ended(&it)) {
            self.record_traces(&CommitLock::acquire(self, interrupt)?)?;
        }
        Ok(())
    }

    pub(super) fn record_traces(&self, _: &CommitLock) -> Result<()> {
        let mut ended: Vec<_> = self.traces().filter(|it| self.has_ended(it)).collect();
        ended.sort_by_cached_key(|it| trace::last_written(it));
        for folder in ended {
            if let Some(trace) = Trace::read(&folder) {
                self.record_trace(trace, &folder)?;
            }
            remove_folder(&folder).map_err(|error| self.state_failed(&error))?;
        }
        Ok(())
    }

    fn traces(&self) -> impl Iterator<Item = PathBuf> {
        children(&self.own_dir().join(trace::FOLDER))
    }

    fn has_ended(&self, trace: &Path) -> bool {
        trace::has_ended(trace, self.is_shared())
    }

    /// The latest step at a path, unless that is older than `time`. The store keeps whole milliseconds.
    fn recorded_since(&self, path: &Path, time: SystemTime) -> Result<Option<Step>> {
        let latest = self.store()?.changes(&Query {
            path: Some(path),
            limit: Some(1),
            ..Query::default()
        })?;
        let recent = latest.into_iter().filter(|it| it.at + Duration::from_millis(1) > time);
        Ok(recent.flat_map(|it| it.steps).find(|it| it.path == path))
    }

    fn record_trace(
        &self,
        Trace { owner, paths, contents, compares_since }: Trace,
        folder: &Path,
    ) -> Result<()> {
        let (store, mut cursor) = (self.store()?, Cursor::new(self.grants()));
        let tag = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // An earlier attempt may have died before it could remove the folder.
        if store.changes_of_command(&owner.command)?.iter().any(|it| it.tag == tag) {
            return Ok(());
        }
        let (mut steps, mut extents) = (Vec::new(), Vec::new());
        for (path, traced) in paths.into_iter().filter(|(path, _)| self.can_store(path)) {
            let mut after = traced.after.unwrap_or_else(|| match cursor.look(&path) {
                Ok(present) => present.map(|it| it.state),
                Err(_) => Some(contested()),
            });
            // A comparison also finds what tools and other commands have done in the meantime.
            if let Some(left) =
                compares_since.map(|it| self.recorded_since(&path, it)).transpose()?.flatten()
            {
                if is_unchanged(left.after.as_ref(), after.as_ref()) {
                    continue;
                } else if !is_unchanged(left.after.as_ref(), traced.before.as_ref()) {
                    after = Some(contested());
                }
            }
            if !is_unchanged(traced.before.as_ref(), after.as_ref()) {
                steps.push(Step { path, address: None, before: traced.before, after });
                extents.push(traced.content);
            }
        }
        if steps.is_empty() {
            return Ok(());
        }
        let mut change = Change {
            id: 0,
            session: owner.session,
            tool: owner.tool,
            origin: Origin::Command(owner.command),
            at: trace::last_written(folder),
            tag,
            reverts: None,
            reverted: false,
            steps,
            new_folders: Vec::new(),
        };
        change.id = store.begin(&change, &[])?;
        let mut batches = ContentBatches::new(store);
        for (Step { path, before, after, .. }, extent) in change.steps.iter().zip(extents) {
            let Some(before) = before.as_ref().filter(|it| !it.is_folder()) else { continue };
            batches.add(
                &before.version,
                contents.get(extent).map_err(|error| self.state_failed(&error))?,
            )?;
            // This is for diffs. A new file costs only its name.
            if let (Some(after), Ok(Some(present))) = (after, cursor.look(path))
                && present.state.version == after.version
                && !after.is_folder()
            {
                batches.add(&after.version, present.bytes)?;
            }
        }
        batches.flush(false)?;
        Ok(store.finish(&change, &[]).map(drop)?)
    }
}
