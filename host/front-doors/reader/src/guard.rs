//! Keeping other sites, and other users of this machine, out.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use holdall::Result;

/// The page's own script is the only one that can run, whatever got into its HTML.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(crate) struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub(crate) fn new(port: u16) -> Result<Self> {
        Ok(Self { port, token: holdall_tree::secret()? })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    fn is_ours(&self, authority: &str) -> bool {
        let (name, port) = authority.split_once(':').unwrap_or((authority, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port.parse() == Ok(self.port)
    }
}

/// A site whose name leads to this machine still sends its own name.
pub(crate) async fn origin(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let header = |name| headers.get(name).map(|it: &HeaderValue| it.to_str().unwrap_or_default());
    let is_own_page =
        |origin: &str| origin.strip_prefix("http://").is_some_and(|it| guard.is_ours(it));
    if !header(HOST).is_some_and(|it| guard.is_ours(it)) || !header(ORIGIN).is_none_or(is_own_page)
    {
        return (
            StatusCode::FORBIDDEN,
            "denied: the reader answers only its own page, at 127.0.0.1.",
        )
            .into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub(crate) async fn token(
    State(guard): State<Arc<Guard>>,
    Query(query): Query<HashMap<String, String>>,
    request: Request,
    next: Next,
) -> Response {
    // Hashes compare in constant time.
    if query.get("token").map(|it| blake3::hash(it.as_bytes()))
        != Some(blake3::hash(guard.token.as_bytes()))
    {
        let text =
            "denied: the token is missing or old. Open the address that `holdall reader` printed.";
        return (StatusCode::UNAUTHORIZED, text).into_response();
    }
    next.run(request).await
}
