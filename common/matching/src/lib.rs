//! Finding files and lines: in parallel, in path order, and no further than a page needs.
//!
//! A [`Search`] offers [`Search::glob`] and [`Search::grep`]. Both walk down from a [`Folder`], which
//! the host implements over its tree and the bundle over WASI. Both return one [`Window`] of the
//! whole answer with its [`Coverage`]. Finding is apart from printing: this crate formats nothing.
//!
//! An index keeps a large root in memory as the nodes of [`indexed`]. A search that is given them
//! lists no folder and opens only the files that could match, and its answer is the same.

mod files;
mod folder;
mod glob;
mod grep;
pub mod ignores;
pub mod indexed;
mod needs;
mod ordered;
mod page;
mod pattern;
mod search;
pub mod trigrams;
mod walk;
mod watch;
mod wit;

pub use folder::{Entry, Folder};
pub use glob::FoundFile;
pub use grep::{FileMatches, FoundLine, Query, Unit};
pub use page::{Coverage, Window};
pub use search::{Documents, Search, StoredFilters, Visit};
pub use walk::{MAX_PATH_BYTES, is_searched, prefix_of};
