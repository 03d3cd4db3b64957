//! What one search runs under.

use std::sync::Arc;
use std::time::Duration;

use holdall_base::{Interrupt, Result, Stamp};

use crate::folder::Folder;
use crate::indexed::Node;
use crate::watch::Watch;

/// One grep, glob or listing of files, in folders of the type `F`.
pub struct Search<'a, F: Folder> {
    /// After this, the search returns what it has.
    pub time_limit: Duration,
    /// Once this fails, so does the search.
    pub interrupt: Interrupt<'a>,
    /// Told now and then how many folders have been opened.
    pub progress: &'a (dyn Fn(u64) + Sync),
    pub documents: Documents<'a, F::File>,
    /// Gives the extensions of the formats that plugins add, with spaces between them.
    pub added_formats: &'a (dyn Fn() -> String + Sync),
    /// The innermost root of what is searched, as its index has it under the same policy.
    pub known: Option<&'a Arc<Node<F::Entry>>>,
    /// For a grep whose root is not `known`.
    pub stored: Option<StoredFilters<'a>>,
}

/// The filters of a root's files, as they are on a disk.
#[derive(Clone, Copy)]
pub struct StoredFilters<'a> {
    /// They are read once a grep has come to this many files.
    pub after_files: u64,
    /// Visits each. False if they then prove to be damaged.
    pub each: &'a (dyn Fn(Visit<'_>) -> bool + Sync),
}

/// Is given a file's stamp and the bytes of its filter, of which a binary file has none.
pub type Visit<'a> = &'a mut dyn FnMut(Stamp, &[u8]);

/// Gives a document's Markdown, from its file, its name and the time that is left. None
/// where there are no converters.
pub type Documents<'a, File> = &'a (dyn Fn(&File, &str, Duration) -> Option<Result<String>> + Sync);

impl<'a, F: Folder> Search<'a, F> {
    /// One that nobody follows or cancels, with no converters and no index.
    pub fn plain(time_limit: Duration) -> Self {
        Self {
            time_limit,
            interrupt: &|| Ok(()),
            progress: &drop,
            documents: &|_, _, _| None,
            added_formats: &String::new,
            known: None,
            stored: None,
        }
    }

    pub(crate) fn start_watch(&self) -> Watch<'a> {
        Watch::new(self.time_limit, self.interrupt, self.progress, F::clock)
    }
}
