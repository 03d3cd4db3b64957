//! Files, searches and commands as data, for a program. They pass the policy, the journal, the quotas and the audit log
//! as the tools do.

mod archives;
mod changing;
mod commands;
mod reading;
mod searching;
mod unpacking;

use std::path::PathBuf;
use std::time::Instant;

use holdall_addresses::{Addresses, Purpose, Target};
use holdall_base::{Interrupt, Patience};
use holdall_engine::{Intent, Trail};
use holdall_tree::{Follow, Grants, Handle};

pub use holdall_journal::Condition;

pub use self::archives::pack_folder;
pub use self::commands::{Command, Finished};
pub use self::reading::{Download, Entry, EntryKind};
pub use self::searching::{Found, Glob, GlobMatch, Grep, GrepMatch};
pub use self::unpacking::unpack_into_folder;
use crate::{CancellationToken, Code, Result, Session, priority};

/// What a program can do in a session without a tool. A path is as a tool takes it, and may be an address.
///
/// ```no_run
/// # fn example(session: holdall::Session) -> holdall::Result<()> {
/// let api = session.api();
/// api.write_bytes("in/data.csv", b"a,b\n")?;
/// let mut stdout = Vec::new();
/// let finished = api.run(holdall::api::Command::shell("wc -l in/*"), &mut stdout, &mut std::io::sink())?;
/// assert_eq!(finished.exit_code, Some(0));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Api<'a> {
    session: &'a Session,
    cancel: CancellationToken,
}

/// One operation that is under way.
struct Work<'a> {
    session: &'a Session,
    /// The workspace's, with the mounts of the addresses that it has named.
    grants: Grants,
    has_mounted: bool,
    interrupt: Interrupt<'a>,
    trail: &'a Trail,
}

impl Session {
    pub fn api(&self) -> Api<'_> {
        Api { session: self, cancel: CancellationToken::new() }
    }
}

impl Api<'_> {
    /// Its operations fail with `cancelled` once the token is, and a command is ended.
    #[must_use]
    pub fn cancel_on(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// The audit log and history have it as a tool of this `name`.
    fn work<T>(&self, name: &str, act: impl FnOnce(&mut Work<'_>) -> Result<T>) -> Result<T> {
        let interrupt = || match self.cancel.is_cancelled() {
            true => Err(Code::Cancelled.because(format!("{name} was cancelled."))),
            false => Ok(()),
        };
        let (session, workspace) = (self.session, self.session.workspace());
        session.audited(name, |trail| {
            let grants = workspace.journal.grants();
            grants.follow_roots();
            // A change insists on this for itself. Reading must stay possible.
            if let Err(error) = workspace.recover(&interrupt) {
                tracing::warn!("{error}");
            }
            act(&mut Work {
                session,
                grants: grants.clone(),
                has_mounted: false,
                interrupt: &interrupt,
                trail,
            })
        })
    }
}

impl Work<'_> {
    fn target(&mut self, text: &str, purpose: Purpose) -> Result<Target> {
        let workspace = self.session.workspace();
        let patience = Patience {
            deadline: Instant::now() + workspace.host.settings().call_timeout,
            interrupt: self.interrupt,
        };
        self.has_mounted |= text.contains("://");
        workspace.capabilities.get::<Addresses>().target(
            text,
            purpose,
            self.session.family(),
            &mut self.grants,
            patience,
        )
    }

    fn path(&mut self, text: &str, purpose: Purpose) -> Result<PathBuf> {
        match self.target(text, purpose)? {
            Target::Path(path) => Ok(path),
            Target::Made(_) => Err(Code::Unsupported
                .because(format!("{text} is neither a file nor a folder. Read it."))),
        }
    }

    fn open(&mut self, text: &str, purpose: Purpose) -> Result<Handle> {
        self.noted(text, Intent::Read, |work| match work.target(text, purpose)? {
            Target::Path(path) => work.grants.open_place(&work.grants.locate(&path, Follow::Yes)?),
            Target::Made(file) => Ok(Handle::File(file)),
        })
    }

    /// Puts the outcome for a path in the audit log.
    fn noted<T>(
        &mut self,
        text: &str,
        intent: Intent,
        act: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let result = act(self);
        self.trail.note(text, intent, &result);
        result
    }

    /// For what may take long. A tenant's then yields to other tenants' brief calls.
    fn yielding<T: Send>(&self, act: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if self.session.workspace().host.0.turns.is_some() {
            priority::at_low_priority(act)
        } else {
            act()
        }
    }
}
