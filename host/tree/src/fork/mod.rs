//! A fork's files: a private [`Layer`] of changes over each root.
//!
//! A layer is kept as the upper folder of Linux's overlay file system, so that commands can have it mounted. The
//! file tools need no mount. They read a layer and its root side by side ([`layered`]), and write in the layer
//! ([`writing`]). Before a path first changes, what the root has there is kept for the merge ([`bases`]).

mod bases;
mod changed;
mod layer;
mod layered;
mod whiteout;
mod writing;

pub use self::bases::{Base, BaseFile, Settled};
pub use self::layer::{FindMount, Layer};
pub(crate) use self::layered::Layered;
