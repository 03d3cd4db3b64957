//! Finding what a command has changed, by comparing the roots with an earlier census.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_base::Stamp;
use holdall_journal::{Outcome, TraceOwner, TraceWriter, is_unchanged};
use holdall_tree::Grants;

use super::census::{self, Census, Counted};
use super::copies::Copies;
use crate::left_out::{LeftOut, Reason};
use crate::messages::Setup;
use crate::notices::Notices;
use crate::snapshot::Snapshot;

pub(super) struct Comparison<'a> {
    setup: &'a Setup,
    grants: &'a Grants,
    owner: TraceOwner,
    /// None once the last trace is sealed.
    baseline: Option<Baseline>,
    notices: Arc<Notices>,
    left_out: LeftOut,
    saved_bytes: u64,
    has_changes: bool,
}

/// The roots as they were when a trace began.
struct Baseline {
    census: Census,
    copies: Copies,
    /// It is open from the start, so that a tool has it sealed before it changes a file itself.
    trace: TraceWriter,
}

impl<'a> Comparison<'a> {
    pub(super) fn start(
        setup: &'a Setup,
        grants: &'a Grants,
        owner: TraceOwner,
        census: Census,
        notices: Arc<Notices>,
    ) -> io::Result<Self> {
        let mut comparison = Self {
            setup,
            grants,
            owner,
            baseline: None,
            notices,
            left_out: LeftOut::default(),
            saved_bytes: 0,
            has_changes: false,
        };
        comparison.baseline = Some(comparison.baseline_of(census)?);
        Ok(comparison)
    }

    pub(super) fn is_recording(&self) -> bool {
        self.baseline.is_some()
    }

    /// Whether any trace has had a change, and what is left out.
    pub(super) fn outcome(&self) -> (bool, Vec<String>) {
        (self.has_changes, self.left_out.describe(self.grants))
    }

    pub(super) fn renew(&self) {
        self.baseline.iter().for_each(|it| it.trace.renew());
    }

    /// Ends the present trace, so that the host can record it.
    pub(super) fn seal(&mut self, goes_on: bool) {
        let Some(mut baseline) = self.baseline.take() else { return };
        let now = Census::take(self.setup, self.grants);
        self.note_what_is_not_covered(&baseline.census, &now);
        let (earlier, later) = (&baseline.census.entries, &now.entries);
        let differs = |path: &&PathBuf| {
            earlier.get(*path) != later.get(*path)
                && !baseline.census.skips(path)
                && !now.skips(path)
        };
        let mut outcomes = Vec::new();
        for path in
            earlier.keys().chain(later.keys()).filter(differs).cloned().collect::<BTreeSet<_>>()
        {
            match self.trace(&path, &mut baseline, &now) {
                Ok(outcome) => outcomes.extend(outcome.map(|it| (path, it))),
                Err(reason) => self.left_out.add(&path, reason),
            }
        }
        self.has_changes |= !outcomes.is_empty();
        // The next is ready before a tool that waits for this one can change anything.
        match goes_on {
            true => {
                self.baseline = self
                    .baseline_of(now)
                    .inspect_err(|error| {
                        self.notices
                            .add(format!("What it changes from now on cannot be undone: {error}."))
                    })
                    .ok()
            }
            false => baseline.copies.close(&now),
        }
        // If this fails, the host takes the trace for that of a supervisor which has died.
        let _ = baseline.trace.seal(outcomes);
    }

    fn baseline_of(&self, census: Census) -> io::Result<Baseline> {
        let copies =
            Copies::open(self.setup.copies.as_deref().ok_or(io::ErrorKind::InvalidInput)?)?;
        copies.add(&census, self.grants, self.setup.history_bytes);
        Ok(Baseline {
            trace: TraceWriter::for_comparison(&self.setup.state, &self.owner, census.started)?,
            census,
            copies,
        })
    }

    /// None if only its stamp has changed.
    fn trace(
        &mut self,
        path: &Path,
        baseline: &mut Baseline,
        now: &Census,
    ) -> Result<Option<Outcome>, Reason> {
        let before =
            self.snapshot(baseline.census.entries.get(path), |stamp| baseline.copies.get(stamp))?;
        let after =
            self.snapshot(now.entries.get(path), |_| Ok(census::open(self.grants, path)?.0))?.state;
        let saved_bytes = self.saved_bytes + before.content.len() as u64;
        if is_unchanged(before.state.as_ref(), after.as_ref()) {
            return Ok(None);
        } else if saved_bytes > self.setup.history_bytes {
            return Err(Reason::HistoryFull);
        }
        baseline
            .trace
            .note_before(path, before.state, &before.content)
            .map_err(|it| Reason::of(&it))?;
        self.saved_bytes = saved_bytes;
        Ok(Some(Outcome::Left(after)))
    }

    fn snapshot(
        &self,
        counted: Option<&Counted>,
        open: impl FnOnce(&Stamp) -> io::Result<File>,
    ) -> Result<Snapshot, Reason> {
        let max_bytes = self.grants.max_file_bytes();
        match counted {
            None => Ok(Snapshot::default()),
            Some(Counted::Folder(mode)) => Ok(Snapshot::of_folder(*mode)),
            Some(Counted::Link(target)) => Ok(Snapshot::of_link(target.clone())),
            Some(Counted::File(stamp)) if stamp.size > max_bytes => Err(Reason::TooLarge),
            Some(Counted::File(stamp)) => open(stamp)
                .and_then(|it| Snapshot::of_file(&it, max_bytes))
                .map_err(|it| Reason::of(&it)),
        }
    }

    fn note_what_is_not_covered(&mut self, before: &Census, now: &Census) {
        for path in before
            .skipped
            .keys()
            .chain(now.skipped.keys())
            .filter(|it| before.skipped.get(*it) != now.skipped.get(*it))
        {
            let is_repository =
                before.repositories.contains(path) || now.repositories.contains(path);
            let is_unreadable = [before, now].iter().any(|it| it.skipped.get(path) == Some(&None));
            self.left_out.add(
                path,
                match (is_repository, is_unreadable) {
                    (true, _) => Reason::Git,
                    (_, true) => Reason::NotSaved,
                    _ => Reason::Remade,
                },
            );
        }
        // Seatbelt looks only at the name of a folder that is moved, and not at those within it.
        for path in now.protected.difference(&before.protected) {
            self.notices.add(format!(
                "{} has appeared, and is protected because it could make a program run code. Undo leaves it. Ask the user to look at it.",
                self.grants.shown(path)
            ));
        }
    }
}
