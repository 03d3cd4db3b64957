//! What shell commands and errands share in one workspace.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use holdall_base::{Code, Error, Result};
use holdall_journal::Journal;
use holdall_store::Retention;
use holdall_tree::{ProgramPolicy, create_private_folder};

use crate::command_logs::{CommandLogs, Lease};
use crate::mechanism::Mechanism;
use crate::messages::{Connection, Network, Setup, Wall};
use crate::process::Process;
use crate::programs::{self, Missing};
use crate::short_paths;
use crate::supervisors::Supervisors;
use crate::view::{Rule, TMP, View};

/// Dropping it ends its commands, and waits for that.
pub struct Runner {
    /// It is dropped first, while the journal's folder is still there.
    pub(crate) supervisors: Mutex<Supervisors>,
    pub(crate) journal: Arc<Journal>,
    pub(crate) policy: ProgramPolicy,
    pub(crate) logs: CommandLogs,
    pub(crate) on_connection: OnConnection,
    helper: Option<PathBuf>,
    history_bytes: u64,
    mechanism: OnceLock<Result<Mechanism>>,
}

/// Hears of each connection that a session's commands ask for, with the session's name.
pub(crate) type OnConnection = Arc<dyn Fn(&str, Connection) + Send + Sync>;

pub struct RunnerOptions {
    pub policy: ProgramPolicy,
    /// A program that calls [`supervise_if_asked`](crate::supervise_if_asked).
    pub helper: Option<PathBuf>,
    pub retention: Retention,
    pub on_connection: OnConnection,
}

impl Runner {
    pub fn new(
        journal: Arc<Journal>,
        RunnerOptions { policy, helper, retention, on_connection }: RunnerOptions,
    ) -> Self {
        Self {
            supervisors: Mutex::default(),
            logs: CommandLogs::new(journal.own_dir(), retention, journal.is_shared()),
            journal,
            policy,
            on_connection,
            helper,
            history_bytes: retention.max_bytes,
            mechanism: OnceLock::new(),
        }
    }

    /// The folder that a session's commands can always change.
    pub fn scratch(&self, session: &str) -> Result<PathBuf> {
        self.logs.scratch(session).map_err(|error| Error::io("cannot make a folder", &error))
    }

    /// The commands of some sessions, running or not.
    pub fn commands(&self, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Process> {
        self.logs.of_sessions(is_wanted)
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
        holdall_base::locked(&self.supervisors).end_idle();
        self.logs.purge().map_err(|error| Error::io("cannot erase the commands' logs", &error))
    }

    /// How a program would be confined, or why none can run.
    pub fn mechanism(&self) -> Result<Mechanism> {
        self.mechanism
            .get_or_init(|| Mechanism::choose(self.policy.confinement, &self.granted()))
            .clone()
    }

    /// What keeps bubblewrap from working here, and the remedy.
    pub fn why_not_bubblewrap(&self) -> Option<String> {
        cfg_select! {
            target_os = "linux" => Mechanism::why_not_bubblewrap(&self.granted()),
            _ => None,
        }
    }

    /// A program by the path under which it was found, since one program may answer to many names.
    pub fn find_program(&self, name: &str) -> std::result::Result<PathBuf, Missing> {
        programs::find(name, &self.granted())
    }

    pub(crate) fn helper(&self) -> Result<&Path> {
        self.helper.as_deref().ok_or_else(|| {
            Code::Unsupported
                .because("programs need a helper to supervise them. The embedder must set one.")
        })
    }

    pub(crate) fn granted(&self) -> View {
        View::granted(self.journal.grants(), &self.policy)
    }

    /// A sandbox with no network, which shows `view` less what is private. Its programs write freely in `scratch`
    /// and in the folders of `own`.
    pub(crate) fn setup(
        &self,
        mechanism: Mechanism,
        mut view: View,
        scratch: PathBuf,
        own: &[&Path],
    ) -> io::Result<Setup> {
        let grants = self.journal.grants();
        grants.private().iter().for_each(|path| view.hide(path));
        view.guard_overlaps(grants);
        view.0.extend(own.iter().chain([&&*scratch]).map(|path| (path.into(), Rule::Write)));
        let wall = match mechanism {
            Mechanism::Bubblewrap(program) => Wall::Bubblewrap(program.into()),
            Mechanism::Landlock => Wall::Landlock,
            Mechanism::Seatbelt(program) => Wall::Seatbelt(program.into()),
            Mechanism::None => Wall::None,
        };
        let shows_roots = grants.roots_on_disk().any(|(root, _)| view.rule_for(root).is_some());
        let has_secrets = view.hides_anything() || shows_roots && grants.has_deny_rules();
        if let Wall::Bubblewrap(_) = wall {
            view.add_private_tmp();
        }
        for name in ["tmp", "shm"] {
            // A command may have put a link in its place.
            let folder = scratch.join(name);
            if !folder.symlink_metadata().is_ok_and(|it| it.is_dir()) {
                let _ = std::fs::remove_file(&folder);
                create_private_folder(&folder)?;
            }
        }
        let tmp = match view.rule_for(TMP.as_ref()) {
            Some(Rule::Temporary) => TMP.into(),
            _ => short_paths::link_to(&scratch.join("tmp")).unwrap_or_else(|| scratch.join("tmp")),
        };
        // No real session's name has a control character in it.
        let copies =
            matches!(wall, Wall::Seatbelt(_)).then(|| self.logs.scratch("\ncopies")).transpose()?;
        Ok(Setup {
            wall,
            copies: copies.map(Into::into),
            view,
            network: Network::None,
            limits: self.policy.limits,
            rules: grants.describe(),
            layers: grants
                .layers()
                .into_iter()
                .filter(|it| shows_roots && grants.is_on_disk(it.root()))
                .cloned()
                .collect(),
            has_secrets,
            state: self.journal.own_dir().canonicalize()?.into(),
            scratch: scratch.into(),
            tmp: tmp.into(),
            git: self.find_program("git").ok().map(Into::into),
            outer_git_dir: None,
            allow_denied_in_git: self.policy.allow_denied_in_git,
            home: None,
            history_bytes: self.history_bytes,
        })
    }
}
