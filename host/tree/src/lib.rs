//! The files that an agent may reach, under one policy.
//!
//! A session sees one namespace of *mounts*: its roots, and the folders behind its addresses. Behind
//! each is a folder on a disk, a [`Tree`] such as [`MemoryTree`], or a fork's [`Layer`] over one of those.
//! A [`Directory`] is an open folder of any kind, so nothing above this crate needs to know which it has.
//!
//! A [`Policy`] becomes [`Grants`], and all access starts from those. [`Grants::locate`] walks a path
//! one name at a time and checks each, and [`Grants::open_place`] gives a [`Handle`].
//!
//! This crate knows no components, no JSON and no history. It is built for the bundle too, where a
//! folder on a disk is reached through WASI, and there are no forks, addresses or commands.
#![cfg_attr(
    target_family = "wasm",
    allow(dead_code, reason = "only Unix's modules use some items")
)]

mod aliases;
#[cfg(unix)]
mod description;
mod directory;
pub mod fault;
mod file_times;
mod folder;
#[cfg(unix)]
mod fork;
#[cfg(unix)]
mod forking;
mod grants;
mod handle;
#[cfg(unix)]
mod host_files;
mod members;
#[cfg(unix)]
mod memory;
mod mount;
#[cfg(unix)]
mod mounting;
mod names;
mod opening;
mod policy;
mod polling;
mod programs;
mod remade;
mod resolve;
mod root;
mod rule_cache;
mod rules;
mod scope;
mod searched;
mod secret;
mod stat;
mod stored_name;
mod stored_path;
mod to_wasi;
mod tree;
#[cfg(unix)]
mod worktree;

pub use aliases::{AliasMap, Aliases};
#[cfg(target_family = "wasm")]
pub use directory::hide_everywhere;
pub use directory::{Content, Directory, Entry, FilePart, NewFile, read_attributes};
pub use file_times::file_clock;
pub use folder::Folder;
pub use grants::Grants;
pub use handle::{FileHandle, Handle};
pub use holdall_system::{create_private_folder, nameless_file};
pub use members::holders_of;
pub use mount::Mount;
pub use names::{SCRATCH_PREFIX, check_spelling, expand_home, spellings, without_dots};
pub use policy::{Access, Policy, Quotas, Root, Sources};
pub use polling::poll;
pub use programs::{Checker, Confinement, ProgramLimits, ProgramPolicy};
pub use remade::is_remade;
pub use resolve::{Follow, Place};
pub use rule_cache::{PACKAGE_FOLDERS, RuleCache, Zone};
pub use scope::Scope;
pub use searched::{Listed, Searched};
pub use secret::secret;
pub use stat::Stat;
pub use stored_name::{Stored, StoredNames};
pub use tree::{Kind, Metadata, Rename, Tree};

#[cfg(unix)]
pub use self::{
    description::{Description, Patterns},
    directory::write_attributes,
    file_times::expose_mapped_writes,
    fork::{Base, BaseFile, FindMount, Layer, Settled},
    host_files::{
        children, folder_size, lock_file, remove_folder, replace_file, replace_with_link,
        save_file, wait_for_lock,
    },
    memory::MemoryTree,
    mounting::IfMissing,
    worktree::outer_git_dir,
};
