//! What an agent may touch, and the one way to change it.
//!
//! A [`Policy`] becomes [`Grants`], which hold a directory handle for each root. All file access
//! starts from those: [`Grants::locate`] walks a path one name at a time, and
//! [`Grants::open_place`] gives a [`Handle`].
//!
//! A [`Workspace`] adds stored state to the grants, and a [`Session`] is one conversation in it.
//! A session commits changes, reverts them, and remembers what it has read.
//!
//! This crate knows no WebAssembly and no JSON.

mod aliases;
mod commit;
mod disk;
mod folder;
mod grants;
mod handle;
mod kept;
mod lock;
mod mount;
mod policy;
mod programs;
mod quotas;
mod recorder;
mod records;
mod remove;
mod resolve;
mod root;
mod rules;
mod secret;
mod session;
mod stamp;
mod survey;
mod workspace;

pub use commit::{Author, Edit, News, Preview, Receipt, Refusal, Unseen, version_of};
pub use disk::{
    children, create_private_folder, folder_size, replace_file, replace_with_link, save_file,
};
pub use folder::{Entry, Folder, Kind};
pub use grants::{Grants, spellings};
pub use handle::{FileHandle, Handle};
use holdall_base::{Code, Error, Interrupt, Result, Stamp, locked};
pub use holdall_store::{
    Backend, Blob, Blobs, Change, ChangeId, Dropped, Key, MigrationOutcome, Query, Reading,
    Retention, SessionSummary, Sighting, Version,
};
pub use kept::{Hold, Kept};
pub use lock::lock_file;
pub use mount::{IfMissing, Mount};
pub use policy::{Access, Policy, Root, Sources, expand_home};
pub use programs::{Checker, Confinement, ProgramLimits, ProgramPolicy};
pub use quotas::Quotas;
pub use records::{ReadDocument, Records};
pub use remove::remove_folder;
pub use resolve::{Follow, Place};
pub use secret::secret;
pub use session::Session;
pub use stamp::expose_mapped_writes;
pub use survey::{Mark, Survey};
pub use workspace::Workspace;
