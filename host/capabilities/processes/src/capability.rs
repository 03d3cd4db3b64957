//! Which programs a workspace's tools may run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use holdall_addresses::{Broker, Schemes};
use holdall_base::{Code, Error, Result, locked};
use holdall_engine::{Capability, Import, import};
use holdall_journal::Session;
use holdall_manifest::{Capabilities, Tool};
use holdall_tree::Policy;

use crate::runner::Runner;
use crate::wit;

/// Each has a thread.
const MAX_IDLE_BROKERS: usize = 64;

pub struct Processes {
    pub runner: Arc<Runner>,
    schemes: Arc<Schemes>,
    /// By session.
    brokers: Mutex<HashMap<String, Broker>>,
    allows_shell: bool,
    allows_checkers: bool,
}

impl Capability for Processes {
    fn imports(&self) -> Vec<Import> {
        vec![import!(wit::processes), import!(wit::checkers)]
    }

    fn serves(&self, tool: &Tool, granted: &Capabilities) -> bool {
        // In Plan mode nothing starts, and what is running can still be followed and ended.
        let follows_only =
            || !tool.traits.open_world && locked(&self.runner.supervisors).has_started_any();
        !granted.may_import("processes")
            || self.shell_to_start().is_ok()
            || self.allows_shell && follows_only()
    }

    fn purge(&self) -> Result<()> {
        self.runner.purge()
    }
}

impl Processes {
    pub fn new(runner: Arc<Runner>, schemes: Arc<Schemes>, policy: &Policy) -> Self {
        let (allows_shell, allows_checkers) =
            (policy.allow_shell, policy.allow_checkers || policy.allow_shell);
        Self { runner, schemes, brokers: Mutex::default(), allows_shell, allows_checkers }
    }

    /// The runner, if the shell is granted.
    pub fn shell(&self) -> Result<&Runner> {
        self.allows_shell.then_some(&*self.runner).ok_or_else(not_granted)
    }

    /// The same, for what could change something.
    pub(crate) fn shell_to_start(&self) -> Result<&Runner> {
        if self.runner.journal.grants().is_in_plan_mode() {
            Err(not_granted())
        } else {
            self.shell()
        }
    }

    pub(crate) fn checkers(&self) -> Result<&Runner> {
        let denied = || Code::Denied.because("checkers are not granted (--allow-checkers).");
        self.allows_checkers.then_some(&*self.runner).ok_or_else(denied)
    }

    /// The folder through which a session's commands reach its artifacts.
    pub(crate) fn broker(&self, session: &Session) -> Result<PathBuf> {
        let mut brokers = locked(&self.brokers);
        if let Some(known) = brokers.get(session.name()).filter(|it| it.is_reachable()) {
            return Ok(known.folder().into());
        }
        if brokers.len() >= MAX_IDLE_BROKERS {
            let running = self.runner.leases();
            brokers.retain(|name, _| running.iter().any(|it| it.session == *name));
        }
        let broker = Broker::start(
            Arc::clone(&self.schemes),
            session.family(),
            &self.runner.scratch(session.name())?,
        );
        let broker =
            broker.map_err(|error| Error::io("cannot start the artifact broker", &error))?;
        Ok(brokers.entry(session.name().into()).insert_entry(broker).get().folder().into())
    }
}

fn not_granted() -> Error {
    Code::Denied.because("the shell is not granted. Ask the user to start Holdall with --allow-shell, and without --plan.")
}
