//! Reading a request's arguments and its body.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use holdall::Code;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::admission::Admitted;
use crate::refusal::Refusal;
use crate::state::State;

const MAX_VALUES: usize = 100_000;
/// For a whole body that goes into memory, and for each piece of one that is streamed.
const PATIENCE: Duration = Duration::from_secs(60);

/// The arguments after the `?`.
pub(crate) struct Arguments<T>(pub(crate) T);

/// A request that has been let in, with its JSON.
pub(crate) struct WithJson<T>(pub(crate) Admitted, pub(crate) T);

/// A body as a thread that may block reads it.
pub(crate) struct Upload {
    body: Body,
    piece: Bytes,
    runtime: Handle,
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Arguments<T> {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, Refusal> {
        Query::try_from_uri(&head.uri).map(|it| Self(it.0)).map_err(|it| invalid(&it.body_text()))
    }
}

impl<T: DeserializeOwned> FromRequest<Arc<State>> for WithJson<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &Arc<State>) -> Result<Self, Refusal> {
        let (admitted, _, bytes) = admit_whole(state, request).await?;
        Ok(Self(admitted, parse(&bytes)?))
    }
}

/// Lets a request in, and takes all of its body, which is JSON.
pub(crate) async fn admit_whole(
    state: &Arc<State>,
    request: Request,
) -> Result<(Admitted, Parts, Bytes), Refusal> {
    let ((head, body), limit) = (request.into_parts(), state.setup().options().max_body_bytes);
    let length = body.size_hint().exact().map_or(limit, |it| it.try_into().unwrap_or(usize::MAX));
    let admitted = Admitted::new(state, &head, length).await?;
    Ok((admitted, head, whole(body, limit).await?))
}

pub(crate) async fn whole(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    match timeout(PATIENCE, Limited::new(body, limit).collect()).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(Refusal::too_large(limit)),
        _ => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            Code::Timeout,
            "the request did not arrive whole. Send it again.",
        )),
    }
}

/// An empty body counts as `{}`.
pub(crate) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Refusal> {
    check_values(json)?;
    serde_json::from_slice(if json.is_empty() { b"{}" } else { json })
        .map_err(|it| invalid(&it.to_string()))
}

pub(crate) fn check_values(json: &[u8]) -> Result<(), Refusal> {
    match holdall::count_json_values(json) > MAX_VALUES {
        true => Err(Code::TooLarge
            .because(format!("a request may have {MAX_VALUES} JSON values. Send less."))
            .into()),
        false => Ok(()),
    }
}

fn invalid(cause: &str) -> Refusal {
    Code::InvalidArgument
        .because(format!("{cause:.500}. See /openapi.yaml for what this route takes."))
        .into()
}

impl Upload {
    /// One that says that it is over `limit` is refused before it is read.
    pub(crate) fn new(body: Body, limit: u64) -> Result<Self, Refusal> {
        match body.size_hint().lower() {
            size if size > limit => Err(Code::TooLarge.because(format!("this is {size} bytes, and one change may bring {limit} here, by `shell.max_file_bytes` and the quotas. Send less.")).into()),
            _ => Ok(Self { body, piece: Bytes::new(), runtime: Handle::current() }),
        }
    }
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.is_empty() {
            match self.runtime.block_on(async { timeout(PATIENCE, self.body.frame()).await }) {
                Ok(None) => return Ok(0),
                Ok(Some(frame)) => {
                    self.piece = frame.map_err(io::Error::other)?.into_data().unwrap_or_default()
                }
                Err(_) => return Err(ErrorKind::TimedOut.into()),
            }
        }
        let count = self.piece.len().min(buffer.len());
        buffer[..count].copy_from_slice(&self.piece.split_to(count));
        Ok(count)
    }
}
