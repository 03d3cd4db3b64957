//! Searching the tree, and the index that makes it quick in a large root.
//!
//! The walk and the matching are those of `holdall-matching`. [`Finder`] is the capability. It
//! implements `holdall:host/finder`, and lists files for the capabilities that need that.

mod capability;
mod finder;
mod index;
mod parts;
mod searched;
mod wit;

pub use capability::{Finder, FinderOptions, GrepIndexState, Seeker};
pub use holdall_matching::{Coverage, FileMatches, Query, Unit, Window};
pub use index::{Index, Tally};
pub use parts::{Part, parts_of};
pub use searched::{Node, Search, Searched};
