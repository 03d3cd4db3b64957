//! Hearing of the changes that wait for a verdict, and giving one. Neither takes a turn, since those changes hold them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::{self, Path};
use axum::http::StatusCode;
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::Value;

use super::{Answer, Routes};
use crate::admission::Admitted;
use crate::bodies::{Arguments, WithJson};
use crate::mailbox::{self, Mailbox, TICK};
use crate::refusal::Refusal;
use crate::state::{State, blocking};

/// Proxies drop a connection that is silent for a minute.
const MAX_WAIT: Duration = Duration::from_secs(50);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wait {
    #[serde(default)]
    wait_ms: u64,
}

pub(super) fn routes() -> Routes {
    Routes::new()
        .route("/approvals/{approver}", get(pending))
        .route("/approvals/{approver}/{id}", post(answer))
}

async fn pending(
    state: extract::State<Arc<State>>,
    admitted: Admitted,
    Path(approver): Path<String>,
    Arguments(wait): Arguments<Wait>,
) -> Answer<Vec<Value>> {
    let mailbox = Mailbox::new(&admitted.sessions.workspace, &approver)?;
    // Waiting must not keep the service from counting as idle.
    drop(admitted);
    let deadline = Instant::now() + Duration::from_millis(wait.wait_ms).min(MAX_WAIT);
    loop {
        let own = mailbox.clone();
        let all = blocking(move || Ok(own.pending())).await?;
        if !all.is_empty() || Instant::now() >= deadline || state.closing.is_cancelled() {
            return Ok(Json(all));
        }
        tokio::time::sleep(TICK).await;
    }
}

async fn answer(
    Path((approver, id)): Path<(String, String)>,
    WithJson(admitted, answer): WithJson<mailbox::Answer>,
) -> Result<StatusCode, Refusal> {
    let mailbox = Mailbox::new(&admitted.sessions.workspace, &approver)?;
    blocking(move || mailbox.answer(&id, &answer)).await?;
    Ok(StatusCode::NO_CONTENT)
}
