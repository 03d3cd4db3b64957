//! A policy in force, and its stored state.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use holdall_addresses::{Addresses, Schemes};
use holdall_base::{Interrupt, Patience};
use holdall_engine::{Family, Registry};
use holdall_journal::Journal;
use holdall_processes::{Mechanism, Missing, Processes};
use holdall_render::Rendering;
use holdall_store::{Change, Query, SessionSummary};
use serde::Serialize;

use crate::{Access, Host, Policy, Result, Tool, capabilities};

/// A set of grants, known by the real path of its first root. Every process that opens it with the
/// same state folder shares its history. Dropping the last clone, and its last session, ends the
/// commands that it started.
#[derive(Clone)]
pub struct Workspace {
    pub(crate) host: Host,
    pub(crate) journal: Arc<Journal>,
    pub(crate) capabilities: Arc<Registry>,
    /// Those of its addresses, which a session lends out.
    pub(crate) schemes: Arc<Schemes>,
    pub(crate) policy: Arc<Policy>,
    /// Those that have been opened, by name. They hold their commands.
    pub(crate) forks: Arc<Mutex<HashMap<String, Workspace>>>,
}

/// One committed change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ChangeSummary {
    pub id: u64,
    #[serde(serialize_with = "crate::times::as_text")]
    pub at: SystemTime,
    pub session: String,
    pub tool: String,
    /// The change that this one undid.
    pub reverts: Option<u64>,
    /// A later change has undone this one.
    pub reverted: bool,
    pub files: Vec<ChangedFile>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ChangedFile {
    /// Relative to the first root, if it lies there. That of a folder ends in `/`.
    pub path: String,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    Created,
    Modified,
    Deleted,
}

impl Workspace {
    pub(crate) fn open(host: Host, policy: Policy) -> Result<Self> {
        let settings = &host.0.settings;
        let (backend, tenant) =
            (settings.storage.clone().map(|it| it.0), settings.tenant.as_deref());
        let journal = Journal::open(policy.clone(), &host.0.folders.state)?;
        let journal = journal.shared_through(backend, tenant.unwrap_or_default());
        Ok(Self::around(host, journal.into(), policy.into()))
    }

    pub(crate) fn around(host: Host, journal: Arc<Journal>, policy: Arc<Policy>) -> Self {
        let capabilities = capabilities::assemble(&host.0, &journal, &policy);
        let schemes = Arc::clone(&capabilities.get::<Addresses>().schemes);
        Self { host, journal, capabilities, schemes, policy, forks: Arc::default() }
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The tools that can be of use here: those whose imports are granted and configured.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        let is_of_use = |(family, tool): &(&Family, &Tool)| {
            self.capabilities.all().all(|it| it.serves(tool, family.granted()))
                && family.check_current().is_ok()
        };
        let ours = self.host.0.tools().filter(is_of_use).map(|(_, tool)| tool);
        let theirs = self.host.0.foreign.iter().filter(|it| !it.is_withheld()).map(|it| &it.tool);
        ours.chain(theirs.filter(|it| it.traits.read_only || !self.is_in_plan_mode()))
    }

    pub fn is_in_plan_mode(&self) -> bool {
        self.journal.grants().is_in_plan_mode()
    }

    /// Switches Plan mode for every session of this workspace. Commands that are running go on, and
    /// can still be polled and cancelled.
    pub fn set_plan_mode(&self, is_on: bool) {
        self.journal.grants().set_plan_mode(is_on);
    }

    /// Settles any change whose process died.
    pub(crate) fn recover(&self, interrupt: Interrupt<'_>) -> Result<()> {
        let remount =
            |grants: &_, change: &_| self.capabilities.get::<Addresses>().remount(grants, change);
        self.journal.recover(&remount, interrupt)
    }

    /// How a program would be confined on this machine, or why none could run.
    pub fn confinement(&self) -> Result<Mechanism> {
        self.capabilities.get::<Processes>().runner.shell_mechanism()
    }

    /// What keeps bubblewrap from working on this machine, with the remedy. None if it works.
    pub fn why_not_bubblewrap(&self) -> Option<String> {
        self.capabilities.get::<Processes>().runner.why_not_bubblewrap()
    }

    /// Where the host would find a program such as `tesseract`. One that a tool could have written is passed over.
    #[doc(hidden)]
    pub fn find_program(&self, name: &str) -> std::result::Result<PathBuf, Missing> {
        self.capabilities.get::<Processes>().runner.find_program(name)
    }

    /// Whether the process that decodes images and documents is kept from files and the network.
    pub fn is_decoder_sealed(&self) -> Result<bool> {
        let deadline = Instant::now() + self.host.0.settings.call_timeout;
        self.capabilities
            .get::<Rendering>()
            .renderer
            .is_sealed(Patience { deadline, interrupt: &|| Ok(()) })
    }

    /// The real path of each root.
    pub fn roots(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.journal.grants().roots()
    }

    /// The folder that holds this workspace's store.
    pub fn state_dir(&self) -> &Path {
        self.journal.own_dir()
    }

    /// The latest changes, latest first: of one session, or of all.
    pub fn changes(&self, session: Option<&str>, limit: u32) -> Result<Vec<ChangeSummary>> {
        self.recover(&|| Ok(()))?;
        let changes =
            self.journal.changes(&Query { session, limit: Some(limit), ..Query::default() });
        Ok(changes?.into_iter().map(|change| self.summarise(change)).collect())
    }

    /// Every stored session, the most recently active first.
    pub fn sessions(&self) -> Result<Vec<SessionSummary>> {
        self.journal.sessions()
    }

    /// The bytes that count against the policy's quota of stored bytes, and that quota, if it has one.
    pub fn storage_quota(&self) -> Result<Option<(u64, u64)>> {
        self.journal.storage_quota()
    }

    pub fn stored_bytes(&self) -> Result<u64> {
        self.journal.stored_bytes()
    }

    /// Erases the history, the snapshots of files, the sessions with their files, converted documents, the indexes, and the logs
    /// of commands that have ended. No change can be undone after. Forks lose their history too, and keep their files.
    pub fn purge(&self) -> Result<()> {
        self.open_forks().try_for_each(|fork| fork.purge())?;
        self.recover(&|| Ok(()))?;
        self.journal.purge()?;
        self.capabilities.all().try_for_each(|capability| capability.purge())
    }

    pub(crate) fn summarise(&self, change: Change) -> ChangeSummary {
        let grants = self.capabilities.get::<Addresses>().remount(self.journal.grants(), &change);
        let files =
            change.steps.iter().filter(|step| !grants.hides(&step.path)).map(|step| ChangedFile {
                path: grants.shown(&step.path) + if step.is_of_a_folder() { "/" } else { "" },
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
