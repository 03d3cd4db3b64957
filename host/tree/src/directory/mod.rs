//! An open folder, and the two things that can be behind one.

mod attributes;
mod content;
mod in_tree;
mod interface;
mod on_disk;

pub use self::attributes::{read as read_attributes, write as write_attributes};
pub use self::content::{Content, FilePart};
pub(crate) use self::in_tree::InTree;
pub use self::in_tree::nameless_file;
pub use self::interface::{Directory, Entry, NewFile};
pub(crate) use self::on_disk::OnDisk;
