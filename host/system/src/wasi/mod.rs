//! On WASI, every path starts in a folder that the runtime has opened for us.

mod errors;
mod file;
mod lease;
mod paths;
mod preopens;
mod stamps;

use std::io;

pub use wasip2::filesystem::types;

pub use self::errors::io_error;
pub use self::file::{File, FileExt, nameless_file};
pub use self::lease::Lease;
pub use self::paths::{
    absolute, canonicalize, create_private_file, create_private_folder, is_present, open_folder,
    open_to_write, path_from_bytes, read_link, remove_file, stamp_at,
};
pub use self::preopens::{GRANT_OPTION, WORKING_FOLDER, as_granted, granted_folders};
pub use self::stamps::{stamp_of, time_of};

pub type BorrowedFd<'a> = &'a types::Descriptor;

pub fn fill_at_random(bytes: &mut [u8]) -> io::Result<()> {
    bytes.copy_from_slice(&wasip2::random::random::get_random_bytes(bytes.len() as u64));
    Ok(())
}
