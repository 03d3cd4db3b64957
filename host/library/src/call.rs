//! A call in progress.

use std::sync::Arc;
use std::time::{Duration, Instant};

use holdall_workspace::Grants;

use crate::audit::Trail;
use crate::notices::Notices;
use crate::{CancellationToken, Code, Error, Result, Session, Settings};

/// How a caller follows a call, and stops it.
#[derive(Clone, Default)]
pub struct CallOptions {
    pub(crate) cancel: CancellationToken,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// It comes from the reader page: no budget and no pause apply, and internal tools are found.
    pub(crate) is_for_the_person: bool,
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
}

pub(crate) struct Call {
    pub(crate) session: Session,
    pub(crate) tool: String,
    pub(crate) trail: Trail,
    pub(crate) notices: Notices,
    pub(crate) options: CallOptions,
    /// The grants, once an address has added to them.
    pub(crate) mounted: Option<Arc<Grants>>,
    started: Instant,
    timeout: Duration,
}

impl Call {
    pub(crate) fn new(
        session: Session,
        tool: &str,
        min_timeout: Duration,
        options: CallOptions,
        trail: Trail,
    ) -> Self {
        let timeout = session.workspace().host.0.settings.call_timeout.max(min_timeout);
        Self {
            session,
            tool: tool.into(),
            trail,
            notices: Notices::default(),
            options,
            mounted: None,
            started: Instant::now(),
            timeout,
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.session.workspace().host.0.settings
    }

    pub(crate) fn grants(&self) -> &Grants {
        self.mounted.as_deref().unwrap_or_else(|| self.session.workspace().inner.grants())
    }

    pub(crate) fn age(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn deadline(&self) -> Instant {
        self.started + self.timeout
    }

    /// When an import should give up, so that the guest has time to report on what it got.
    pub(crate) fn early_deadline(&self) -> Instant {
        self.started + self.timeout * 9 / 10
    }

    pub(crate) fn halfway(&self) -> Instant {
        self.started + self.timeout / 2
    }

    /// Time spent compiling or waiting for a turn is not the tool's.
    pub(crate) fn restart_clock(&mut self) {
        self.started = Instant::now();
    }

    /// Nor is time spent waiting for a person.
    pub(crate) fn off_the_clock<T>(&mut self, work: impl FnOnce(&Self) -> T) -> T {
        let (paused, value) = (Instant::now(), work(self));
        self.started += paused.elapsed();
        value
    }

    /// Fails once the call is cancelled or out of time.
    pub(crate) fn check(&self) -> Result<()> {
        if self.options.cancel.is_cancelled() {
            Err(self.cancelled())
        } else if Instant::now() >= self.deadline() {
            Err(self.timed_out())
        } else {
            Ok(())
        }
    }

    /// [`Call::check`], for code that knows no calls.
    pub(crate) fn interrupt(&self) -> impl Fn() -> Result<()> + Sync {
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

    pub(crate) fn report(&self, done: u64, total: Option<u64>, message: impl FnOnce() -> String) {
        if let Some(report) = &self.options.progress {
            report(Progress { done, total, message: message() });
        }
    }
}
