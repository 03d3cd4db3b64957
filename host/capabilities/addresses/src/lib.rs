//! What addresses such as `work://notes.md` lead to.
//!
//! An [`Address`] is parsed once. The [`Provider`] for its scheme turns it into a [`Resource`]:
//! content made on the spot, or a place in a [`Mount`]. The host then serves either as it serves a
//! file, so paging, searching and committing are the same for all. There is a module for each
//! scheme, and [`Schemes`] holds what they share.
//!
//! [`Addresses`] is the capability. It implements `holdall:host/paths`, and tells other capabilities
//! where an address leads.

mod address;
mod agents;
mod artifacts;
mod boards;
mod broker;
mod bucket;
mod built_in;
mod capability;
mod front_matter;
mod history;
mod members;
mod memory;
mod outside_calls;
mod paths;
mod providers;
mod resource;
mod schemes;
mod skills;
mod wit;
mod work;

pub use address::{Address, encode};
pub use agents::Agents;
pub use artifacts::{Artifact, Artifacts, MAX_ARTIFACT_BYTES};
pub use broker::{BROKER_VARIABLE, Broker, Request, SCOPE_VARIABLE};
pub use bucket::upload_artifacts;
pub use capability::{Addresses, Searchable, Unpack};
pub use history::History;
pub use holdall_tree::Mount;
pub use outside_calls::{Purpose, Target};
pub use providers::Providers;
pub use resource::{Body, Context, Provider, Resource};
pub use schemes::{Packed, Schemes, check_name};
pub use skills::Skill;
