//! Searching the tree, and the index that makes it quick in a large root.

mod index;
mod searched;

pub use holdall_matching::{
    Coverage, FileMatches, FoundFile, Query, Unit, Window, convert_finder_types,
};
pub use index::{Index, Tally};
pub use searched::{Node, Search, Searched};
