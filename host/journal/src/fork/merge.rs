//! Carrying a fork's changes into its workspace, and the workspace's into the fork.

use crate::body::Body;
use crate::commit::Changed;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Result};
use holdall_store::{FileState, Step, version_of};
use holdall_tree::{Base, Settled};

use super::sides::{Comparer, LeftOut, Side, Sides};
use super::three_way::{self, FIRST_MARKER, lines_of};
use crate::commit::{Author, Preview, Receipt};
use crate::journal::Journal;
use crate::session::Session;

/// Of the conflicts that an error shows: each, and all.
const MAX_HUNK_BYTES: usize = 4000;
const MAX_SHOWN_BYTES: usize = 40_000;
const MAX_NAMED: usize = 12;

/// A merge that has no conflict, and has not been made yet.
pub struct Merge<'a> {
    fork: &'a Journal,
    steps: Vec<Step>,
    /// What the fork had, at each path that the workspace will then have its side of.
    taken: BTreeMap<PathBuf, Option<(String, Option<u32>)>>,
    left_out: LeftOut,
}

/// What a path is to have, once both sides are taken into account.
struct Joined {
    side: Side,
    /// Each as it is shown.
    conflicts: Vec<String>,
}

impl Session {
    /// Fails with `conflict` unless all of the fork's changes fit the workspace as it is now.
    pub fn plan_merge<'a>(&self, fork: &'a Journal, author: Author<'_>) -> Result<Merge<'a>> {
        let (mut steps, mut taken, mut folders, mut conflicts) =
            (Vec::new(), BTreeMap::new(), Vec::new(), Vec::new());
        let left_out = Comparer::new(fork).each(author.interrupt, |sides| {
            let step = |after| Step {
                path: sides.path.clone(),
                address: None,
                before: sides.workspace.state.clone(),
                after,
            };
            if !sides.fork.is_like(&sides.base) {
                let Joined { side, conflicts: found } = sides.join();
                conflicts.extend(
                    found.into_iter().map(|it| format!("{}{it}", author.grants.shown(&sides.path))),
                );
                steps.extend((!side.is_like(&sides.workspace)).then(|| step(side.state)));
                taken.insert(sides.path.clone(), sides.fork.identity());
            } else if sides.workspace.is_folder() && sides.fork.state.is_none() {
                // It stays if the workspace has put anything else in it.
                steps.push(step(None));
            } else if sides.fork.is_folder() && sides.workspace.state.is_none() {
                let within = sides
                    .layer
                    .upper()
                    .join(sides.path.strip_prefix(sides.layer.root()).unwrap_or(Path::new("")));
                folders.push((
                    step(sides.fork.state.clone()),
                    holdall_tree::children(&within).next().is_none(),
                ));
            }
            Ok(())
        })?;
        if !conflicts.is_empty() {
            return Err(refusal(fork, &conflicts));
        }
        // Any other folder that only the fork has is one that the workspace has removed.
        let is_wanted = |(folder, is_empty): &(Step, bool)| {
            let next =
                taken.range(folder.path.clone()..).take_while(|it| it.0.starts_with(&folder.path));
            *is_empty || next.into_iter().any(|it| it.1.is_some())
        };
        steps.extend(folders.into_iter().filter(is_wanted).map(|it| it.0));
        Ok(Merge { fork, steps, taken, left_out })
    }

    /// Fails as [`Session::merge`] would before it touches a file, and changes nothing.
    pub fn rehearse_merge(&self, merge: &Merge<'_>, author: Author<'_>) -> Result<Vec<Preview>> {
        let mut comparer = Comparer::new(merge.fork);
        self.rehearse_restore_from(
            merge.steps.clone(),
            &mut |path, state| joined_content(&mut comparer, path, state).map(Body::Bytes),
            author,
        )
    }

