//! What a commit is given, and what it gives back.

use std::path::PathBuf;

use holdall_base::Interrupt;
use holdall_store::{Change, ChangeId, Dropped, Version};
use holdall_tree::{Follow, Grants};

use crate::journal::Journal;

/// Gives the grants with the mounts that a stored change was made in, as far as they are still on offer.
pub type Remount<'a> = &'a dyn Fn(&Grants, &Change) -> Grants;

/// What is to become of one path.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    pub path: String,
    /// The content that must be there now; `None` if nothing may be.
    pub expected: Option<Version>,
    /// The new content; `None` deletes. Writing follows a link; deleting removes the link itself.
    pub content: Option<Vec<u8>>,
    /// For a new file: take the mode, owner and extended attributes of this one.
    pub like: Option<String>,
    /// Sets or clears the execute bits.
    pub executable: Option<bool>,
    /// It alters only text that it has matched in the expected content, and keeps the rest.
    pub is_amendment: bool,
}

impl Edit {
    /// Whether a link at the end of its path is followed.
    pub fn follow(&self) -> Follow {
        if self.content.is_some() { Follow::Yes } else { Follow::No }
    }
}

/// The call that is committing.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub tool: &'a str,
    /// The workspace's, with any mounts.
    pub grants: &'a Grants,
    pub interrupt: Interrupt<'a>,
    /// For an interrupted change that must be settled first.
    pub remount: Remount<'a>,
    /// The real paths of the only folders that it may change, if it is so limited.
    pub within: Option<&'a [PathBuf]>,
}

#[derive(Debug)]
pub struct Receipt {
    pub id: ChangeId,
    /// Changed files that had other hard links. Those keep the old content.
    pub split_links: Vec<String>,
    /// What left history to make room for it.
    pub dropped: Dropped,
    /// False if the workspace keeps no history.
    pub can_be_undone: bool,
}

impl Receipt {
    /// What the change means for `undo`, unless that is nothing special.
    pub fn warnings(&self) -> Vec<String> {
        let Self { id, dropped, can_be_undone, .. } = self;
        let mut warnings = Vec::from_iter(dropped.changes.map(|(count, last)| {
            let which = match count {
                1 => format!("change {last}"),
                _ => format!("the {count} changes up to change {last}"),
            };
            format!("History is full (`history_max_bytes`), so {which} can no longer be undone.")
        }));
        if !can_be_undone {
            warnings.push(format!("Change {id} cannot be undone, since `history_max_days` is 0."));
        } else if dropped.is_still_full {
            warnings.push(format!("Change {id} is larger than all of history (`history_max_bytes`). It can be undone only until the next change."));
        }
        warnings
    }

    pub(super) fn new(journal: &Journal, id: ChangeId, dropped: Dropped) -> Self {
        Self { id, split_links: Vec::new(), dropped, can_be_undone: journal.keeps_history() }
    }
}

/// How a change went that was no tool's, such as a merge or an upload.
#[derive(Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Changed {
    /// Its id. None if there was nothing to change.
    pub change: Option<u64>,
    /// The files that it changed.
    pub paths: Vec<String>,
    /// What it left out or left to resolve, and what it means for `undo`.
    pub notices: Vec<String>,
}

/// What a commit would do to one path. A file over `max_file_bytes` has a line with its size in place of its bytes. None means that nothing is there.
#[derive(Debug)]
#[non_exhaustive]
pub struct Preview {
    /// As results show it.
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// Whether the file becomes executable or stops being so. None if neither.
    pub executable: Option<bool>,
}
