//! Running programs under a workspace's grants.
//!
//! A [`Runner`] turns the policy into a sandbox, and starts a *supervisor*: a small process that
//! confines the program, records its output, and ends its whole tree when it exits, when it is
//! cancelled, or when the host has gone.
//!
//! All that is known about a [`Process`] is in its folder, so any process of the workspace can wait
//! for it or cancel it, and its log outlasts a restart.
//!
//! [`Processes`] is the capability. It implements `holdall:host/processes` and `checkers`.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only a supervisor uses it"))]

mod assignment;
mod capability;
mod checkers;
mod command_logs;
#[cfg(not(target_os = "linux"))]
mod elsewhere;
mod environment;
mod errand;
mod imports;
mod mechanism;
mod process;
mod programs;
mod record;
mod replica;
mod runner;
#[cfg(target_os = "linux")]
mod seal;
#[cfg(target_os = "linux")]
mod supervisor;
mod supervisors;
mod view;
mod wit;

use holdall_tree::{Confinement, ProgramLimits, ProgramPolicy};

pub use capability::Processes;
pub use checkers::{Check, Report};
pub use command_logs::{ErrandFolder, Lease};
#[cfg(not(target_os = "linux"))]
pub use elsewhere::{limit_memory, seal, supervise_if_asked};
pub use errand::{Errand, Finished};
pub use mechanism::Mechanism;
pub use process::{Channel, Process, Recording, State};
pub use programs::Missing;
pub use record::Status;
pub use runner::{Launch, Runner};
#[cfg(target_os = "linux")]
pub use seal::{limit_memory, seal};
#[cfg(target_os = "linux")]
pub use supervisor::supervise_if_asked;
