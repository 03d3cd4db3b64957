//! What the page asks about the agents' work, and how a person takes it back or merges it.

use axum::extract::{Query, State};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use holdall::Person;
use serde::Deserialize;
use serde_json::json;

use crate::answer::answer;

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Numbered {
    id: u64,
}

#[derive(Deserialize)]
struct Rewind {
    session: String,
    to: String,
}

pub(crate) fn routes() -> Router<Person> {
    Router::new()
        .route("/activity", get(activity))
        .route("/timeline", get(timeline))
        .route("/change-diff", get(change_diff))
        .route("/session-diff", get(session_diff))
        .route("/fork-diff", get(fork_diff))
        .route("/rewind", post(rewind))
        .route("/merge", post(merge))
}

async fn activity(State(person): State<Person>) -> Response {
    answer(move || {
        let workspace = person.workspace();
        let forks: Vec<_> = workspace.forks().into_iter().map(|it| it.name).collect();
        Ok(Json(json!({"sessions": person.sessions()?, "forks": forks})))
    })
    .await
}

async fn timeline(State(person): State<Person>, Query(Named { name }): Query<Named>) -> Response {
    answer(move || person.timeline(&name).map(Json)).await
}

async fn change_diff(
    State(person): State<Person>,
    Query(Numbered { id }): Query<Numbered>,
) -> Response {
    answer(move || person.change_diff(id).map(Json)).await
}

async fn session_diff(
    State(person): State<Person>,
    Query(Named { name }): Query<Named>,
) -> Response {
    answer(move || person.net_diff(&name).map(Json)).await
}

async fn fork_diff(State(person): State<Person>, Query(Named { name }): Query<Named>) -> Response {
    answer(move || person.workspace().diff_fork(&name).map(Json)).await
}

async fn rewind(
    State(person): State<Person>,
    Json(Rewind { session, to }): Json<Rewind>,
) -> Response {
    answer(move || person.rewind(&session, &to).map(Json)).await
}

async fn merge(State(person): State<Person>, Json(Named { name }): Json<Named>) -> Response {
    answer(move || Ok(Json(person.merge_fork(&name)?.paths))).await
}
