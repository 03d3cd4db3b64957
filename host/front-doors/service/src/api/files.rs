//! Bytes in and out, folders, and searches.

use std::io::Read;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, ETAG, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use futures_util::stream;
use holdall::api::{Condition, Download, Glob, Grep};
use holdall::{Changed, Code, Error};
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Routes};
use crate::admission::{Admitted, header};
use crate::bodies::{Arguments, Upload, WithJson};
use crate::refusal::Refusal;
use crate::state::blocking;
use crate::streaming::{buffered, streamed};

const PIECE_BYTES: u64 = 512 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Place {
    path: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    from: String,
    to: String,
}

type At = Arguments<Place>;

pub(super) fn routes() -> Routes {
    let remove =
        async |it: Admitted, Arguments(at): At| it.with_api(move |api| api.remove(&at.path)).await;
    let stat =
        async |it: Admitted, Arguments(at): At| it.with_api(move |api| api.stat(&at.path)).await;
    let list =
        async |it: Admitted, Arguments(at): At| it.with_api(move |api| api.list(&at.path)).await;
    let make = async |it: Admitted, Arguments(at): At| {
        it.with_api(move |api| api.make_folder(&at.path)).await
    };
    let real = async |it: Admitted, Arguments(at): At| {
        it.with_api(move |api| Ok(json!({"path": api.real_path(&at.path)?}))).await
    };
    let copy = async |WithJson(it, Pair { from, to }): WithJson<Pair>| {
        it.with_api(move |api| api.copy(&from, &to)).await
    };
    let move_to = async |WithJson(it, Pair { from, to }): WithJson<Pair>| {
        it.with_api(move |api| api.move_to(&from, &to)).await
    };
    let glob =
        async |WithJson(it, glob): WithJson<Glob>| it.with_api(move |api| api.glob(&glob)).await;
    let grep =
        async |WithJson(it, grep): WithJson<Grep>| it.with_api(move |api| api.grep(&grep)).await;
    Routes::new()
        .route("/files", get(read).put(write).delete(remove))
        .route("/folders", put(make).get(list))
        .route("/stat", get(stat))
        .route("/real-path", get(real))
        .route("/copy", post(copy))
        .route("/move", post(move_to))
        .route("/glob", post(glob))
        .route("/grep", post(grep))
        .route("/archive", get(pack).put(unpack))
}

async fn read(admitted: Admitted, Arguments(at): At) -> Result<Response, Refusal> {
    let place = admitted.hold();
    let file = admitted.in_turn(move |it| it.api().open(&at.path)).await?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".into()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (CONTENT_LENGTH, file.entry().size.to_string()),
        (ETAG, format!("\"{}\"", file.entry().tag)),
    ];
    let pieces = stream::try_unfold((file, place), |(mut file, place): (Download, _)| {
        blocking(move || {
            let mut piece = Vec::new();
            file.by_ref()
                .take(PIECE_BYTES)
                .read_to_end(&mut piece)
                .map_err(|error| Error::io("the file", &error))?;
            Ok((!piece.is_empty()).then(|| (Bytes::from(piece), (file, place))))
        })
    });
    Ok((headers, Body::from_stream(pieces)).into_response())
}

async fn write(
    admitted: Admitted,
    Arguments(at): At,
    headers: HeaderMap,
    body: Body,
) -> Answer<Changed> {
    let condition = match (header(&headers, "If-Match")?, header(&headers, "If-None-Match")?) {
        (None, None) => Condition::Any,
        (Some(tag), None) => Condition::Tagged(tag.trim_matches('"').into()),
        (None, Some("*")) => Condition::Vacant,
        _ => {
            return Err(Code::InvalidArgument
                .because("give If-Match with a tag, or If-None-Match with `*`, or neither.")
                .into());
        }
    };
    let mut content = upload(&admitted, body)?;
    admitted.with_api(move |api| api.write(&at.path, &mut content, condition)).await
}

async fn unpack(admitted: Admitted, Arguments(at): At, body: Body) -> Answer<Changed> {
    let mut archive = upload(&admitted, body)?;
    admitted.with_api(move |api| api.unpack(&at.path, &mut archive)).await
}

async fn pack(admitted: Admitted, Arguments(at): At) -> Result<Response, Refusal> {
    let turn = Arc::clone(&admitted.tenant.turns).acquire_owned().await;
    streamed("application/x-tar", admitted.cancel.clone(), move |sink| {
        let _turn = turn;
        admitted.measured(|it| buffered(sink, |sink| it.api().pack(&at.path, sink)))
    })
    .await
}

fn upload(admitted: &Admitted, body: Body) -> Result<Upload, Refusal> {
    let policy = &admitted.tenant.terms.policy;
    Upload::new(
        body,
        policy
            .programs
            .limits
            .file_bytes
            .min(policy.quotas.written_bytes_per_hour.unwrap_or(u64::MAX)),
    )
}
