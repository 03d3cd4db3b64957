//! Noting what one command changes, in a trace for the journal.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_journal::{Outcome, TraceOwner, TraceWriter, is_unchanged};
use holdall_store::FileState;
use rustix::fs::{FileType, Stat, fstat};

use super::context::Context;
use super::git_rules::has_objects;
use super::namespace::kind_of;
use super::snapshot::{snapshot_at, stat_at};
use super::writers::Writers;
use crate::left_out::{LeftOut, Reason};
use crate::snapshot::Snapshot;

pub(crate) struct Tracer {
    context: Arc<Context>,
    owner: TraceOwner,
    /// It is made at the first change since the last was sealed.
    trace: Option<TraceWriter>,
    touched: BTreeMap<PathBuf, Touched>,
    pub(super) left_out: LeftOut,
    writers: Writers,
    saved_bytes: u64,
    has_changes: bool,
}

struct Touched {
    before: Option<FileState>,
    /// As the command's last call left it.
    left: Option<Stat>,
    is_contested: bool,
    /// It is here only because it was open when the last trace was sealed.
    is_carried_over: bool,
}

impl Tracer {
    pub(crate) fn new(context: Arc<Context>, owner: TraceOwner) -> Self {
        Self {
            context,
            owner,
            trace: None,
            touched: BTreeMap::new(),
            left_out: LeftOut::default(),
            writers: Writers::default(),
            saved_bytes: 0,
            has_changes: false,
        }
    }

    /// Whether any trace has had a change, and what is left out.
    pub(crate) fn outcome(&self) -> (bool, Vec<String>) {
        (self.has_changes, self.left_out.describe(&self.context.grants))
    }

    pub(crate) fn renew(&self) {
        self.trace.iter().for_each(TraceWriter::renew);
    }

    pub(super) fn watcher(&self) -> Option<Arc<OwnedFd>> {
        self.writers.watcher.clone()
    }

    pub(super) fn take_events(&mut self) {
        self.writers.take_events();
    }

    pub(super) fn is_left_out(&mut self, path: &Path, is_folder: bool) -> bool {
        self.context
            .grants
            .root_of(path)
            .is_none_or(|root| self.left_out.covers(path, is_folder, root))
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        self.touched.contains_key(path)
    }

    /// Call it before a change to a path that is not left out.
    pub(super) fn before(&mut self, path: &Path) {
        let now = self.stat_at(path);
        self.writers.take_events();
        if let Some(touched) = self.touched.get_mut(path) {
            let is_anothers = is_anothers_work(touched.left.as_ref(), now.as_ref(), &self.writers);
            if !std::mem::take(&mut touched.is_carried_over) || !is_anothers {
                touched.is_contested |= is_anothers;
                return;
            }
        }
        now.iter().for_each(|it| self.writers.start_afresh(it));
        let size =
            now.filter(|it| kind_of(it) == FileType::RegularFile).map_or(0, |it| it.st_size as u64);
        let max_bytes = self.context.grants.max_file_bytes();
        if size <= max_bytes
            && self.saved_bytes + size > self.context.setup.history_bytes
            && size > 0
        {
            return self.left_out.add(path, Reason::HistoryFull);
        }
        match self.snapshot_at(path, now).and_then(|it| self.save(path, it, now, false)) {
            Ok(()) => self.saved_bytes += size,
            Err(error) => self.left_out.add(path, Reason::of(&error)),
        }
    }

    pub(super) fn after(&mut self, path: &Path) {
        let left = self.has(path).then(|| self.stat_at(path));
        if let Some((touched, left)) = self.touched.get_mut(path).zip(left) {
            touched.left = left;
        }
    }

    /// What is stored under another spelling is not at this path.
    fn stat_at(&self, path: &Path) -> Option<Stat> {
        stat_at(path).filter(|_| self.context.grants.is_stored_as_spelt(path))
    }

    fn snapshot_at(&self, path: &Path, found: Option<Stat>) -> io::Result<Snapshot> {
        let max_bytes = self.context.grants.max_file_bytes();
        found.map_or_else(|| Ok(Snapshot::default()), |_| snapshot_at(path, max_bytes))
    }

    /// The command is getting this file for writing.
    pub(super) fn note_open(&mut self, path: &Path, file: &OwnedFd) {
        if let (true, Ok(stat)) = (self.has(path), fstat(file)) {
            self.writers.note_open(file, &stat);
            if stat.st_nlink > 1 {
                self.left_out.add(path, Reason::OtherLinks);
            }
        }
    }

