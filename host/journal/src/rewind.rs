//! Points in a session's history, what it has changed since one, and going back there.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use holdall_base::{Code, Interrupt, Result};
use holdall_store::{Change, ChangeId, FileState, Query, Step};

use crate::commit::{Author, Preview, Receipt, is_unchanged, same_content};
use crate::contested::contested;
use crate::session::{SUBAGENT, Session};

/// The point before a session's first change.
pub const START: &str = "start";
/// For `diff` in a fork, the point before all that the fork has not merged yet.
pub const FORK_POINT: &str = "fork";
const MAX_NAME_BYTES: usize = 200;
const MAX_NAMED_CHECKPOINTS: usize = 10;

/// The net effect of several changes on one path.
pub struct NetStep {
    /// From before the first of them to after the last.
    pub step: Step,
    /// Someone else changed the path between two of them, or during a command.
    pub is_contested: bool,
}

impl Session {
    /// Names the present point. An earlier checkpoint of that name is replaced.
    pub fn checkpoint(&self, name: &str, interrupt: Interrupt<'_>) -> Result<()> {
        let is_taken =
            [START, FORK_POINT].contains(&name) || name.bytes().all(|it| it.is_ascii_digit());
        if is_taken || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
            return Err(Code::InvalidArgument.because(format!(
                "a checkpoint's name must have 1 to {MAX_NAME_BYTES} bytes and no control character, and must not be a number, `{START}` or `{FORK_POINT}`."
            )));
        }
        self.journal.catch_up_with_commands(&|_| true, interrupt)?;
        Ok(self.journal.store()?.set_checkpoint(&self.name, name)?)
    }

    /// Each checkpoint's name, with the id of the last change before it. The latest comes first.
    pub fn checkpoints(&self) -> Result<Vec<(String, ChangeId)>> {
        Ok(self.journal.store()?.checkpoints(&self.name)?)
    }

    /// The changes of this session and its sub-agents since a point, oldest first. `point` is a
    /// checkpoint's name, a change's id, or [`START`].
    pub fn changes_since(&self, point: &str) -> Result<Vec<Change>> {
        let (after, prefix) = (self.last_change_before(point)?, format!("{}{SUBAGENT}", self.name));
        let query = Query {
            after: Some(after),
            session: Some(&self.name),
            session_prefix: Some(&prefix),
            ..Query::default()
        };
        let mut changes = self.journal.changes(&query)?;
        let lost = self.journal.store()?.lost_through(&self.name, &prefix)?;
        if lost > after {
            return Err(Code::NotFound.because(format!(
                "history no longer goes back to {point}. The earliest point that it has is {lost}."
            )));
        }
        changes.reverse();
        Ok(changes)
    }

    /// Takes back all of [`Session::changes_since`] in one change. None if their net effect is none.
    pub fn rewind(&self, point: &str, author: Author<'_>) -> Result<Option<Receipt>> {
        let lock =
            self.journal.lock_and_recover(author.grants, author.remount, author.interrupt)?;
        self.restore(&lock, way_back(self.changes_since(point)?), None, author)
    }

    /// Fails as [`Session::rewind`] would before it touches a file, and changes nothing.
    pub fn rehearse_rewind(&self, point: &str, author: Author<'_>) -> Result<Vec<Preview>> {
        self.rehearse_restore(way_back(self.changes_since(point)?), author)
    }

    fn last_change_before(&self, point: &str) -> Result<ChangeId> {
        if point == START {
            return Ok(0);
        } else if let Ok(id) = point.parse::<ChangeId>() {
            let from_it_on =
                Query { after: Some(id.saturating_sub(1)), limit: Some(1), ..Query::default() };
            return match id == 0 || !self.journal.changes(&from_it_on)?.is_empty() {
                true => Ok(id),
                false => Err(Code::NotFound.because(format!(
                    "there is no change {id}. Give an id that a result has shown."
                ))),
            };
        }
        let all = self.checkpoints()?;
        all.iter().find(|(name, _)| name == point).map(|(_, id)| *id).ok_or_else(|| {
            let names = all.iter().take(MAX_NAMED_CHECKPOINTS).map(|(name, _)| &**name);
            Code::NotFound.because(format!(
                "this session has no checkpoint {point:?}. Give a change's id, or one of: {}.",
                names.chain([START]).collect::<Vec<_>>().join(", ")
            ))
        })
    }
}

/// What `changes`, which are oldest first, come to for each path.
pub fn net_steps(changes: Vec<Change>) -> Vec<NetStep> {
    let mut net = BTreeMap::<PathBuf, NetStep>::new();
    for change in changes {
        let new_folder =
            |path| Step { path, address: None, before: None, after: Some(FileState::folder(None)) };
        for step in change.new_folders.into_iter().map(new_folder).chain(change.steps) {
            let is_contested = step.after == Some(contested());
            match net.entry(step.path.clone()) {
                Entry::Vacant(vacant) => drop(vacant.insert(NetStep { step, is_contested })),
                Entry::Occupied(earlier) => earlier.into_mut().extend(step, is_contested),
            }
        }
    }
    net.into_values().filter(|it| !it.is_nothing()).collect()
}

impl NetStep {
    fn is_nothing(&self) -> bool {
        !self.is_contested && is_unchanged(self.step.before.as_ref(), self.step.after.as_ref())
    }

    fn extend(&mut self, next: Step, is_contested: bool) {
        // A tool's undo removes the folders of its change without a step.
        let [left, found] =
            [&self.step.after, &next.before].map(|it| it.as_ref().filter(|it| !it.is_folder()));
        let is_interrupted = !same_content(left, found);
        if is_interrupted && self.is_nothing() {
            *self = Self { step: next, is_contested };
        } else {
            self.is_contested |= is_interrupted || is_contested;
            self.step.after = next.after;
        }
    }
}

fn way_back(changes: Vec<Change>) -> Vec<Step> {
    let invert = |NetStep { step, is_contested }| {
        let expected = if is_contested { Some(contested()) } else { step.after };
        Step { before: expected, after: step.before, ..step }
    };
    net_steps(changes).into_iter().map(invert).collect()
}