    /// Makes one change in this session, which is the workspace's.
    pub fn merge(
        &self,
        Merge { fork, steps, taken, left_out }: Merge<'_>,
        author: Author<'_>,
    ) -> Result<Changed> {
        let lock =
            self.journal.lock_and_recover(author.grants, author.remount, author.interrupt)?;
        let replaced: BTreeMap<_, _> = steps
            .iter()
            .map(|it| {
                (it.path.clone(), Side { state: it.before.clone(), content: Vec::new() }.identity())
            })
            .collect();
        let (paths, mut comparer) = (named_files(&steps, author), Comparer::new(fork));
        let receipt = self.restore_from(
            &lock,
            steps,
            &mut |path, state| joined_content(&mut comparer, path, state).map(Body::Bytes),
            author,
        )?;
        // A base that stays behind can only make a later merge see a needless conflict.
        for (path, identity) in taken {
            if let Some(sides) = comparer.at(&path).ok().filter(|it| it.fork.identity() == identity)
            {
                let earlier = replaced
                    .get(&path)
                    .map(|it| (Settled::Changed(it.clone()), sides.base.as_base()));
                let _ = sides.layer.set_base(
                    &path,
                    &Base { file: sides.fork.as_base(), is_unknown: false, earlier },
                );
            }
        }
        let notices = left_out
            .iter()
            .map(|(reason, paths)| format!("Left in the fork: {} ({reason}).", listed(paths)));
        Ok(merged(receipt, paths, notices.collect()))
    }

    /// Takes the workspace's side into this session's fork, at each file that both have changed.
    pub fn update_fork(&self, author: Author<'_>) -> Result<Changed> {
        let (fork, mut steps, mut bases, mut notices) =
            (&*self.journal, Vec::new(), Vec::new(), Vec::new());
        let lock = fork.lock_and_recover(author.grants, author.remount, author.interrupt)?;
        let mut comparer = Comparer::new(fork);
        comparer.each(author.interrupt, |sides| {
            if !sides.workspace.is_like(&sides.base)
                && !sides.fork.is_folder()
                && !sides.workspace.is_folder()
            {
                let (Joined { side, conflicts }, shown) =
                    (sides.join(), author.grants.shown(&sides.path));
                notices.extend(conflicts.iter().map(|it| {
                    format!("To resolve: {shown}{}", it.lines().next().unwrap_or_default())
                }));
                let step = Step {
                    path: sides.path.clone(),
                    address: None,
                    before: sides.fork.state.clone(),
                    after: side.state.clone(),
                };
                steps.extend((!side.is_like(&sides.fork)).then_some(step));
                bases.push((sides.path, sides.workspace.identity()));
            }
            Ok(())
        })?;
        let paths = named_files(&steps, author);
        // A commit keeps the base of a file that the layer does not have yet, so these are set after it.
        let receipt = self.restore_from(
            &lock,
            steps,
            &mut |path, state| joined_content(&mut comparer, path, state).map(Body::Bytes),
            author,
        )?;
        for (path, identity) in bases {
            let sides = comparer.at(&path)?;
            if sides.workspace.identity() == identity {
                let earlier =
                    receipt.as_ref().map(|it| (Settled::Updated(it.id), sides.base.as_base()));
                let base = Base { file: sides.workspace.as_base(), is_unknown: false, earlier };
                sides.layer.set_base(&path, &base).map_err(|error| fork.state_failed(&error))?;
            }
        }
        Ok(merged(receipt, paths, notices))
    }
}

