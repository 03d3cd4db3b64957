//! The files that an agent may reach, under one policy.
//!
//! A session sees one namespace of *mounts*: its roots, and the folders behind its addresses. Behind
//! each is a folder on a disk, a [`Tree`] such as [`MemoryTree`], or a fork's [`Layer`] over one of those.
//! A [`Directory`] is an open folder of any kind, so nothing above this crate needs to know which it has.
//!
//! A [`Policy`] becomes [`Grants`], and all access starts from those. [`Grants::locate`] walks a path
//! one name at a time and checks each, and [`Grants::open_place`] gives a [`Handle`].
//!
//! This crate knows no WebAssembly, no JSON and no history.

mod aliases;
mod description;
mod directory;
pub mod fault;
mod file_times;
mod folder;
mod fork;
mod forking;
mod grants;
mod handle;
mod host_files;
mod memory;
mod mount;
mod mounting;
mod names;
mod opening;
mod policy;
mod programs;
mod remade;
mod resolve;
mod root;
mod rule_cache;
mod rules;
mod secret;
mod stat;
mod tree;
mod worktree;

pub use aliases::{AliasMap, Aliases};
pub use description::Description;
pub use directory::{
    Content, Directory, Entry, FilePart, NewFile, nameless_file, read_attributes, write_attributes,
};
pub use file_times::{expose_mapped_writes, file_clock};
pub use folder::Folder;
pub use fork::{Base, BaseFile, FindMount, Layer, Settled};
pub use grants::Grants;
pub use handle::{FileHandle, Handle};
pub use host_files::{
    children, create_private_folder, folder_size, lock_file, poll, remove_folder, replace_file,
    replace_with_link, save_file, wait_for_lock,
};
pub use memory::MemoryTree;
pub use mount::Mount;
pub use mounting::IfMissing;
pub use names::{SCRATCH_PREFIX, check_spelling, expand_home, spellings, without_dots};
pub use policy::{Access, Policy, Quotas, Root, Sources};
pub use programs::{Checker, Confinement, ProgramLimits, ProgramPolicy};
pub use remade::is_remade;
pub use resolve::{Follow, Place};
pub use rule_cache::{RuleCache, Zone};
pub use secret::secret;
pub use stat::Stat;
pub use tree::{Kind, Metadata, Rename, Tree};
pub use worktree::outer_git_dir;
