//! The routes that a platform watches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::{Json, extract};
use holdall::{Lease, Storage};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::refusal::Refusal;
use crate::state::{State, blocking};

/// Anyone may ask, so the storage is asked no more often than this.
const FRESH: Duration = Duration::from_secs(1);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) async fn ready(state: extract::State<Arc<State>>) -> (StatusCode, &'static str) {
    let mut last = state.readiness.lock().await;
    if last.is_none_or(|(at, _)| at.elapsed() > FRESH) {
        let storage = state.host.settings().storage.clone();
        let checked = blocking(move || storage.iter().try_for_each(Storage::check)).await;
        *last = Some((Instant::now(), checked.is_ok()));
    }
    match last.is_some_and(|(_, is_ready)| is_ready) {
        true => (StatusCode::OK, "ok\n"),
        false => {
            (StatusCode::SERVICE_UNAVAILABLE, "the storage is unavailable; the log has the cause\n")
        }
    }
}

pub(crate) async fn metrics(
    state: extract::State<Arc<State>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    let text =
        for_operator(state.0, &headers, |state| state.metrics.text(&state.tenants.all())).await?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text))
}

pub(crate) async fn activity(
    state: extract::State<Arc<State>>,
    headers: HeaderMap,
) -> Result<Json<Value>, Refusal> {
    for_operator(state.0, &headers, |state| {
        let mut leases = Vec::new();
        for open in state.tenants.all() {
            leases.extend(open.leases().into_iter().map(|Lease { process_id, session, started, .. }| {
                let started = format!("{:.0}", Timestamp::try_from(started).unwrap_or_default());
                json!({"tenant": open.name(), "session": session, "process_id": process_id, "started": started})
            }));
        }
        let (under_way, last_active) = (state.metrics.under_way.get(), state.metrics.last_active.get());
        Json(json!({
            "idle": under_way == 0 && leases.is_empty(),
            "last_active": Timestamp::from_second(last_active).unwrap_or_default().to_string(),
            "requests_under_way": under_way,
            "leases": leases,
        }))
    })
    .await
}

async fn for_operator<T: Send + 'static>(
    state: Arc<State>,
    headers: &HeaderMap,
    tell: fn(&State) -> T,
) -> Result<T, Refusal> {
    state.setup().auth.check_operator(headers)?;
    blocking(move || Ok(tell(&state))).await.map_err(|error| Refusal::for_the_operator(&error))
}
