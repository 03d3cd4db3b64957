//! The host's own files, which lie outside every mount and are named by their paths on the disk.

mod folders;
mod lock;
mod remove;

pub use self::folders::{children, folder_size, replace_file, replace_with_link, save_file};
pub use self::lock::{lock_file, wait_for_lock};
pub use self::remove::remove_folder;
