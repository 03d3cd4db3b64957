//! What the service is told by the program that runs it.

use std::path::Path;

use holdall::{Host, Policy, PromptOptions, Result};

use crate::{Admission, Limits, Options};

/// The configuration, as it was when it was last read.
pub trait Directory: Send + Sync {
    fn options(&self) -> &Options;

    /// The hash of each token, with its tenant. None if there are no tenants.
    fn tokens(&self) -> Option<Vec<(String, String)>>;

    /// The tenants that it names.
    fn names(&self) -> Vec<String>;

    /// It counts only if there are no tenants.
    fn admission(&self) -> Admission;

    /// The folder for the workspaces that are made at run time. None if none can be.
    fn workspaces_dir(&self) -> Option<&Path>;

    /// None if there is no such tenant. The name is None if there are none at all. A tenant that was made at run
    /// time has `limits`.
    fn open(&self, name: Option<&str>, limits: Option<&Limits>) -> Result<Option<Tenant>>;
}

pub struct Tenant {
    pub host: Host,
    /// For a request that names no workspace. One that does gets that folder in place of the writable roots.
    pub policy: Policy,
    pub prompt: PromptOptions,
    /// For every request that names none. Without it, each client gets a session of its own.
    pub session: Option<String>,
    /// Likewise, a sub-agent of the session.
    pub agent: Option<String>,
    /// It may burst to twice this.
    pub requests_per_second: Option<u32>,
    /// All that it was made from. While that is the same, a reload leaves it open.
    pub source: String,
}
