//! What all requests share.

use std::sync::Arc;
use std::time::Instant;

use holdall::{CancellationToken, Code, Host, Result};
use holdall_base::locked;
use holdall_mcp::Endpoint;

use crate::metrics::Metrics;
use crate::setup::Setup;
use crate::tenants::Tenants;
use crate::{Directory, Roster};

/// Reads the configuration.
pub(crate) type Load = Box<dyn Fn() -> Result<Box<dyn Directory>> + Send + Sync>;

pub(crate) struct State {
    pub(crate) host: Host,
    pub(crate) load: Load,
    pub(crate) setup: std::sync::Mutex<Arc<Setup>>,
    pub(crate) roster: Roster,
    pub(crate) tenants: Tenants,
    pub(crate) endpoint: Endpoint,
    pub(crate) metrics: Metrics,
    /// The last look at the storage, and whether it answered.
    pub(crate) readiness: tokio::sync::Mutex<Option<(Instant, bool)>>,
    /// No new connection is taken.
    pub(crate) closing: CancellationToken,
    /// Calls are cancelled.
    pub(crate) out_of_time: CancellationToken,
}

impl State {
    pub(crate) fn setup(&self) -> Arc<Setup> {
        Arc::clone(&locked(&self.setup))
    }

    /// If the configuration is wrong now, the earlier one stays in force.
    pub(crate) fn reload(&self) {
        match (self.load)().and_then(|it| Setup::new(it, &self.roster)) {
            Ok(setup) => {
                *locked(&self.setup) = setup.into();
                self.tenants.tidy(&self.setup());
                tracing::info!("the configuration is reloaded");
            }
            Err(error) => tracing::error!("the configuration is not reloaded: {error}"),
        }
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|_| Err(Code::Internal.because("the service failed. Report this bug.")))
}
