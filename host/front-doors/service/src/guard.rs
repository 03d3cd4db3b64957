//! Keeping web pages out, unless they are allowed.

use std::sync::Arc;

use axum::extract::{self, Request};
use axum::http::header::{ETAG, HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use holdall::Code;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};
use url::{Host, Url};

use crate::options::Options;
use crate::refusal::Refusal;
use crate::state::State;

/// Refuses a request that a page on another site could have made a browser send. [`cors`] alone would
/// only keep the answer from that page, once the call had run.
pub(crate) async fn check(
    state: extract::State<Arc<State>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let setup = state.setup();
    let options = setup.options();
    let refuse = |message| Err(Refusal::new(StatusCode::FORBIDDEN, Code::Denied, message));
    let host = request.headers().get(HOST).and_then(|it| it.to_str().ok());
    let Some(host) = host.filter(|it| answers_to(options, it)) else {
        return refuse(
            "the service does not answer to this Host. Add it to `allowed_hosts` in [http].",
        );
    };
    let is_allowed = |origin: &HeaderValue| {
        origin.as_bytes().strip_prefix(b"http://") == Some(host.as_bytes())
            || options.allowed_origins.iter().any(|it| it == origin)
    };
    if !request.headers().get(ORIGIN).is_none_or(is_allowed) {
        return refuse(
            "this Origin may not call the service. Add it to `allowed_origins` in [http].",
        );
    }
    Ok(next.run(request).await)
}

/// Lets the pages of the allowed origins read their answers.
pub(crate) fn cors(state: Arc<State>) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| {
            state.setup().options().allowed_origins.iter().any(|it| it == origin)
        }))
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([
            WWW_AUTHENTICATE,
            RETRY_AFTER,
            ETAG,
            HeaderName::from_static("mcp-session-id"),
        ])
}

/// A site whose name is made to lead here still sends that name, so an IP address is always safe.
fn answers_to(options: &Options, authority: &str) -> bool {
    let Ok(url) = Url::parse(&format!("http://{authority}")) else { return false };
    let Some(Host::Domain(name)) = url.host() else { return true };
    name == "localhost"
        || options.allowed_hosts.iter().any(|it| it.eq_ignore_ascii_case(name))
        || options.public().is_some_and(|it| it.host_str() == Some(name))
}
