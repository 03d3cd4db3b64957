//! A request that fails, outside the protocol of `/mcp`.

use std::io::ErrorKind;

use axum::Json;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use holdall::{Code, Error};
use serde_json::{Value, json};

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

    pub(crate) fn too_large(limit: usize) -> Self {
        Code::TooLarge.because(format!("a request may have {limit} bytes. Send less, or ask the operator to raise `max_body_bytes`.")).into()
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

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.code {
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Conflict | Code::Exists | Code::Stale => StatusCode::CONFLICT,
            Code::Denied | Code::ReadOnly | Code::OutsideGrant => StatusCode::FORBIDDEN,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Busy | Code::Timeout | Code::Cancelled | Code::Io => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::BAD_REQUEST,
        };
        Self { status, error, header: None }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, self.header.map(|it| [it]), Json(body_of(&self.error))).into_response()
    }
}

/// It is a JSON-RPC error, which MCP clients show.
pub(crate) fn body_of(error: &Error) -> Value {
    let errno = match error.io_kind {
        Some(ErrorKind::IsADirectory) => Some("EISDIR"),
        Some(ErrorKind::NotADirectory) => Some("ENOTDIR"),
        _ => None,
    };
    let data = json!({"code": error.code.name(), "errno": errno});
    json!({"jsonrpc": "2.0", "error": {"code": INVALID_REQUEST, "message": error.to_string(), "data": data}})
}
