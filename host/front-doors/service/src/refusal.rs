//! A request that does not reach the protocol.

use axum::Json;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use holdall::{Code, Error};
use serde_json::json;

const INVALID_REQUEST: i32 = -32600;

pub(crate) struct Refusal {
    status: StatusCode,
    error: Error,
    header: Option<(HeaderName, HeaderValue)>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, code: Code, message: impl Into<String>) -> Self {
        Self { status, error: code.because(message), header: None }
    }

    pub(crate) fn with_header(self, name: HeaderName, value: &str) -> Self {
        Self { header: value.parse().ok().map(|value| (name, value)), ..self }
    }

    /// The cause may name other tenants or the service's own files, so only the log has it.
    pub(crate) fn for_the_operator(error: &Error) -> Self {
        tracing::error!("{error}");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            Code::Io,
            "the service cannot take this request. Try again, or ask its operator to see the log.",
        )
    }
}

/// The body is a JSON-RPC error, which clients show.
impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = json!({"jsonrpc": "2.0", "error": {"code": INVALID_REQUEST, "message": self.error.to_string()}});
        (self.status, self.header.map(|it| [it]), Json(body)).into_response()
    }
}
