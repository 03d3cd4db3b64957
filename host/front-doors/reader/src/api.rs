//! What the page asks. These routes are its own, and may change with it.

use axum::extract::{Query, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use holdall::{Code, Person};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::answer::answer;

const MAX_PICTURE_BYTES: u64 = 32 << 20;
const MAX_LISTED: usize = 200_000;
/// An SVG that is opened by itself gets no script and no origin.
const PICTURE_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";

#[derive(Deserialize)]
struct Named {
    path: String,
}

#[derive(Deserialize)]
struct Picture {
    path: String,
    /// The document that holds it, unless it is a file of its own.
    inside: Option<String>,
}

#[derive(Deserialize)]
struct Seen {
    path: String,
    version: String,
    lines: Vec<(u64, u64)>,
}

pub(crate) fn routes(person: Person) -> Router {
    Router::new()
        .route("/files", get(files))
        .route("/news", post(news))
        .route("/page", get(page))
        .route("/picture", get(picture))
        .route("/pictures", get(pictures))
        .route("/seen", post(seen))
        .route("/pause", post(pause))
        .merge(crate::activity::routes())
        .with_state(person)
}

async fn files(State(person): State<Person>) -> Response {
    answer(move || {
        person.files().map(|mut all| {
            Json((all.len() > MAX_LISTED, all.drain(..).take(MAX_LISTED).collect::<Vec<_>>()))
        })
    })
    .await
}

/// The page asks for this every second, with the paths that it shows.
async fn news(State(person): State<Person>, Json(paths): Json<Vec<String>>) -> Response {
    answer(move || {
        let fingerprint = person.fingerprint(paths.iter().map(String::as_str));
        let changes = RawValue::from_string(person.changes()?).ok();
        Ok(Json(json!({"fingerprint": fingerprint, "changes": changes, "paused": person.is_sharing_paused()?})))
    })
    .await
}

async fn page(State(person): State<Person>, Query(Named { path }): Query<Named>) -> Response {
    answer(move || Ok(([(CONTENT_TYPE, "application/json")], person.page(&path)?))).await
}

async fn pictures(State(person): State<Person>, Query(Named { path }): Query<Named>) -> Response {
    answer(move || person.pictures_in(&path).map(Json)).await
}

async fn picture(
    State(person): State<Person>,
    Query(Picture { path, inside }): Query<Picture>,
) -> Response {
    answer(move || {
        let bytes = match inside {
            Some(document) => person.picture_in(&document, &path)?,
            None => person.bytes(&path, MAX_PICTURE_BYTES)?,
        };
        let sniffed =
            infer::get(&bytes).map(|it| it.mime_type()).filter(|it| it.starts_with("image/"));
        let kind = sniffed.or(path.to_lowercase().ends_with(".svg").then_some("image/svg+xml"));
        let kind =
            kind.ok_or_else(|| Code::Unsupported.because(format!("{path} is not a picture.")))?;
        Ok(([(CONTENT_TYPE, kind), (CONTENT_SECURITY_POLICY, PICTURE_POLICY)], bytes))
    })
    .await
}

async fn seen(
    State(person): State<Person>,
    Json(Seen { path, version, lines }): Json<Seen>,
) -> Response {
    answer(move || person.note_read(&path, &version, lines).map(Json)).await
}

async fn pause(State(person): State<Person>, Json(is_paused): Json<bool>) -> Response {
    answer(move || person.pause_sharing(is_paused).map(Json)).await
}
