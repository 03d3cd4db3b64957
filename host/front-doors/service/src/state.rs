//! What all requests share.

use std::time::Instant;

use holdall::{CancellationToken, Code, Host, Result};
use holdall_mcp::Endpoint;
use tokio::sync::Mutex;

use crate::auth::Auth;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::tenants::Tenants;

pub(crate) struct State {
    pub(crate) host: Host,
    pub(crate) options: Options,
    pub(crate) auth: Auth,
    pub(crate) tenants: Tenants,
    pub(crate) endpoint: Endpoint,
    pub(crate) metrics: Metrics,
    pub(crate) readiness: Readiness,
    /// No new connection is taken.
    pub(crate) closing: CancellationToken,
    /// Calls are cancelled.
    pub(crate) out_of_time: CancellationToken,
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|_| Err(Code::Internal.because("the service failed. Report this bug.")))
}

/// The last look at the storage.
#[derive(Default)]
pub(crate) struct Readiness(pub(crate) Mutex<Option<(Instant, bool)>>);