impl Sides<'_> {
    /// Where the two cannot be joined, it has the one that exists, or else the fork's.
    fn join(&self) -> Joined {
        let Self { base, fork, workspace, .. } = self;
        let joined = |side: &Side, conflict: Option<&str>| Joined {
            side: side.clone(),
            conflicts: Vec::from_iter(conflict.map(|it| format!(": {it}"))),
        };
        let has_markers = |side: &Side| {
            lines_of(&side.content).iter().any(|it| it.trim_ascii_end() == FIRST_MARKER.as_bytes())
        };
        if self.is_updated && has_markers(fork) && !has_markers(base) {
            return joined(fork, Some("it still has the markers of a conflict."));
        } else if workspace.is_like(base) || workspace.is_like(fork) {
            return joined(fork, None);
        } else if fork.is_like(base) {
            return joined(workspace, None);
        }
        let (Some(ours), Some(theirs)) = (fork.file(), workspace.file()) else {
            return match fork.file() {
                Some(_) => {
                    joined(fork, Some("the fork has changed it, and the workspace has deleted it."))
                }
                None => joined(
                    workspace,
                    Some("the fork has deleted it, and the workspace has changed it."),
                ),
            };
        };
        let is_text = |side: &Side| {
            !side.file().is_some_and(FileState::is_link) && !side.content.contains(&0)
        };
        let has_old_content = |side: &Side| base.file().is_some() && side.content == base.content;
        let (content, hunks) = if ours.kind == theirs.kind
            && (has_old_content(workspace) || fork.content == workspace.content)
        {
            (fork.content.clone(), Vec::new())
        } else if ours.kind == theirs.kind && has_old_content(fork) {
            (workspace.content.clone(), Vec::new())
        } else if [base, fork, workspace].into_iter().all(is_text) {
            let text = three_way::merge(&base.content, &fork.content, &workspace.content);
            (text.content, text.conflicts)
        } else {
            return joined(fork, Some("both have changed it, and it is no text."));
        };
        let show = |(line, range): (usize, std::ops::Range<usize>)| {
            let hunk = String::from_utf8_lossy(
                &content[range.start..range.end.min(range.start + MAX_HUNK_BYTES)],
            );
            format!(
                ", line {line}\n{}{}",
                hunk.trim_end(),
                if range.len() > MAX_HUNK_BYTES { "…" } else { "" }
            )
        };
        let conflicts = hunks.into_iter().map(show).collect();
        let has_new_mode = base.file().is_none_or(|it| it.mode() != ours.mode());
        let state = FileState {
            version: version_of(&content),
            ..if has_new_mode { ours } else { theirs }.clone()
        };
        Joined { side: Side { state: Some(state), content }, conflicts }
    }
}

/// It is worked out again, so that a merge of any size holds one file at a time.
fn joined_content(comparer: &mut Comparer<'_>, path: &Path, state: &FileState) -> Result<Vec<u8>> {
    let side = comparer.at(path)?.join().side;
    side.state.is_some_and(|it| it.version == state.version).then_some(side.content).ok_or_else(
        || {
            Code::Conflict.because(format!(
                "{} changed during this call, so nothing was changed. Try again.",
                path.display()
            ))
        },
    )
}

fn named_files(steps: &[Step], author: Author<'_>) -> Vec<String> {
    steps.iter().filter(|it| !it.is_of_a_folder()).map(|it| author.grants.shown(&it.path)).collect()
}

fn merged(receipt: Option<Receipt>, paths: Vec<String>, mut notices: Vec<String>) -> Changed {
    notices.extend(receipt.iter().flat_map(Receipt::warnings));
    Changed { change: receipt.map(|it| it.id), paths, notices }
}

fn listed(paths: &[String]) -> String {
    let more =
        paths.len().checked_sub(MAX_NAMED).filter(|it| *it > 0).map(|it| format!(" and {it} more"));
    paths[..paths.len().min(MAX_NAMED)].join(", ") + &more.unwrap_or_default()
}

fn refusal(fork: &Journal, conflicts: &[String]) -> Error {
    let mut text = format!(
        "nothing was merged, since the workspace has changed the same places. Take its side in with `holdall fork update {}`, resolve these in the fork, and merge again.",
        fork.fork_name().unwrap_or_default()
    );
    for (index, conflict) in conflicts.iter().enumerate() {
        if text.len() > MAX_SHOWN_BYTES {
            let _ = write!(text, "\n… and {} more.", conflicts.len() - index);
            break;
        }
        let _ = write!(text, "\n{conflict}");
    }
    Code::Conflict.because(text)
}
