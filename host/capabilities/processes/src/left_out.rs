//! What a command changes that is kept out of history, and why.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use holdall_tree::{Grants, is_remade};

const MAX_NAMED: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    TooLarge,
    HistoryFull,
    NotSaved,
    MovedUnsaved,
    OtherLinks,
    OutsideTheRoots,
    Remade,
    Git,
}

impl Reason {
    pub(crate) fn of(error: &io::Error) -> Self {
        if error.kind() == io::ErrorKind::FileTooLarge { Self::TooLarge } else { Self::NotSaved }
    }

    fn text(self) -> &'static str {
        match self {
            Self::TooLarge => "over `max_file_bytes`",
            Self::HistoryFull => "the command has replaced more than `history_max_bytes`",
            Self::NotSaved => "it could not be saved",
            Self::MovedUnsaved => "it was moved from a place that is left out",
            Self::OtherLinks => "only under its other hard links",
            Self::OutsideTheRoots => "outside the roots",
            Self::Remade => "a build or package folder",
            Self::Git => "git's own records",
        }
    }
}

/// Each path stands for all that is below it.
#[derive(Default)]
pub(crate) struct LeftOut(HashMap<PathBuf, Reason>);

impl LeftOut {
    pub(crate) fn add(&mut self, path: &Path, reason: Reason) {
        if !self.0.contains_key(path) {
            self.0.insert(path.into(), reason);
        }
    }

    /// Whether a path is left out. Its folder is added if that is one which can be made again.
    pub(crate) fn covers(&mut self, path: &Path, is_folder: bool, root: &Path) -> bool {
        let below_the_root = || path.ancestors().take_while(|it| *it != root);
        // A change by another program than git is recorded, and so is that of one name among several.
        if below_the_root().any(|it| {
            self.0.get(it).is_some_and(|it| !matches!(it, Reason::Git | Reason::OtherLinks))
        }) {
            return true;
        }
        let remade = below_the_root()
            .skip(usize::from(!is_folder))
            .filter(|it| is_remade(it, Path::exists))
            .last();
        remade.inspect(|it| self.add(it, Reason::Remade)).is_some()
    }

    /// The gravest first.
    pub(crate) fn describe(&self, grants: &Grants) -> Vec<String> {
        let mut all: Vec<_> = self.0.iter().map(|(path, reason)| (*reason, path)).collect();
        all.sort();
        let mut lines = Vec::new();
        for group in all.chunk_by(|a, b| a.0 == b.0) {
            let named: Vec<_> =
                group.iter().take(MAX_NAMED).map(|(_, path)| grants.shown(path)).collect();
            let more = group
                .len()
                .checked_sub(MAX_NAMED)
                .filter(|it| *it > 0)
                .map(|it| format!(" and {it} more"));
            lines.push(format!(
                "{}{} ({})",
                named.join(", "),
                more.unwrap_or_default(),
                group[0].0.text()
            ));
        }
        lines
    }
}
