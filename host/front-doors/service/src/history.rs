//! The routes by which a platform keeps checkpoints and forks. They take the token and the headers of `/mcp`.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use holdall::{Code, Merged, Session};
use holdall_mcp::Caller;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::admission::{Admitted, tenant_of};
use crate::refusal::Refusal;
use crate::state::{State, blocking};

type Name = Path<String>;

pub(crate) fn routes() -> Router<Arc<State>> {
    let checkpoint = async |it: Admitted, Path(name): Name| {
        run(it, move |it| it.checkpoint(&name).map(|()| StatusCode::NO_CONTENT)).await
    };
    let diff = async |it: Admitted, Query(query): Query<HashMap<String, String>>| {
        run(it, move |it| it.diff(query.get("since").map_or("start", |it| it))).await
    };
    let create = async |it: Admitted, Path(name): Name| {
        run(it, move |it| it.workspace().create_fork(&name).map(|_| StatusCode::CREATED)).await
    };
    let discard = async |it: Admitted, Path(name): Name| {
        run(it, move |it| it.workspace().discard_fork(&name).map(|()| StatusCode::NO_CONTENT)).await
    };
    let diff_fork = async |it: Admitted, Path(name): Name| {
        run(it, move |it| it.workspace().diff_fork(&name)).await
    };
    let merge = async |it: Admitted, Path(name): Name| {
        run(it, move |it| it.merge_fork(&name).map(outcome)).await
    };
    let update = async |it: Admitted, Path(name): Name| {
        run(it, move |it| it.update_fork(&name).map(outcome)).await
    };
    Router::new()
        .route("/checkpoints/{name}", put(checkpoint))
        .route("/diff", get(diff))
        .route("/forks", get(async |it: Admitted| run(it, |it| Ok(forks(it))).await))
        .route("/forks/{name}", put(create).delete(discard))
        .route("/forks/{name}/diff", get(diff_fork))
        .route("/forks/{name}/merge", post(merge))
        .route("/forks/{name}/update", post(update))
}

impl FromRequestParts<Arc<State>> for Admitted {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, state: &Arc<State>) -> Result<Self, Refusal> {
        Self::new(state, tenant_of(state, head).await?, head, 0)
    }
}

async fn run<T: Send + 'static>(
    admitted: Admitted,
    work: impl FnOnce(&Session) -> holdall::Result<T> + Send + 'static,
) -> Result<T, Refusal> {
    let admitted = Arc::new(admitted);
    let (_turn, held) = (admitted.turns().acquire().await, Arc::clone(&admitted));
    blocking(move || work(held.session())).await.map_err(|error| {
        let status = match error.code {
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Conflict | Code::Exists | Code::Stale => StatusCode::CONFLICT,
            Code::Denied | Code::ReadOnly | Code::OutsideGrant => StatusCode::FORBIDDEN,
            Code::InvalidArgument | Code::Unsupported | Code::TooLarge => StatusCode::BAD_REQUEST,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Refusal::new(status, error.code, error.message)
    })
}

fn outcome(Merged { change, paths, notices, .. }: Merged) -> Json<Value> {
    Json(json!({"change": change, "paths": paths, "notices": notices}))
}

fn forks(session: &Session) -> Json<Value> {
    let time = |it| format!("{:.0}", Timestamp::try_from(it).unwrap_or_default());
    Json(
        session
            .workspace()
            .forks()
            .into_iter()
            .map(|it| json!({"name": it.name, "created": time(it.created), "bytes": it.bytes}))
            .collect(),
    )
}
