//! Running programs under a workspace's grants.
//!
//! A [`Runner`] turns the policy into a view of the file system, and starts a *supervisor* for each session:
//!
//! ```text
//! host → supervisor → [ launcher → keeper → command ]
//!                       └─────── the sandbox ──────┘
//! ```
//!
//! - The **sandbox**, made by bubblewrap or Landlock, is the outer wall. In it the roots are read-only.
//! - The **supervisor** is outside. seccomp sends it each system call that would change a file, and its
//!   **mediator** applies the policy, saves the old content, and makes the change itself. So whatever the mediator
//!   does not know of fails. The supervisor also records output, and is the proxy for allowed hosts.
//! - The **launcher** holds the sandbox, so that a session's commands share a loopback and a `/tmp`.
//! - A **keeper** adopts the orphans of one command, so that all it has started can be found and ended.
//!
//! On macOS the sandbox is Seatbelt, and nothing hears a command's calls. So the supervisor writes the policy as a
//! profile for each command, and finds its changes by comparing the roots before and after.
//!
//! All that is known about a [`Process`] is in its folder, so any process of the workspace can wait
//! for it or cancel it, and its log outlasts a restart.
//!
//! [`Processes`] is the capability. It implements `holdall:host/processes` and `checkers`.
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "some of it is only for the mediator")
)]

mod capability;
mod channel;
mod checkers;
mod child;
mod command_logs;
mod environment;
mod errand;
mod fork_mount;
mod git;
mod home;
mod hosts;
mod imports;
#[cfg(target_os = "linux")]
mod launcher;
mod left_out;
mod mechanism;
#[cfg(target_os = "linux")]
mod mediator;
mod messages;
mod notices;
mod process;
mod programs;
mod record;
mod replica;
mod request;
mod runner;
mod seal;
mod shell;
mod short_paths;
mod snapshot;
mod summary;
mod supervisor;
mod supervisors;
#[cfg(target_os = "linux")]
mod syscalls;
mod view;
mod wit;

pub use capability::Processes;
pub use checkers::{Check, Report};
pub use command_logs::{ErrandFolder, Lease};
pub use errand::{Errand, Finished};
pub use fork_mount::find_fork_mount;
pub use hosts::check_hosts;
pub use mechanism::Mechanism;
pub use messages::Connection;
pub use process::{Channel, Process, Recording, State};
pub use programs::Missing;
pub use record::Status;
pub use request::{Effects, Request};
pub use runner::{Runner, RunnerOptions};
pub use seal::{limit_memory, seal};
pub use supervisor::supervise_if_asked;
