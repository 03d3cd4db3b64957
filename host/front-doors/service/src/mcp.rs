//! `/mcp`.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{self, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use holdall::Code;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::task::block_in_place;
use tracing::Instrument;

use crate::admission::{Admitted, tenant_of};
use crate::refusal::Refusal;
use crate::state::State;

const SMALL_BODY_BYTES: usize = 64 << 10;
const MAX_VALUES: usize = 100_000;
const BODY_PATIENCE: Duration = Duration::from_secs(60);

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
    let open = tenant_of(state, &head).await?;
    let limit = state.options.max_body_bytes;
    let length = body.size_hint().exact().map_or(limit, |it| it.try_into().unwrap_or(usize::MAX));
    if length > limit {
        return Err(too_large(limit));
    }
    let admitted = Admitted::new(state, open, &head, length)?;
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
