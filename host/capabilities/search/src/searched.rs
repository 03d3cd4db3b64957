//! The search's types, for the folders of the tree.

use holdall_matching::{self as matching, indexed};
pub(crate) use holdall_tree::Listed;
pub use holdall_tree::Searched;

/// A search of the tree.
pub type Search<'a> = matching::Search<'a, Searched<'a>>;
/// A folder as its root's index has it.
pub type Node = indexed::Node<Listed>;
pub(crate) type State = indexed::State<Listed>;
