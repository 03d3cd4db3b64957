//! Keeping web pages out, unless they are allowed.

use std::sync::Arc;

use axum::extract::{self, Request};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_REQUEST_HEADERS, HOST, ORIGIN, VARY,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use holdall::Code;
use url::{Host, Url};

use crate::refusal::Refusal;
use crate::{Options, State};

pub(crate) async fn check(
    state: extract::State<Arc<State>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let refuse = |message| Err(Refusal::new(StatusCode::FORBIDDEN, Code::Denied, message));
    let [host, origin, asked] = [HOST, ORIGIN, ACCESS_CONTROL_REQUEST_HEADERS]
        .map(|name| request.headers().get(name).cloned());
    let Some(host) =
        host.as_ref().and_then(|it| it.to_str().ok()).filter(|it| answers_to(&state.options, it))
    else {
        return refuse(
            "the service does not answer to this Host. Add it to `allowed_hosts` in [http].",
        );
    };
    let Some(origin) =
        origin.filter(|it| it.as_bytes().strip_prefix(b"http://") != Some(host.as_bytes()))
    else {
        return Ok(next.run(request).await);
    };
    if !state.options.allowed_origins.iter().any(|it| *it == origin) {
        return refuse(
            "this Origin may not call the service. Add it to `allowed_origins` in [http].",
        );
    }
    let mut response = match request.method() {
        &Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        _ => next.run(request).await,
    };
    let fixed = [
        (ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"),
        (ACCESS_CONTROL_EXPOSE_HEADERS, "WWW-Authenticate, Retry-After, Mcp-Session-Id"),
        (VARY, "Origin"),
    ];
    let headers = response.headers_mut();
    headers.extend(fixed.map(|(name, value)| (name, HeaderValue::from_static(value))));
    headers.extend(asked.map(|it| (ACCESS_CONTROL_ALLOW_HEADERS, it)));
    headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    Ok(response)
}

/// A site whose name is made to lead here still sends that name, so an IP address is always safe.
fn answers_to(options: &Options, authority: &str) -> bool {
    let Ok(url) = Url::parse(&format!("http://{authority}")) else { return false };
    let Some(Host::Domain(name)) = url.host() else { return true };
    name == "localhost"
        || options.allowed_hosts.iter().any(|it| it.eq_ignore_ascii_case(name))
        || options.public().is_some_and(|it| it.host_str() == Some(name))
}
