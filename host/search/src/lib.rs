//! Finding files and lines: in parallel, in path order, and no further than a page needs.
//!
//! A [`Search`] offers [`Search::glob`] and [`Search::grep`]. Both walk down from a handle, so they
//! see only what policy allows, and both return one [`Window`] of the whole answer with its
//! [`Coverage`]. Finding is apart from printing: this crate formats nothing.
//!
//! An `Index` keeps a large root in memory as [`Node`]s. A search that is given them lists no folder
//! and opens only the files that could match, and its answer is the same.
#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "the bundle has no index"))]

#[cfg(not(target_family = "wasm"))]
mod files;
mod glob;
mod grep;
mod ignores;
#[cfg(not(target_family = "wasm"))]
mod index;
mod known;
mod needs;
mod ordered;
mod page;
mod pattern;
mod sieve;
mod tree;
mod walk;
mod watch;
mod wit;

use std::sync::Arc;
use std::time::Duration;

use crate::tree::{File, Grants, Interrupt, Result};

pub use glob::FoundFile;
pub use grep::{FileMatches, FoundLine, Query, Unit};
#[cfg(not(target_family = "wasm"))]
pub use index::{Index, Tally};
pub use known::Node;
pub use page::{Coverage, Window};

/// What one search runs under.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub grants: &'a Grants,
    /// After this, the search returns what it has.
    pub time_limit: Duration,
    /// Once this fails, so does the search.
    pub interrupt: Interrupt<'a>,
    /// Told now and then how many folders have been opened.
    pub progress: &'a (dyn Fn(u64) + Sync),
    pub documents: Documents<'a>,
    /// The innermost root of what is searched, as its index has it under the same grants.
    pub known: Option<&'a Arc<Node>>,
}

impl<'a> Search<'a> {
    /// One that nobody follows or cancels, with no converters and no index.
    pub fn plain(grants: &'a Grants, time_limit: Duration) -> Self {
        Self {
            grants,
            time_limit,
            interrupt: &|| Ok(()),
            progress: &drop,
            documents: &|_, _, _| None,
            known: None,
        }
    }
}

/// Gives a document's Markdown, from its file, its name and the time that is left. None
/// where there are no converters.
pub type Documents<'a> = &'a (dyn Fn(&File, &str, Duration) -> Option<Result<String>> + Sync);
