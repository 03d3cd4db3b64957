//! A policy in force, and its stored state.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use holdall_addresses::{Broker, Library};
use holdall_base::locked;
use holdall_processes::{Mechanism, Missing, Runner};
use holdall_render::{Job, Renderer};
use holdall_syntax::Parser;
pub use holdall_workspace::SessionSummary;
use holdall_workspace::{Change, Grants, Query};

use crate::indexes::Indexes;
use crate::session::{SUBAGENT, family_of};
use crate::{Access, Code, Error, Host, Policy, Providers, Result, Session, Sources, Tool};

const MAX_SESSION_NAME_BYTES: usize = 200;
/// Each has a thread.
const MAX_IDLE_BROKERS: usize = 64;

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
    pub(crate) indexes: Arc<Indexes>,
    pub(crate) library: Arc<Library>,
    pub(crate) providers: Arc<Providers>,
    pub(crate) sources: Arc<Sources>,
    /// By session.
    brokers: Arc<Mutex<HashMap<String, Broker>>>,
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
#[non_exhaustive]
pub enum Effect {
    Created,
    Modified,
    Deleted,
}

impl Workspace {
    pub(crate) fn open(host: Host, policy: Policy) -> Result<Self> {
        let (allows_shell, sources) = (policy.allow_shell, policy.sources.clone());
        let allows_checkers = policy.allow_checkers || policy.allow_shell;
        let (programs, retention) = (policy.programs.clone(), policy.history());
        let settings = &host.0.settings;
        let backend = settings.storage.clone().map(|it| it.0);
        let inner = holdall_workspace::Workspace::open(policy, &host.0.folders.state)?;
        let inner =
            Arc::new(inner.shared_through(backend, settings.tenant.as_deref().unwrap_or_default()));
        let runner =
            Arc::new(Runner::new(Arc::clone(&inner), programs, settings.helper.clone(), retention));
        let key = inner.own_dir().file_name().unwrap_or_default();
        let options = holdall_render::Options {
            helper: settings.helper.clone(),
            cache_dir: host.0.folders.documents().join(key),
            cache_bytes: settings.document_cache_bytes,
            ocr_languages: settings.ocr_languages.clone(),
        };
        let with_skills =
            host.0.families.iter().map(|it| &it.plugin.manifest).filter(|it| !it.skills.is_empty());
        let skills = with_skills.map(|it| (it.name.clone(), it.skills.clone())).collect();
        // A broker's thread must not keep the commands alive.
        let commands = Arc::downgrade(&runner);
        let logs = move |family: &str| {
            let all =
                commands.upgrade().map(|it| it.commands(&|session| family_of(session) == family));
            all.into_iter().flatten().map(|it| (it.id().to_owned(), it.log())).collect()
        };
        let cache = host.0.folders.built_in();
        let library = Arc::new(Library::new(
            Arc::clone(&inner),
            sources.clone(),
            cache,
            skills,
            Box::new(logs),
            retention.max_age,
        ));
        let mut providers = Providers(library.providers().collect());
        providers.add("mcp", host.0.servers.clone());
        providers.0.extend(settings.providers.0.clone());
        let renderer = Arc::new(Renderer::new(options, Arc::clone(&runner)));
        let indexes = host.0.folders.indexes().join(key);
        Ok(Self {
            indexes: Arc::new(Indexes::new(
                indexes,
                inner.grants(),
                Arc::clone(&renderer),
                settings,
            )),
            renderer,
            parser: Parser::new(Arc::clone(&host.0.parsers)).into(),
            host,
            inner,
            runner,
            library,
            providers: Arc::new(providers),
            sources: Arc::new(sources),
            brokers: Arc::default(),
            allows_shell,
            allows_checkers,
        })
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// Joins the session of that name, or starts it.
    pub fn session(&self, name: &str) -> Result<Session> {
        if !(1..=MAX_SESSION_NAME_BYTES).contains(&name.len())
            || name.contains(|it: char| it.is_control() || SUBAGENT.trim().contains(it))
        {
            return Err(Code::InvalidArgument.because(format!(
                "a session's name must have 1 to {MAX_SESSION_NAME_BYTES} bytes, and no control character or ›."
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
        let ours = self.host.0.tools().filter_map(|(family, tool)| {
            let needs = |import| family.plugin.may_import(import);
            let may_change = self.roots().next().is_none() && !self.is_in_plan_mode()
                || self.inner.grants().allows_changes()
                || needs("addresses");
            let is_useless = needs("changes") && !tool.traits.read_only && !may_change
                || needs("processes") && self.shell().is_err()
                || needs("research") && self.host.0.settings.research.is_none();
            (!is_useless && family.plugin.check_current().is_ok()).then_some(tool)
        });
        let theirs = self.host.0.foreign.iter().filter(|it| !it.is_withheld()).map(|it| &it.tool);
        ours.chain(theirs.filter(|it| it.traits.read_only || !self.is_in_plan_mode()))
    }

    pub fn is_in_plan_mode(&self) -> bool {
        self.inner.grants().is_in_plan_mode()
    }

    /// Switches Plan mode for every session of this workspace. Commands that are running go on.
    pub fn set_plan_mode(&self, is_on: bool) {
        self.inner.grants().set_plan_mode(is_on);
    }

    /// With all that a session may have changed through an address.
    pub(crate) fn grants_with_mounts(&self, grants: &Grants, family: &str) -> Grants {
        grants.with_mounts(self.library.writable_mounts(family))
    }

    /// The folder through which a session's commands reach its artifacts.
    pub(crate) fn broker(&self, session: &Session) -> Result<PathBuf> {
        let mut brokers = locked(&self.brokers);
        if let Some(known) = brokers.get(session.keeper.name()).filter(|it| it.is_reachable()) {
            return Ok(known.folder().into());
        }
        if brokers.len() >= MAX_IDLE_BROKERS {
            let running = self.runner.leases();
            brokers.retain(|name, _| running.iter().any(|it| it.session == *name));
        }
        let broker = Broker::start(
            Arc::clone(&self.library),
            session.family(),
            &self.runner.scratch(session.keeper.name())?,
        );
        let broker =
            broker.map_err(|error| Error::io("cannot start the artifact broker", &error))?;
        Ok(brokers.entry(session.keeper.name().into()).insert_entry(broker).get().folder().into())
    }

    /// How a program would be confined on this machine, or why none could run.
    pub fn confinement(&self) -> Result<Mechanism> {
        self.runner.mechanism()
    }

    /// Where the host would find a program such as `tesseract`. One that a tool could have written is passed over.
    #[doc(hidden)]
    pub fn find_program(&self, name: &str) -> std::result::Result<PathBuf, Missing> {
        self.runner.find_program(name)
    }

    /// Whether the process that decodes images and documents is kept from files and the network.
    pub fn is_decoder_sealed(&self) -> Result<bool> {
        let deadline = Instant::now() + self.host.0.settings.call_timeout;
        self.renderer.is_sealed(Job { deadline, interrupt: &|| Ok(()) })
    }

    pub(crate) fn shell(&self) -> Result<&Runner> {
        (self.allows_shell && !self.is_in_plan_mode()).then_some(&*self.runner).ok_or_else(|| {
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

    /// The bytes that count against the policy's quota of stored bytes, and that quota, if it has one.
    pub fn storage_quota(&self) -> Result<Option<(u64, u64)>> {
        self.inner.storage_quota()
    }

    pub fn stored_bytes(&self) -> Result<u64> {
        self.inner.stored_bytes()
    }

    /// Erases the history, the snapshots of files, the sessions with their files, converted documents, the indexes, and the logs
    /// of commands that have ended. No change can be undone after.
    pub fn purge(&self) -> Result<()> {
        self.inner.recover(&|| Ok(()))?;
        self.inner.purge()?;
        self.renderer.purge()?;
        self.indexes.purge()?;
        self.library.purge()?;
        self.runner.purge()
    }

    fn summarise(&self, change: Change) -> ChangeSummary {
        let grants = self.grants_with_mounts(self.inner.grants(), family_of(&change.session));
        let files =
            change.steps.iter().filter(|step| !grants.hides(&step.path)).map(|step| ChangedFile {
                path: grants.shown(&step.path),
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
