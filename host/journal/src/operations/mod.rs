//! What a program asks of files: to write, copy, move or remove any number of them, of any size.
//!
//! An [`Operation`] is worked out as a [`draft`], which is the state that each path is to get. That is checked as a tool's
//! change would be, and then carried out as a restore.

mod draft;
mod request;

use std::path::{Path, PathBuf};

use holdall_base::{Code, Result};
use holdall_store::{FileState, Step};
use holdall_tree::{Content, Follow, RuleCache, Zone};

use self::draft::{Draft, Source, Wanted};
pub use self::request::{Condition, Member, Operation};
use crate::body::Body;
use crate::commit::{Author, Changed, Cursor, Preview};
use crate::session::Session;

/// More than git reads of a `HEAD`.
const MAX_HEAD_BYTES: u64 = 64 << 10;

type Approver<'a> = &'a dyn Fn(&[Preview]) -> Result<()>;

impl Session {
    /// Carries it out as one change, or not at all. No lock is held while `approver` decides.
    pub fn operate(
        &self,
        operation: Operation,
        approver: Option<Approver<'_>>,
        author: Author<'_>,
    ) -> Result<Changed> {
        let (journal, grants) = (&*self.journal, author.grants);
        let tops = operation.changed_places(grants)?;
        journal.catch_up_with_commands(
            &|path| tops.iter().any(|it| path.starts_with(it)),
            author.interrupt,
        )?;
        let take_lock = || journal.lock_and_recover(grants, author.remount, author.interrupt);
        let early_lock = approver.is_none().then(take_lock).transpose()?;
        let draft = Draft::of(operation, grants, author.interrupt)?;
        let mut source = |path: &Path, state: &FileState| content_of(&draft, path, state, author);
        self.check_as_a_tools(&draft, &mut source, author)?;
        let steps: Vec<Step> = draft.wanted.values().map(|it| it.step.clone()).collect();
        if let Some(approve) = approver {
            let files = self.rehearse_restore_from(steps.clone(), &mut source, author)?;
            (!files.is_empty()).then(|| approve(&files)).transpose()?;
        }
        let lock = early_lock.map_or_else(take_lock, Ok)?;
        self.charge_draft(&draft, author)?;
        let mut notices = draft.remove_special_files()?;
        let Some(receipt) = self.restore_from(&lock, steps, &mut source, author)? else {
            return Ok(Changed { notices, ..Changed::default() });
        };
        notices.extend(receipt.warnings());
        if draft.large_replaced_bytes() > journal.retention().max_bytes {
            notices.push(format!("What change {} replaced is larger than all of history (`history_max_bytes`). It can be undone only until the next change.", receipt.id));
        }
        let files = draft.wanted.iter().filter(|(_, it)| !it.step.is_of_a_folder());
        Ok(Changed {
            change: Some(receipt.id),
            paths: files.map(|(path, _)| grants.shown(path)).collect(),
            notices,
        })
    }

    /// A restore may take back what a command did to `.git`. A program gets no more than a tool.
    fn check_as_a_tools(
        &self,
        draft: &Draft<'_>,
        source: &mut dyn FnMut(&Path, &FileState) -> Result<Body>,
        author: Author<'_>,
    ) -> Result<()> {
        let (grants, mut rules) = (author.grants, RuleCache::new(author.grants.clone()));
        let mut heads = Vec::<(&PathBuf, Vec<u8>)>::new();
        for (path, Wanted { step, .. }) in &draft.wanted {
            holdall_tree::check_spelling(path)?;
            if rules.zone(path, step.is_of_a_folder()) == Zone::Git {
                grants.locate_to_change(path, Follow::No)?;
            }
            let Some(after) = step.after.as_ref().filter(|it| !it.is_folder()) else { continue };
            let is_head = path.file_name().is_some_and(|it| it.eq_ignore_ascii_case("HEAD"));
            if after.is_link() && (is_head || rules.leads_to_protected(path)) {
                return Err(Code::Denied.because(format!(
                    "a link at {} would give other files the names of protected ones. Leave it out.",
                    grants.shown(path)
                )));
            } else if is_head {
                let body = source(path, after)?;
                let head = if body.size() > MAX_HEAD_BYTES {
                    b"ref:".into()
                } else {
                    body.whole().unwrap_or_default().into()
                };
                heads.push((path, head));
            }
        }
        let heads: Vec<_> = heads.iter().map(|(path, head)| (&***path, Some(&head[..]))).collect();
        self.journal.aliases.check(grants, &heads, author.interrupt)
    }

    fn charge_draft(&self, draft: &Draft<'_>, author: Author<'_>) -> Result<()> {
        if let bytes @ 1.. = draft.large_replaced_bytes() {
            self.journal.reserve_storage(bytes)?;
        }
        let sizes: Vec<_> = draft
            .wanted
            .iter()
            .map(|(path, it)| (&**path, it.size_before, it.size_after))
            .collect();
        self.charge_sizes(author.grants, &sizes)
    }
}

fn content_of(
    draft: &Draft<'_>,
    path: &Path,
    state: &FileState,
    author: Author<'_>,
) -> Result<Body> {
    let changed = || {
        Code::Conflict.because(format!(
            "the source of {} changed during this call, so nothing was changed. Try again.",
            author.grants.shown(path)
        ))
    };
    match draft.wanted.get(path).and_then(|it| it.source.as_ref()).ok_or_else(changed)? {
        Source::Sent(body) => Ok(body.clone()),
        Source::At(original) => {
            let present = Cursor::of_any_size(author.grants).look(original)?;
            Ok(present
                .filter(|it| it.state.version == state.version)
                .ok_or_else(changed)?
                .into_body())
        }
    }
}
