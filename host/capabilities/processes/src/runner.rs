//! Starting programs in one workspace.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use holdall_base::{Code, Error, Interrupt, Result, locked};
use holdall_journal::Journal;
use holdall_store::Retention;
use holdall_tree::MarkedPaths;

use crate::assignment::Assignment;
use crate::command_logs::CommandLogs;
use crate::mechanism::INSTALL;
use crate::supervisors::Supervisors;
use crate::view::{Rule, View};
use crate::{Lease, Mechanism, Process, ProgramPolicy, environment};

/// Dropping it ends its commands, and waits for that.
pub struct Runner {
    pub(crate) journal: Arc<Journal>,
    pub(crate) policy: ProgramPolicy,
    helper: Option<PathBuf>,
    pub(crate) logs: CommandLogs,
    marked_paths: MarkedPaths,
    mechanism: OnceLock<Result<Mechanism>>,
    supervisors: Mutex<Supervisors>,
}

/// A program to run.
pub struct Launch<'a> {
    pub session: &'a str,
    /// The program, then its arguments.
    pub command: Vec<OsString>,
    pub cwd: &'a Path,
}

impl Runner {
    /// `helper` is a program that calls [`supervise_if_asked`](crate::supervise_if_asked).
    pub fn new(
        journal: Arc<Journal>,
        policy: ProgramPolicy,
        helper: Option<PathBuf>,
        retention: Retention,
    ) -> Self {
        Self {
            logs: CommandLogs::new(journal.own_dir(), retention, journal.is_shared()),
            journal,
            policy,
            helper,
            marked_paths: MarkedPaths::default(),
            mechanism: OnceLock::new(),
            supervisors: Mutex::default(),
        }
    }

    /// Each of the `variables` is `NAME=value`.
    pub fn start(
        &self,
        launch: Launch<'_>,
        variables: Vec<String>,
        interrupt: Interrupt<'_>,
    ) -> Result<Process> {
        self.journal.reserve_storage(0)?;
        let (mut view, mut policy) = (self.granted(), self.policy.clone());
        policy.env.extend(variables);
        policy.holdall = policy.holdall.and_then(|it| it.canonicalize().ok());
        if let Some(program) = policy.holdall.as_ref().filter(|it| !view.shows(it)) {
            view.grant(program, Rule::Read);
        }
        let (mechanism, view) = self.sandbox(view, interrupt)?;
        self.launch(launch, mechanism, view, &policy)
    }

    /// The folder that a session's commands can always change.
    pub fn scratch(&self, session: &str) -> Result<PathBuf> {
        self.logs.scratch(session).map_err(|error| Error::io("cannot make a folder", &error))
    }

    /// The commands of some sessions, running or not.
    pub fn commands(&self, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Process> {
        self.logs.of_sessions(is_wanted)
    }

    pub(crate) fn launch(
        &self,
        launch: Launch<'_>,
        mechanism: Mechanism,
        mut view: View,
        policy: &ProgramPolicy,
    ) -> Result<Process> {
        let Some(helper) = &self.helper else {
            return Err(Code::Unsupported
                .because("programs need a helper to supervise them. The embedder must set one."));
        };
        let failed = |error| Error::io("cannot start the command", &error);
        let scratch = self.logs.scratch(launch.session).map_err(failed)?;
        let confined = (mechanism != Mechanism::None).then_some(&view);
        let variables = environment::variables(policy, confined, &scratch);
        view.0.insert(scratch.clone(), Rule::Write);

        let mut supervisors = locked(&self.supervisors);
        let most = self.policy.limits.commands;
        if supervisors.running() >= most as usize {
            return Err(Code::Busy.because(format!(
                "{most} commands are running. Wait for one, or end one with shell_cancel."
            )));
        }
        let assignment = Assignment {
            scratch,
            cwd: launch.cwd.into(),
            mechanism,
            network: policy.network,
            limits: policy.limits,
            view,
            variables: variables.map_err(failed)?,
            command: launch.command,
        };
        supervisors.assign(assignment, launch.session, helper, &self.logs).map_err(failed)
    }

    /// One of a session's commands, running or not.
    pub fn find(&self, session: &str, id: &str) -> Result<Process> {
        self.logs.find(session, id).ok_or_else(|| {
            Code::NotFound.because("this session has no such process, or its log has expired. Use the `process_id` that shell returned.")
        })
    }

    /// The commands that are running in this workspace, whichever process started them.
    pub fn leases(&self) -> Vec<Lease> {
        self.logs.leases()
    }

    /// Erases the logs and temporary files of commands that have ended.
    pub fn purge(&self) -> Result<()> {
        self.logs.purge().map_err(|error| Error::io("cannot erase the commands' logs", &error))
    }

    /// How a program would be confined, or why none can run.
    pub fn mechanism(&self) -> Result<Mechanism> {
        self.sandbox(self.granted(), &|| Ok(())).map(|(mechanism, _)| mechanism)
    }

    pub(crate) fn granted(&self) -> View {
        View::granted(self.journal.grants(), &self.policy)
    }

    /// Takes out of `view` what is denied, protected or private.
    pub(crate) fn sandbox(
        &self,
        mut view: View,
        interrupt: Interrupt<'_>,
    ) -> Result<(Mechanism, View)> {
        let grants = self.journal.grants();
        let shows_roots = grants.roots_on_disk().any(|(root, _)| view.rule_for(root).is_some());
        let mechanism = self
            .mechanism
            .get_or_init(|| Mechanism::choose(self.policy.confinement, &self.granted()));
        let mechanism = mechanism.clone()?;
        match mechanism {
            Mechanism::None => {}
            Mechanism::Bubblewrap(_) => {
                view.hide_private(grants);
                if shows_roots {
                    view.mark(self.marked_paths.marks(grants, interrupt)?);
                }
                view.pin_exceptions()?;
            }
            Mechanism::Landlock => {
                view.hide_private(grants);
                let denied =
                    (shows_roots && grants.has_deny_rules()).then(|| "a --deny rule".to_owned());
                let exception = view
                    .first_exception()
                    .map(|path| format!("the exception for {}", path.display()));
                if let Some(what) = denied.or(exception) {
                    return Err(Code::Unsupported.because(format!(
                        "Landlock cannot take a path out of a granted folder, so it cannot enforce {what}. {INSTALL}."
                    )));
                }
            }
        }
        Ok((mechanism, view))
    }
}
