//! A call in progress.

use std::sync::Arc;
use std::time::{Duration, Instant};

use holdall_base::{Code, Error, Result};
use holdall_journal::{Journal, Preview, Session};
use holdall_tree::{Folder, Grants, IfMissing, Mount};
use tokio_util::sync::CancellationToken;

use crate::remarks::Remarks;
use crate::trail::Trail;

/// How a caller follows a call, and stops it.
#[derive(Clone, Default)]
pub struct CallOptions {
    cancel: CancellationToken,
    progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
}

/// A sign that work goes on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    pub done: u64,
    pub total: Option<u64>,
    pub message: String,
}

impl CallOptions {
    /// The call fails with `cancelled` soon after the token is. A commit is never left half done.
    #[must_use]
    pub fn cancel_on(mut self, token: CancellationToken) -> Self {
        self.cancel = token;
        self
    }

    /// `report` runs on the call's own threads, and should not block.
    #[must_use]
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(report));
        self
    }

    #[doc(hidden)]
    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancel
    }
}

/// Decides on a change before it is made. Its error refuses the change.
pub type Approver = Box<dyn Fn(&[Preview]) -> Result<()> + Send + Sync>;

/// Who is calling.
pub struct Caller {
    pub session: Arc<Session>,
    /// The session whose commands and stored state the call uses. It differs from `session` only for
    /// a client that has no lasting name.
    pub keeper: Arc<Session>,
    /// How large the result may be.
    pub result_bytes: u32,
    /// The call comes from the reader page, and not from an agent.
    pub is_for_the_person: bool,
    pub approver: Option<Approver>,
}

pub struct Call {
    pub caller: Caller,
    pub tool: String,
    pub trail: Trail,
    pub remarks: Remarks,
    options: CallOptions,
    /// The grants, once an address has added to them.
    mounted: Option<Grants>,
    started: Instant,
    timeout: Duration,
}

impl Call {
    pub fn new(
        caller: Caller,
        tool: &str,
        timeout: Duration,
        options: CallOptions,
        trail: Trail,
    ) -> Self {
        let (tool, remarks) = (tool.into(), Remarks::default());
        Self {
            caller,
            tool,
            trail,
            remarks,
            options,
            mounted: None,
            started: Instant::now(),
            timeout,
        }
    }

    pub fn session(&self) -> &Arc<Session> {
        &self.caller.session
    }

    pub fn keeper(&self) -> &Session {
        &self.caller.keeper
    }

    pub fn journal(&self) -> &Journal {
        self.caller.session.journal()
    }

    /// The workspace's, with whatever this call has mounted.
    pub fn grants(&self) -> &Grants {
        self.mounted.as_ref().unwrap_or_else(|| self.journal().grants())
    }

    pub fn has_mounted(&self) -> bool {
        self.mounted.is_some()
    }

    /// Adds a folder to the grants, for the rest of this call.
    pub fn mount(&mut self, mount: &Mount, if_missing: IfMissing) -> Result<Folder> {
        let (grants, folder) = self.grants().with_mount(mount, if_missing)?;
        self.mounted = Some(grants);
        Ok(folder)
    }

    /// As [`Call::mount`], for those that exist.
    pub fn mount_all(&mut self, mounts: Vec<Mount>) {
        self.mounted = Some(self.grants().with_mounts(mounts));
    }

    pub fn cancellation(&self) -> &CancellationToken {
        &self.options.cancel
    }

    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn deadline(&self) -> Instant {
        self.started + self.timeout
    }

    /// When an import should give up, so that the guest has time to report on what it got.
    pub fn early_deadline(&self) -> Instant {
        self.started + self.timeout * 9 / 10
    }

    pub fn halfway(&self) -> Instant {
        self.started + self.timeout / 2
    }

    /// Time spent compiling or waiting for a turn is not the tool's.
    pub(crate) fn restart_clock(&mut self) {
        self.started = Instant::now();
    }

    /// Nor is time spent waiting for a person.
    pub fn off_the_clock<T>(&mut self, work: impl FnOnce(&Self) -> T) -> T {
        let (paused, value) = (Instant::now(), work(self));
        self.started += paused.elapsed();
        value
    }

    /// Fails once the call is cancelled or out of time.
    pub fn check(&self) -> Result<()> {
        if self.options.cancel.is_cancelled() {
            Err(self.cancelled())
        } else if Instant::now() >= self.deadline() {
            Err(self.timed_out())
        } else {
            Ok(())
        }
    }

    /// [`Call::check`], for code that knows no calls.
    pub fn interrupt(&self) -> impl Fn() -> Result<()> + Sync {
        || self.check()
    }

    pub(crate) fn cancelled(&self) -> Error {
        Code::Cancelled.because(format!("{} was cancelled.", self.tool))
    }

    pub(crate) fn timed_out(&self) -> Error {
        Code::Timeout.because(format!(
            "{} took more than {:?}. Ask for less at once, or ask the user to raise `call_timeout_ms`.",
            self.tool,
            self.timeout
        ))
    }

    pub fn report(&self, done: u64, total: Option<u64>, message: impl FnOnce() -> String) {
        if let Some(report) = &self.options.progress {
            report(Progress { done, total, message: message() });
        }
    }
}
