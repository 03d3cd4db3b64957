//! What addresses such as `work://notes.md` lead to.
//!
//! An [`Address`] is parsed once. The [`Provider`] for its scheme turns it into a [`Resource`]:
//! content made on the spot, or a place in a [`Mount`]. The host then serves either as it serves a
//! file, so paging, searching and committing are the same for all. There is a module for each
//! scheme, and [`Library`] holds what they share.
//!
//! This crate knows no WebAssembly.

mod address;
mod agents;
mod artifacts;
mod boards;
mod broker;
mod bucket;
mod built_in;
mod front_matter;
mod history;
mod library;
mod memory;
mod resource;
mod skills;
mod work;

pub use address::{Address, encode};
pub use agents::Agents;
pub use artifacts::{Artifact, Artifacts, MAX_ARTIFACT_BYTES};
pub use broker::{BROKER_VARIABLE, Broker, Request, SCOPE_VARIABLE};
pub use bucket::upload_artifacts;
pub use history::History;
pub use holdall_workspace::Mount;
pub use library::{Library, Packed, check_name};
pub use resource::{Body, Context, Provider, Resource};
pub use skills::Skill;
