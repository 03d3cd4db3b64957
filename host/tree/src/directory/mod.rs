//! An open folder, and the two things that can be behind one.

mod attributes;
mod in_tree;
mod interface;
mod on_disk;

pub use self::attributes::{read as read_attributes, write as write_attributes};
pub(crate) use self::in_tree::{InTree, nameless_file};
pub use self::interface::{Directory, Entry, NewFile};
pub(crate) use self::on_disk::OnDisk;
