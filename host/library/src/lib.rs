//! An AI agent's working tools, each run in a WebAssembly sandbox.
//!
//! Build a [`Host`] once. Open a [`Workspace`] with a [`Policy`] that says which folders may be
//! read and changed. A [`Session`] is one conversation in it, and calls tools with JSON arguments.
//!
//! ```no_run
//! use holdall::{Access, Host, Policy, Settings};
//! use serde_json::json;
//!
//! let host = Host::new(Settings::default())?;
//! let workspace = host.open(Policy::default().grant(".", Access::ReadWrite))?;
//! let session = workspace.session("example")?;
//! println!("{}", session.call("grep", json!({"pattern": "fn main"}))?.text());
//! # Ok::<(), holdall::Error>(())
//! ```
//!
//! Every call gets a fresh instance of its component, with a memory cap and a deadline. It fails
//! with an [`Error`] whose text is meant for the model: a [`Code`], the cause and the next step.

mod added_formats;
mod apart;
pub mod api;
mod audit;
mod capabilities;
mod commands;
mod erasing;
mod folders;
mod foreign;
mod forks;
mod hooks;
mod host;
mod indexes;
mod joining;
mod media;
mod migration;
mod opening;
mod output;
mod plugins;
mod priority;
mod prompt;
mod reader_view;
mod review;
mod session;
mod settings;
mod shared;
mod storage;
mod tenant_folders;
mod timeline;
mod times;
mod workspace;

pub use apart::Reach;
pub use audit::AuditEvent;
pub use cap_std;
pub use commands::{Activity, Ending};
pub use erasing::has_tenant;
pub use foreign::McpReview;
pub use forks::ForkSummary;
pub use holdall_addresses::Providers;
pub use holdall_base::{Code, Error, Result};
pub use holdall_engine::{CallOptions, Intent, Plugin, Progress, Touch};
pub use holdall_journal::{Changed, Preview};
pub use holdall_json::{Format, count_json_values, input_schema};
pub use holdall_manifest::{Capabilities, Manifest, Tool, Traits};
pub use holdall_processes::{Lease, Mechanism};
pub use holdall_ranking::SearchIndexState;
pub use holdall_search::GrepIndexState;
#[cfg(feature = "cluster")]
pub use holdall_store::BucketOptions;
pub use holdall_store::{MigrationOutcome, Retention, SessionSummary};
pub use holdall_tree::{
    Access, Checker, Confinement, Policy, ProgramLimits, ProgramPolicy, Quotas, Root, Sources,
};
pub use holdall_upstream::McpServer;
pub use holdall_web::ResearchService;
pub use hooks::{Hooks, Proposal, Verdict};
pub use host::Host;
pub use indexes::IndexProgress;
pub use migration::Migrated;
pub use output::{Content, Output};
pub use prompt::PromptOptions;
pub use reader_view::Person;
pub use session::Session;
pub use settings::{Media, Settings};
pub use storage::Storage;
pub use tenant_folders::tenant_folder_name;
pub use timeline::Checkpoint;
pub use tokio_util::sync::CancellationToken;
pub use workspace::{ChangeSummary, ChangedFile, Effect, Workspace};

/// Files that are not on a disk. [`Policy::grant_tree`] mounts a [`Tree`](tree::Tree) as a root.
pub mod tree {
    pub use holdall_tree::{Kind, MemoryTree, Metadata, Rename, Tree};
}

/// What addresses lead to, and the [`Provider`](resources::Provider) that adds a scheme.
pub mod resources {
    pub use holdall_addresses::{
        Address, Agents, Artifact, Artifacts, Body, Context, History, Mount, Provider, Resource,
        encode,
    };
}

/// Lets this program serve as [`Settings::helper`]. Call it first in `main`, before any thread
/// starts: if a host started this process, it does that job and exits, and otherwise it returns.
pub fn serve_as_helper() {
    holdall_engine::compile_if_asked();
    holdall_render::render_if_asked();
    holdall_processes::supervise_if_asked();
}
