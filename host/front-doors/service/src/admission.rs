//! Letting a request in: whose it is, whether that tenant has room for it, and its workspace and session.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, MatchedPath};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use holdall::{CancellationToken, Code, Error, Session};
use holdall_mcp::Caller;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::mailbox::Mailbox;
use crate::metrics::{Busy, Metrics};
use crate::open_tenant::OpenTenant;
use crate::refusal::Refusal;
use crate::sessions::{Client, SessionKey, Sessions};
use crate::setup::Setup;
use crate::state::{State, blocking};
use crate::token::token_hash;

const WORKSPACE: &str = "Holdall-Workspace";
const SESSION: &str = "Holdall-Session";
const AGENT: &str = "Holdall-Agent";
const FORK: &str = "Holdall-Fork";
const APPROVER: &str = "Holdall-Approver";
const CLIENT: &str = "Mcp-Session-Id";

/// A request that has been let in.
pub(crate) struct Admitted {
    session: Arc<Session>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) tenant: Arc<OpenTenant>,
    /// Its method and route, for the metrics.
    pub(crate) label: String,
    /// It is cancelled when the service runs out of time to stop.
    pub(crate) cancel: CancellationToken,
    closing: CancellationToken,
    metrics: Metrics,
    place: Arc<(OwnedSemaphorePermit, Busy)>,
}

impl Admitted {
    /// `body_bytes` is how much of its body will be in memory at once.
    pub(crate) async fn new(
        state: &Arc<State>,
        head: &Parts,
        body_bytes: usize,
    ) -> Result<Self, Refusal> {
        let setup = state.setup();
        let tenant = tenant_of(state, &setup, head).await?;
        if body_bytes > setup.options().max_body_bytes {
            return Err(Refusal::too_large(setup.options().max_body_bytes));
        }
        let place = tenant.admit(body_bytes)?;
        let sessions = workspace_of(&setup, &tenant, header(&head.headers, WORKSPACE)?).await?;
        let wrong = |error: Error| Refusal::new(StatusCode::BAD_REQUEST, error.code, error.message);
        let mut session = sessions.join(session_key(head, &tenant)?).map_err(wrong)?;
        if let Some(name) = header(&head.headers, APPROVER)? {
            let mailbox = Mailbox::new(&sessions.workspace, name).map_err(wrong)?;
            session = session.with_approver(move |proposal| mailbox.ask(proposal)).into();
        }
        let route = head.extensions.get::<MatchedPath>().map_or("", |it| it.as_str());
        Ok(Self {
            session,
            sessions,
            tenant,
            label: format!("{} {route}", head.method),
            cancel: state.out_of_time.child_token(),
            closing: state.closing.clone(),
            metrics: state.metrics.clone(),
            place: Arc::new((place, state.metrics.busy())),
        })
    }

    /// While this is kept, the request counts as under way.
    pub(crate) fn hold(&self) -> impl Send + use<> {
        Arc::clone(&self.place)
    }
}

/// For a request whose body is absent or streamed.
impl FromRequestParts<Arc<State>> for Admitted {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, state: &Arc<State>) -> Result<Self, Refusal> {
        Self::new(state, head, 0).await
    }
}

async fn tenant_of(
    state: &Arc<State>,
    setup: &Arc<Setup>,
    head: &Parts,
) -> Result<Arc<OpenTenant>, Refusal> {
    let name = setup.auth.tenant(&head.headers).await?;
    if let Some(open) = state.tenants.if_open(setup, &name) {
        return Ok(open);
    }
    let (state, setup, own_name) = (Arc::clone(state), Arc::clone(setup), name.clone());
    let opened = blocking(move || state.tenants.open(&setup, &own_name)).await;
    opened.map_err(|error| cannot_open(name.as_deref().unwrap_or_default(), &error))?.ok_or_else(
        || {
            Refusal::new(
                StatusCode::FORBIDDEN,
                Code::Denied,
                "the token names no tenant of this service. Ask its operator to add it.",
            )
        },
    )
}

async fn workspace_of(
    setup: &Setup,
    tenant: &Arc<OpenTenant>,
    name: Option<&str>,
) -> Result<Arc<Sessions>, Refusal> {
    let record = match name {
        None if tenant.terms.policy.roots.is_empty() && setup.roster().is_some() => {
            return Err(Code::InvalidArgument
                .because(format!("name a workspace, in the header {WORKSPACE}."))
                .into());
        }
        None => None,
        Some(name) => {
            let found = setup.roster().map_or(Ok(None), |it| it.workspace(tenant.name(), name));
            let found = found.map_err(|it| {
                if it.code == Code::InvalidArgument {
                    it.into()
                } else {
                    cannot_open(tenant.name(), &it)
                }
            })?;
            let cause = || {
                format!(
                    "there is no workspace {name:?}, or it has expired. Ask the operator for one."
                )
            };
            Some(
                found
                    .filter(|it| !it.has_expired())
                    .ok_or_else(|| Refusal::new(StatusCode::GONE, Code::NotFound, cause()))?,
            )
        }
    };
    if let Some(open) = tenant.if_open(record.as_ref()) {
        return Ok(open);
    }
    let own = Arc::clone(tenant);
    blocking(move || own.open(record)).await.map_err(|error| cannot_open(tenant.name(), &error))
}

fn cannot_open(tenant: &str, error: &Error) -> Refusal {
    Refusal::for_the_operator(
        &error.code.because(format!("for the tenant {tenant:?}, {}", error.message)),
    )
}

fn session_key(head: &Parts, tenant: &OpenTenant) -> Result<SessionKey, Refusal> {
    let named = |name| header(&head.headers, name).map(|it| it.map(String::from));
    // The id is the client's to keep, and a session's name is shown in the log.
    let identified = named(CLIENT)?.map(|id| Client::Identified(token_hash(&id)[..16].into()));
    Ok(SessionKey {
        name: named(SESSION)?.or_else(|| tenant.terms.session.clone()),
        agent: named(AGENT)?.or_else(|| tenant.terms.agent.clone()),
        fork: named(FORK)?,
        client: identified.or_else(|| head.extensions.get().cloned()),
    })
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>, Refusal> {
    let wrong = |_| Code::InvalidArgument.because(format!("{name} must be UTF-8.")).into();
    headers.get(name).map(|it| str::from_utf8(it.as_bytes()).map_err(wrong)).transpose()
}

impl Caller for Admitted {
    fn session(&self) -> &Session {
        &self.session
    }

    fn turns(&self) -> &Semaphore {
        &self.tenant.turns
    }

    fn shutdown(&self) -> CancellationToken {
        self.closing.clone()
    }

    fn note(&self, tool: &str, failure: Option<Code>, duration: Duration) {
        self.metrics.note_call(self.tenant.name(), tool, failure, duration);
    }
}
