//! `/mcp`.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;

use axum::extract::{self, Request};
use axum::response::{IntoResponse, Response};
use tokio::task::block_in_place;
use tracing::Instrument;

use crate::bodies::{admit_whole, check_values};
use crate::refusal::Refusal;
use crate::state::State;

const SMALL_BODY_BYTES: usize = 64 << 10;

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
    let (admitted, head, body) = admit_whole(state, request).await?;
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
