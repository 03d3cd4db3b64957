//! A policy in force, and its stored state.

use std::path::Path;
use std::process;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

pub use holdall_workspace::SessionSummary;
use holdall_workspace::{Change, Query};

use crate::{Access, Code, Host, Policy, Result, Session, Tool};

const MAX_SESSION_NAME_BYTES: usize = 200;

/// A set of grants, known by the real path of its first root. Every process that opens it with the
/// same state folder shares its history.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) host: Host,
    pub(crate) inner: Arc<holdall_workspace::Workspace>,
    offers_changes: bool,
}

/// One committed change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangeSummary {
    pub id: u64,
    pub at: SystemTime,
    pub session: String,
    pub tool: String,
    /// The change that this one undid.
    pub reverts: Option<u64>,
    /// A later change has undone this one.
    pub reverted: bool,
    pub files: Vec<ChangedFile>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangedFile {
    /// Relative to the first root, if it lies there.
    pub path: String,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Created,
    Modified,
    Deleted,
}

impl Workspace {
    pub(crate) fn open(host: Host, policy: Policy) -> Result<Self> {
        // With no roots yet, a client may still bring writable ones.
        let may_get_roots = policy.roots.is_empty() && !policy.plan;
        let inner = holdall_workspace::Workspace::open(policy, &host.0.folders.state)?;
        let offers_changes = may_get_roots || inner.grants().allows_changes();
        Ok(Self { host, inner: Arc::new(inner), offers_changes })
    }

    /// Joins the session of that name, or starts it.
    pub fn session(&self, name: &str) -> Result<Session> {
        if !(1..=MAX_SESSION_NAME_BYTES).contains(&name.len()) || name.contains(char::is_control) {
            return Err(Code::InvalidArgument.because(format!(
                "a session's name must have 1 to {MAX_SESSION_NAME_BYTES} bytes, and no control characters."
            )));
        }
        Ok(Session::new(self.clone(), name.into()))
    }

    /// Starts a session with a name of its own.
    pub fn new_session(&self) -> Session {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let now = jiff::Timestamp::now();
        let unique = format!("{now} {} {}", process::id(), STARTED.fetch_add(1, Relaxed));
        let tag = blake3::hash(unique.as_bytes()).to_hex();
        Session::new(self.clone(), format!("{}-{}", now.strftime("%Y%m%d-%H%M%S"), &tag[..8]))
    }

    /// The tools that can be of use here: none that change files, if no file can change.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.host.0.tools().filter_map(|(family, tool)| {
            let changes_files = !tool.traits.read_only && family.plugin.may_import("changes");
            (self.offers_changes || !changes_files).then_some(tool)
        })
    }

    /// The real path of each root.
    pub fn roots(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.inner.grants().roots()
    }

    /// The folder that holds this workspace's store.
    pub fn state_dir(&self) -> &Path {
        self.inner.own_dir()
    }

    /// The latest changes, latest first: of one session, or of all.
    pub fn changes(&self, session: Option<&str>, limit: u32) -> Result<Vec<ChangeSummary>> {
        self.inner.recover(&|| Ok(()))?;
        let changes =
            self.inner.changes(&Query { session, limit: Some(limit), ..Query::default() });
        Ok(changes?.into_iter().map(|change| self.summarise(change)).collect())
    }

    /// Every stored session, the most recently active first.
    pub fn sessions(&self) -> Result<Vec<SessionSummary>> {
        self.inner.sessions()
    }

    pub fn stored_bytes(&self) -> Result<u64> {
        self.inner.stored_bytes()
    }

    /// Erases the history, the snapshots of files and the sessions. No change can be undone after.
    pub fn purge(&self) -> Result<()> {
        self.inner.recover(&|| Ok(()))?;
        self.inner.purge()
    }

    fn summarise(&self, change: Change) -> ChangeSummary {
        let files = change.steps.iter().map(|step| ChangedFile {
            path: self.inner.grants().shown(&step.path),
            effect: match (&step.before, &step.after) {
                (None, _) => Effect::Created,
                (_, None) => Effect::Deleted,
                _ => Effect::Modified,
            },
        });
        let files = files.collect();
        let Change { id, at, session, tool, reverts, reverted, .. } = change;
        ChangeSummary { id, at, session, tool, reverts, reverted, files }
    }
}
