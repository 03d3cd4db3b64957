//! WASI's preopened folders, as the bundle walks them.
//!
//! Its [`Folder`] is one that `holdall-matching` can search, so the bundle finds exactly what the
//! host finds. It enforces nothing: the WASI runtime does that.

mod error;
mod grants;
mod handle;
mod searched;

pub use error::failed;
pub use grants::{Follow, Grants, Place};
pub use handle::{Entry, File, FileHandle, Folder, Handle, Kind};
pub use searched::Searched;
