//! Holdall as an HTTP service: MCP at `/mcp`, for one user or for many tenants.
//!
//! A request passes `guard` (where it comes from), `auth` (whose it is) and `tenants` (that
//! tenant's limits and session), and `holdall-mcp` answers it. `history` has the routes for checkpoints
//! and forks, and `operations` those that a platform watches.

mod admission;
mod auth;
mod guard;
mod history;
mod jwt;
mod listen;
mod mcp;
mod metrics;
mod operations;
mod options;
mod refusal;
mod state;
mod tenants;
mod token;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::routing::{any, get};
use axum::{Router, middleware};
use holdall::{CancellationToken, Code, Error, Host, Result};
use holdall_mcp::Endpoint;

use self::auth::Auth;
pub use self::auth::token_hash;
use self::metrics::Metrics;
pub use self::options::{JwtOptions, Options};
use self::state::{Readiness, State, blocking};
use self::tenants::Tenants;
pub use self::tenants::{Directory, Tenant};
pub use self::token::Admission;

/// How often idle sessions, idle tenants and erased tenants' caches are let go.
const TIDY_EVERY: Duration = Duration::from_secs(10);
/// Every running call has one, besides those that open tenants.
const SPARE_THREADS: usize = 512;

/// A service that has its port.
pub struct Service {
    listener: TcpListener,
    state: Arc<State>,
}

impl Service {
    /// `host` is the one from which the directory makes each tenant's.
    pub fn bind(
        address: SocketAddr,
        host: Host,
        options: Options,
        directory: impl Directory + 'static,
    ) -> Result<Self> {
        options.check()?;
        let auth = Auth::new(&options, &directory)?;
        if auth.is_open() && !address.ip().is_loopback() {
            return Err(Code::InvalidArgument.because(format!(
                "{address} can be reached from other machines, so it needs a token. Drop --no-auth, or listen on 127.0.0.1."
            )));
        }
        let listener = TcpListener::bind(address).map_err(|error| {
            Code::Io
                .because(format!("cannot listen on {address}: {error}. Choose another address."))
        })?;
        let out_of_time = CancellationToken::new();
        let state = State {
            tenants: Tenants::new(Box::new(directory), options.max_body_bytes),
            endpoint: Endpoint::new(out_of_time.clone()),
            metrics: Metrics::new(),
            readiness: Readiness::default(),
            closing: CancellationToken::new(),
            out_of_time,
            host,
            options,
            auth,
        };
        Ok(Self { listener, state: state.into() })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        self.listener.local_addr().map_err(|error| Error::io("the listener", &error))
    }

    /// Serves until SIGTERM or SIGINT. Requests under way then get [`Options::shutdown_timeout_ms`].
    /// `on_ready` is called once signals are being heard.
    pub fn run(self, on_ready: impl FnOnce()) -> Result<()> {
        let (Self { listener, state }, failed) = (self, |error| Error::io("cannot serve", &error));
        let threads = SPARE_THREADS + state.host.settings().max_concurrent_calls as usize;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .max_blocking_threads(threads)
            .enable_all()
            .build()
            .map_err(failed)?;
        runtime.spawn(tidy(Arc::clone(&state)));
        let served = runtime.block_on(listen::serve(listener, routes(&state), &state, on_ready));
        // Only a call that is compiling does not notice its cancellation.
        runtime.shutdown_timeout(Duration::from_secs(2));
        state.tenants.close();
        served.map_err(failed)
    }
}

fn routes(state: &Arc<State>) -> Router {
    let options = Arc::new(state.options.clone());
    let metadata = get(auth::metadata).with_state(Arc::clone(&options));
    Router::new()
        .route("/mcp", any(mcp::answer))
        .route(auth::METADATA, metadata.clone())
        .route(&format!("{}/mcp", auth::METADATA), metadata)
        .route("/metrics", get(operations::metrics))
        .route("/activity", get(operations::activity))
        .merge(history::routes())
        .layer(guard::cors(&state.options))
        .layer(middleware::from_fn_with_state(options, guard::check))
        // These tell nothing, and a platform asks them under any name.
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(operations::ready))
        .with_state(Arc::clone(state))
}

async fn tidy(state: Arc<State>) {
    loop {
        let state = Arc::clone(&state);
        let tidied = blocking(move || {
            state.tenants.tidy();
            state.host.drop_erased_caches()
        });
        if let Err(error) = tidied.await {
            tracing::warn!("{error}");
        }
        tokio::time::sleep(TIDY_EVERY).await;
    }
}
