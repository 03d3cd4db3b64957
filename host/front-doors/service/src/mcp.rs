//! `/mcp`.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{self, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use holdall::{Code, Session};
use holdall_mcp::Caller;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::block_in_place;
use tracing::Instrument;

use crate::auth::token_hash;
use crate::metrics::{Busy, Metrics};
use crate::refusal::Refusal;
use crate::state::{State, blocking};
use crate::tenants::{Client, Open, SessionKey};

const SESSION: &str = "Holdall-Session";
const AGENT: &str = "Holdall-Agent";
const CLIENT: &str = "Mcp-Session-Id";
const SMALL_BODY_BYTES: usize = 64 << 10;
const MAX_VALUES: usize = 100_000;
const BODY_PATIENCE: Duration = Duration::from_secs(60);

/// A request that has been let in.
struct Admitted {
    open: Arc<Open>,
    session: Arc<Session>,
    metrics: Metrics,
    _place: OwnedSemaphorePermit,
    _busy: Busy,
}

pub(crate) async fn answer(state: extract::State<Arc<State>>, request: Request) -> Response {
    // A collector can join our spans to the caller's trace by this.
    let traceparent =
        request.headers().get("traceparent").and_then(|it| it.to_str().ok()?.get(..55));
    let span = tracing::info_span!("request", traceparent);
    let response = admit(&state, request).instrument(span).await.into_response();
    state.metrics.note_response(response.status());
    response
}

async fn admit(state: &Arc<State>, request: Request) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let open = open(state, state.auth.tenant(&head.headers).await?).await?;
    let limit = state.options.max_body_bytes;
    let length = body.size_hint().exact().map_or(limit, |it| it.try_into().unwrap_or(usize::MAX));
    if length > limit {
        return Err(too_large(limit));
    }
    let place = open.admit(length)?;
    let session = open.session(session_key(&head)?);
    let admitted = Admitted {
        session: session
            .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error.code, error.message))?,
        metrics: state.metrics.clone(),
        _place: place,
        _busy: state.metrics.busy(),
        open,
    };
    let body = read(body, limit).await?;
    let is_large = body.len() > SMALL_BODY_BYTES;
    let mut answer = pin!(async {
        check_values(&body)?;
        Ok(state.endpoint.answer(Arc::new(admitted), head, body).await.into_response())
    });
    // Parsing it takes long enough to hold up the other requests of this thread.
    poll_fn(|context| {
        if is_large {
            block_in_place(|| answer.as_mut().poll(context))
        } else {
            answer.as_mut().poll(context)
        }
    })
    .await
}

async fn open(state: &Arc<State>, tenant: Option<String>) -> Result<Arc<Open>, Refusal> {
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
    Ok(SessionKey { name: named(SESSION)?, agent: named(AGENT)?, client })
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

async fn read(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    match tokio::time::timeout(BODY_PATIENCE, Limited::new(body, limit).collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large(limit)),
        _ => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            Code::Timeout,
            "the request did not arrive whole. Send it again.",
        )),
    }
}

fn check_values(json: &[u8]) -> Result<(), Refusal> {
    let message = || format!("a request may have {MAX_VALUES} JSON values. Send less.");
    (holdall::count_json_values(json) <= MAX_VALUES)
        .then_some(())
        .ok_or_else(|| Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, Code::TooLarge, message()))
}

fn too_large(limit: usize) -> Refusal {
    let message = format!(
        "a request may have {limit} bytes. Send less, or ask the operator to raise `max_body_bytes`."
    );
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, Code::TooLarge, message)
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
