//! Doing a request's work, and saying how it failed.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use holdall::{Code, Result};

pub(crate) async fn answer<T: IntoResponse + Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Response {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|_| Err(Code::Internal.because("the reader failed. Report this bug.")))
        .map_or_else(
            |error| {
                let status = match error.code {
                    Code::NotFound => StatusCode::NOT_FOUND,
                    Code::Denied | Code::OutsideGrant => StatusCode::FORBIDDEN,
                    Code::Stale => StatusCode::CONFLICT,
                    Code::Io | Code::Internal | Code::Timeout | Code::Busy => {
                        StatusCode::INTERNAL_SERVER_ERROR
                    }
                    _ => StatusCode::UNPROCESSABLE_ENTITY,
                };
                (status, error.to_string()).into_response()
            },
            IntoResponse::into_response,
        )
}