    /// Ends the present trace, so that the host can record it. A file that is still open goes on in the next.
    pub(crate) fn seal(&mut self) {
        let Some(trace) = self.trace.take() else { return };
        self.writers.take_events();
        let (mut outcomes, mut repositories) = (Vec::new(), HashMap::new());
        for (path, touched) in std::mem::take(&mut self.touched) {
            let outcome = self.outcome_at(&path, &touched, &mut repositories);
            outcomes.push((path, outcome));
        }
        let has_any = outcomes.iter().any(|(_, it)| !matches!(it, Outcome::Dropped));
        // If this fails, the host takes the trace for that of a supervisor which has died.
        let _ = trace.seal(outcomes);
        self.has_changes |= has_any;
    }

    fn outcome_at(
        &mut self,
        path: &Path,
        touched: &Touched,
        repositories: &mut HashMap<PathBuf, bool>,
    ) -> Outcome {
        let now = self.stat_at(path);
        let is_folder = now.is_some_and(|it| kind_of(&it) == FileType::Directory);
        // Its folder may since have turned out to be a build's or a repository. Removing a repository would lose commits.
        if touched.before.is_none()
            && (now.is_none() && touched.left.is_none() || self.is_left_out(path, is_folder))
        {
            return Outcome::Dropped;
        }
        let mut folders =
            path.ancestors().skip(1).take_while(|it| self.context.grants.is_in_a_root(it));
        let is_repository =
            |it: &&Path| *repositories.entry(it.into()).or_insert_with(|| has_objects(it));
        if let Some(repository) =
            touched.before.is_none().then(|| folders.find(is_repository)).flatten()
        {
            self.left_out.add(repository, Reason::Git);
            return Outcome::Dropped;
        }
        if touched.is_contested
            || is_anothers_work(touched.left.as_ref(), now.as_ref(), &self.writers)
        {
            return if touched.is_carried_over { Outcome::Dropped } else { Outcome::Contested };
        }
        let snapshot = match self.snapshot_at(path, now) {
            Ok(snapshot) => snapshot,
            Err(error) => {
                self.left_out.add(path, Reason::of(&error));
                return Outcome::Dropped;
            }
        };
        let state = snapshot.state.clone();
        if now.and_then(|it| self.writers.of(&it)).is_some_and(|it| it.opens > 0)
            && let Err(error) = self.save(path, snapshot, now, true)
        {
            self.left_out.add(path, Reason::of(&error));
        }
        if is_unchanged(touched.before.as_ref(), state.as_ref()) {
            Outcome::Dropped
        } else {
            Outcome::Left(state)
        }
    }

    /// Nothing of the command is left, so no file is open, whatever the watches say.
    pub(crate) fn end(&mut self) {
        self.writers.close_all();
        self.seal();
    }

    fn save(
        &mut self,
        path: &Path,
        Snapshot { state, content }: Snapshot,
        left: Option<Stat>,
        is_carried_over: bool,
    ) -> io::Result<()> {
        let trace = match &mut self.trace {
            Some(trace) => trace,
            none => none.insert(TraceWriter::create(&self.context.setup.state, &self.owner)?),
        };
        trace.note_before(path, state.clone(), &content)?;
        self.touched.insert(
            path.into(),
            Touched { before: state, left, is_contested: false, is_carried_over },
        );
        Ok(())
    }
}

/// A call that was under way when its command was killed may have made one more change.
impl Drop for Tracer {
    fn drop(&mut self) {
        self.end();
    }
}

/// Whether someone else has changed what the command had `left` at a path.
fn is_anothers_work(left: Option<&Stat>, now: Option<&Stat>, writers: &Writers) -> bool {
    let Some((left, now)) = left.zip(now) else { return left.is_some() != now.is_some() };
    let stamp = |it: &Stat| (it.st_size, it.st_mtime, it.st_mtime_nsec);
    // Writing drops the set-id bits.
    (left.st_ino, left.st_mode & !0o6000) != (now.st_ino, now.st_mode & !0o6000)
        || kind_of(now) == FileType::RegularFile
            && writers.of(now).map_or_else(|| stamp(left) != stamp(now), |it| it.by_another)
}
