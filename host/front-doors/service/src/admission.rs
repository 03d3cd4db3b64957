//! Letting a request in: whose it is, whether that tenant has room for it, and its session.

use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use holdall::{Code, Session};
use holdall_mcp::Caller;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::auth::token_hash;
use crate::metrics::{Busy, Metrics};
use crate::refusal::Refusal;
use crate::state::{State, blocking};
use crate::tenants::{Client, Open, SessionKey};

const SESSION: &str = "Holdall-Session";
const AGENT: &str = "Holdall-Agent";
const FORK: &str = "Holdall-Fork";
const CLIENT: &str = "Mcp-Session-Id";

/// A request that has been let in.
pub(crate) struct Admitted {
    open: Arc<Open>,
    session: Arc<Session>,
    metrics: Metrics,
    _place: OwnedSemaphorePermit,
    _busy: Busy,
}

impl Admitted {
    /// `open` is from [`tenant_of`].
    pub(crate) fn new(
        state: &State,
        open: Arc<Open>,
        head: &Parts,
        body_bytes: usize,
    ) -> Result<Self, Refusal> {
        let place = open.admit(body_bytes)?;
        let session = open.session(session_key(head)?);
        Ok(Self {
            session: session.map_err(|error| {
                Refusal::new(StatusCode::BAD_REQUEST, error.code, error.message)
            })?,
            metrics: state.metrics.clone(),
            _place: place,
            _busy: state.metrics.busy(),
            open,
        })
    }
}

pub(crate) async fn tenant_of(state: &Arc<State>, head: &Parts) -> Result<Arc<Open>, Refusal> {
    let tenant = state.auth.tenant(&head.headers).await?;
    if let Some(open) = state.tenants.if_open(&tenant) {
        return Ok(open);
    }
    let state = Arc::clone(state);
    let opened = blocking(move || {
        state.tenants.open(&tenant).map_err(|it| {
            it.code.because(format!(
                "for the tenant {:?}, {}",
                tenant.unwrap_or_default(),
                it.message
            ))
        })
    })
    .await;
    opened.map_err(|error| Refusal::for_the_operator(&error))?.ok_or_else(|| {
        Refusal::new(
            StatusCode::FORBIDDEN,
            Code::Denied,
            "the token names no tenant of this service. Ask its operator to add it.",
        )
    })
}

fn session_key(head: &Parts) -> Result<SessionKey, Refusal> {
    let named = |name| header(&head.headers, name).map(|it| it.map(String::from));
    // The id is the client's to keep, and a session's name is shown in the log.
    let identified = named(CLIENT)?.map(|id| Client::Identified(token_hash(&id)[..16].into()));
    let client = identified.or_else(|| head.extensions.get().cloned());
    Ok(SessionKey { name: named(SESSION)?, agent: named(AGENT)?, fork: named(FORK)?, client })
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>, Refusal> {
    let wrong = |_| {
        Refusal::new(
            StatusCode::BAD_REQUEST,
            Code::InvalidArgument,
            format!("{name} must be UTF-8."),
        )
    };
    headers.get(name).map(|it| str::from_utf8(it.as_bytes()).map_err(wrong)).transpose()
}

impl Caller for Admitted {
    fn session(&self) -> &Session {
        &self.session
    }

    fn turns(&self) -> &Semaphore {
        &self.open.turns
    }

    fn note(&self, tool: &str, failure: Option<Code>, duration: Duration) {
        self.metrics.note_call(self.open.name(), tool, failure, duration);
    }
}
