//! An open folder, and the things that can be behind one.

#[cfg(target_os = "macos")]
mod access_lists;
#[cfg(unix)]
mod attributes;
mod content;
#[cfg(unix)]
mod flags;
#[cfg(unix)]
mod in_tree;
#[cfg(target_family = "wasm")]
mod in_wasi;
mod interface;
#[cfg(unix)]
mod on_disk;
#[cfg(target_family = "wasm")]
mod wasi_names;

#[cfg(unix)]
pub use self::attributes::{read as read_attributes, write as write_attributes};
pub use self::content::{Content, FilePart};
#[cfg(unix)]
pub(crate) use self::in_tree::InTree;
#[cfg(target_family = "wasm")]
pub(crate) use self::in_wasi::InWasi as OnDisk;
#[cfg(target_family = "wasm")]
pub use self::in_wasi::{hide_everywhere, read_attributes};
pub use self::interface::{Directory, Entry, NewFile};
#[cfg(unix)]
pub(crate) use self::on_disk::OnDisk;
