//! Holdall as an HTTP service, for one user or for many tenants.
//!
//! A request passes `guard` (where it comes from), `auth` (whose it is) and `admission` (that tenant's limits, its workspace
//! and its session). Then `mcp` answers it for a model, or `api` for a program. `operator` has the routes that make tenants and
//! workspaces, which the `roster` stores, and `watching` those that a platform watches.

mod admission;
mod api;
mod auth;
mod bodies;
mod directory;
mod guard;
mod jwt;
mod listen;
mod mailbox;
mod mcp;
mod metrics;
mod open_tenant;
mod operator;
mod options;
mod refusal;
mod roster;
mod sessions;
mod setup;
mod state;
mod streaming;
mod tenants;
mod token;
mod watching;

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::header::CONTENT_TYPE;
use axum::routing::{any, get};
use axum::{Router, extract, middleware};
use holdall::{CancellationToken, Code, Error, Host, Result};
use holdall_mcp::Endpoint;

pub use self::directory::{Directory, Tenant};
use self::metrics::Metrics;
pub use self::open_tenant::with_root;
use self::operator::Operator;
pub use self::options::{JwtOptions, Options};
pub use self::roster::{Limits, Roster, WorkspaceRecord};
use self::setup::Setup;
use self::state::{State, blocking};
use self::tenants::Tenants;
pub use self::token::{Admission, new_token, token_hash};

const OPENAPI: &str = include_str!("../openapi.yaml");
/// How often idle sessions and tenants, expired workspaces and erased ones' caches are let go.
const TIDY_EVERY: Duration = Duration::from_secs(10);
/// Every running call has one, besides those that open tenants.
const SPARE_THREADS: usize = 512;

/// A service that has its port.
pub struct Service {
    listener: TcpListener,
    state: Arc<State>,
}

impl Service {
    /// `host` is the one from which the directory makes each tenant's. `load` reads the configuration, now and at each SIGHUP.
    pub fn bind(
        address: SocketAddr,
        host: Host,
        load: impl Fn() -> Result<Box<dyn Directory>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let roster = Roster::new(&host.settings().service_dir()?);
        let setup = Setup::new(load()?, &roster)?;
        if setup.auth.is_open() && !address.ip().is_loopback() {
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
            load: Box::new(load),
            setup: Mutex::new(setup.into()),
            tenants: Tenants::default(),
            endpoint: Endpoint::new(out_of_time.clone()),
            metrics: Metrics::new(),
            readiness: None.into(),
            closing: CancellationToken::new(),
            out_of_time,
            roster,
            host,
        };
        Ok(Self { listener, state: state.into() })
    }

    /// Cancelling it stops the service, as SIGTERM does.
    pub fn stopper(&self) -> CancellationToken {
        self.state.closing.clone()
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
        if let Some(storage) = state.host.settings().storage.clone() {
            runtime.spawn_blocking(move || {
                storage.upgrade().inspect_err(|error| tracing::warn!("{error}"))
            });
        }
        runtime.spawn(tidy(Arc::clone(&state)));
        let served = runtime.block_on(listen::serve(listener, routes(&state), &state, on_ready));
        // Only a call that is compiling does not notice its cancellation.
        runtime.shutdown_timeout(Duration::from_secs(2));
        state.tenants.close();
        served.map_err(failed)
    }
}

fn routes(state: &Arc<State>) -> Router {
    let metadata =
        get(async |state: extract::State<Arc<State>>| auth::metadata(state.setup().options()));
    Router::new()
        .route("/mcp", any(mcp::answer))
        .route(auth::METADATA, metadata.clone())
        .route(&format!("{}/mcp", auth::METADATA), metadata)
        .route("/metrics", get(watching::metrics))
        .route("/activity", get(watching::activity))
        .route("/openapi.yaml", get(async || ([(CONTENT_TYPE, "application/yaml")], OPENAPI)))
        .merge(api::routes())
        .merge(operator::routes())
        .layer(guard::cors(Arc::clone(state)))
        .layer(middleware::from_fn_with_state(Arc::clone(state), guard::check))
        // These tell nothing, and a platform asks them under any name.
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(watching::ready))
        .with_state(Arc::clone(state))
}

async fn tidy(state: Arc<State>) {
    loop {
        let state = Arc::clone(&state);
        let tidied = blocking(move || {
            Operator::of(&state).erase_expired();
            state.tenants.tidy(&state.setup());
            state.host.drop_erased_caches()
        });
        if let Err(error) = tidied.await {
            tracing::warn!("{error}");
        }
        tokio::time::sleep(TIDY_EVERY).await;
    }
}
