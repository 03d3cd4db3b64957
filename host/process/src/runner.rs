//! Starting programs in one workspace.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};

use holdall_workspace::{Code, Error, Interrupt, Result, Retention, Survey, Workspace};

use crate::job::Job;
use crate::mechanism::INSTALL;
use crate::shelf::Shelf;
use crate::view::{Rule, View};
use crate::{Lease, Mechanism, Process, ProgramPolicy, environment};

const MAX_RUNNING: usize = 32;
/// Old logs are looked over after this many commands, and after any with a large log.
const TIDY_EVERY: u64 = 64;
const LARGE_LOG_BYTES: u64 = 1 << 20;

/// Dropping it ends its commands, and waits for that.
pub struct Runner {
    workspace: Arc<Workspace>,
    policy: ProgramPolicy,
    helper: Option<PathBuf>,
    shelf: Shelf,
    survey: Survey,
    mechanism: OnceLock<Result<Mechanism>>,
    children: Mutex<Children>,
}

#[derive(Default)]
struct Children {
    /// Nothing is ever written. Supervisors see its end when this process drops it, or dies.
    lifeline: Option<(PipeReader, PipeWriter)>,
    reapers: Vec<JoinHandle<()>>,
    started: u64,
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
        workspace: Arc<Workspace>,
        policy: ProgramPolicy,
        helper: Option<PathBuf>,
        retention: Retention,
    ) -> Self {
        Self {
            shelf: Shelf::new(workspace.own_dir(), retention),
            workspace,
            policy,
            helper,
            survey: Survey::default(),
            mechanism: OnceLock::new(),
            children: Mutex::default(),
        }
    }

    pub fn start(&self, launch: Launch<'_>, interrupt: Interrupt<'_>) -> Result<Process> {
        let Some(helper) = &self.helper else {
            return Err(Code::Unsupported
                .because("programs need a helper to supervise them. The embedder must set one."));
        };
        let failed = |error| Error::io("cannot start the command", &error);
        let (mechanism, mut view) = self.sandbox(interrupt)?;
        let scratch = self.shelf.scratch(launch.session).map_err(failed)?;
        let confined = (mechanism != Mechanism::None).then_some(&view);
        let variables = environment::variables(&self.policy, confined, &scratch, launch.session);
        view.0.insert(scratch.clone(), Rule::Write);

        let mut children = self.children.lock().unwrap_or_else(PoisonError::into_inner);
        children.reapers.retain(|reaper| !reaper.is_finished());
        if children.reapers.len() >= MAX_RUNNING {
            return Err(Code::Busy.because(format!(
                "{MAX_RUNNING} commands are running. Wait for one, or end one with shell_cancel."
            )));
        }
        let (process, control) = self.shelf.add(launch.session).map_err(failed)?;
        let job = Job {
            folder: process.folder.clone(),
            scratch,
            cwd: launch.cwd.into(),
            mechanism,
            network: self.policy.network,
            limits: self.policy.limits,
            view,
            command: launch.command,
        };
        let mut supervisor = Command::new(helper);
        supervisor.args(job.into_arguments()).env_clear().envs(variables.map_err(failed)?);
        supervisor.stdout(control).stderr(Stdio::null());
        children.spawn(supervisor, &process, &self.shelf).map_err(failed)?;
        Ok(process)
    }

    /// One of a session's commands, running or not.
    pub fn find(&self, session: &str, id: &str) -> Result<Process> {
        self.shelf.find(session, id).ok_or_else(|| {
            Code::NotFound.because("this session has no such process, or its log has expired. Use the `process_id` that shell returned.")
        })
    }

    /// The commands that are running in this workspace, whichever process started them.
    pub fn leases(&self) -> Vec<Lease> {
        self.shelf.leases()
    }

    /// Erases the logs and temporary files of commands that have ended.
    pub fn purge(&self) -> Result<()> {
        self.shelf.purge().map_err(|error| Error::io("cannot erase the commands' logs", &error))
    }

    /// How a program would be confined, or why none can run.
    pub fn mechanism(&self) -> Result<Mechanism> {
        self.sandbox(&|| Ok(())).map(|(mechanism, _)| mechanism)
    }

    fn sandbox(&self, interrupt: Interrupt<'_>) -> Result<(Mechanism, View)> {
        let grants = self.workspace.grants();
        let mut view = View::granted(grants, &self.policy);
        let mechanism =
            self.mechanism.get_or_init(|| Mechanism::choose(self.policy.confinement, &view));
        let mechanism = mechanism.clone()?;
        match mechanism {
            Mechanism::None => {}
            Mechanism::Bubblewrap(_) => {
                view.hide_private(grants);
                view.mark(self.survey.marks(grants, interrupt)?);
                view.pin_exceptions()?;
            }
            Mechanism::Landlock => {
                view.hide_private(grants);
                let denied = grants.has_deny_rules().then(|| "a --deny rule".to_owned());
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

impl Children {
    fn spawn(
        &mut self,
        mut supervisor: Command,
        process: &Process,
        shelf: &Shelf,
    ) -> io::Result<()> {
        let lifeline = self.lifeline.take().map_or_else(io::pipe, Ok)?;
        let (watched, _) = self.lifeline.insert(lifeline);
        let mut child = supervisor.stdin(watched.try_clone()?).spawn()?;
        let is_due = self.started.is_multiple_of(TIDY_EVERY);
        self.started += 1;
        let (process, shelf) = (process.clone(), shelf.clone());
        self.reapers.push(thread::Builder::new().name("holdall-reaper".into()).spawn(
            move || {
                let _ = child.wait();
                if is_due || process.log_sizes().iter().sum::<u64>() > LARGE_LOG_BYTES {
                    shelf.tidy();
                }
            },
        )?);
        Ok(())
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        self.lifeline = None;
        self.reapers.drain(..).for_each(|reaper| drop(reaper.join()));
    }
}
