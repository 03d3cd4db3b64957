//! A policy in force, and its stored state.

use std::path::Path;
use std::process;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, SystemTime};

use holdall_process::{Mechanism, Runner};
use holdall_render::{Job, Renderer};
use holdall_syntax::Parser;
pub use holdall_workspace::SessionSummary;
use holdall_workspace::{Change, Query};

use crate::{Access, Code, Host, Policy, Result, Session, Tool};

const MAX_SESSION_NAME_BYTES: usize = 200;

/// A set of grants, known by the real path of its first root. Every process that opens it with the
/// same state folder shares its history. Dropping the last clone, and its last session, ends the
/// commands that it started.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) host: Host,
    pub(crate) inner: Arc<holdall_workspace::Workspace>,
    pub(crate) runner: Arc<Runner>,
    pub(crate) parser: Arc<Parser>,
    pub(crate) renderer: Arc<Renderer>,
    offers_changes: bool,
    allows_shell: bool,
    allows_checkers: bool,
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
        let allows_shell = policy.allow_shell && !policy.plan;
        let allows_checkers = policy.allow_checkers || policy.allow_shell;
        let (programs, retention) = (policy.programs.clone(), policy.retention);
        let inner = Arc::new(holdall_workspace::Workspace::open(policy, &host.0.folders.state)?);
        let offers_changes = may_get_roots || inner.grants().allows_changes();
        let settings = &host.0.settings;
        let runner =
            Arc::new(Runner::new(Arc::clone(&inner), programs, settings.helper.clone(), retention));
        let options = holdall_render::Options {
            helper: settings.helper.clone(),
            cache_dir: host
                .0
                .folders
                .documents()
                .join(inner.own_dir().file_name().unwrap_or_default()),
            cache_bytes: settings.document_cache_bytes,
            ocr_languages: settings.ocr_languages.clone(),
        };
        Ok(Self {
            renderer: Arc::new(Renderer::new(options, Arc::clone(&runner))),
            host,
            inner,
            runner,
            parser: Arc::default(),
            offers_changes,
            allows_shell,
            allows_checkers,
        })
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

    /// The tools that can be of use here: those whose imports are granted and configured.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.host.0.tools().filter_map(|(family, tool)| {
            let needs = |import| family.plugin.may_import(import);
            let is_useless = needs("changes") && !tool.traits.read_only && !self.offers_changes
                || needs("processes") && !self.allows_shell
                || needs("research") && self.host.0.settings.research.is_none();
            (!is_useless).then_some(tool)
        })
    }

    /// How a program would be confined on this machine, or why none could run.
    pub fn confinement(&self) -> Result<Mechanism> {
        self.runner.mechanism()
    }

    /// Whether the process that decodes images and documents is kept from files and the network.
    pub fn is_decoder_sealed(&self) -> Result<bool> {
        let deadline = Instant::now() + self.host.0.settings.call_timeout;
        self.renderer.is_sealed(Job { deadline, interrupt: &|| Ok(()) })
    }

    pub(crate) fn shell(&self) -> Result<&Runner> {
        self.allows_shell.then_some(&*self.runner).ok_or_else(|| {
            Code::Denied.because("the shell is not granted. Ask the user to start Holdall with --allow-shell, and without --plan.")
        })
    }

    pub(crate) fn checkers(&self) -> Result<&Runner> {
        let denied = || Code::Denied.because("checkers are not granted (--allow-checkers).");
        self.allows_checkers.then_some(&*self.runner).ok_or_else(denied)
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

    /// Erases the history, the snapshots of files, the sessions, converted documents, and the logs
    /// of commands that have ended. No change can be undone after.
    pub fn purge(&self) -> Result<()> {
        self.inner.recover(&|| Ok(()))?;
        self.inner.purge()?;
        self.renderer.purge()?;
        self.runner.purge()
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
