//! Running components: each call in a fresh instance, with a memory cap and a deadline.
//!
//! A [`Runner`] compiles a [`Family`] once, and runs each [`Call`] of it with a [`State`] of its own.
//! By itself the engine offers a guest WASI, under the policy, and `holdall:host/call`. Every other
//! import comes from a [`Capability`], which the library puts in a workspace's [`Registry`].
//!
//! This crate knows no capability by name.

mod call;
mod call_state;
mod capability;
mod descriptors;
mod family;
mod imports;
mod memory_cap;
mod plugin;
mod private_folder;
mod remarks;
mod runner;
mod state;
mod trail;
mod turns;
mod wasi;
pub mod wit;

pub use call::{Approver, Call, CallOptions, Caller, Progress};
pub use call_state::{CallState, CallStates};
pub use capability::{Capability, Import, Registry};
pub use family::Family;
pub use plugin::Plugin;
pub use remarks::Remarks;
pub use runner::Ticking;
pub use runner::{Ready, Runner, RunnerOptions, compile_if_asked};
pub use state::State;
pub use trail::{Intent, Touch, Touches, Trail};
pub use turns::{Turn, Turns};
