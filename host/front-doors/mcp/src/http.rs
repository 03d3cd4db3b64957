//! Streamable HTTP, with no state between requests, so that any replica can answer any of them.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use holdall::CancellationToken;
use holdall_base::locked;
use holdall_tree::secret;
use http::request::Parts;
use http::{Request, Response};
use http_body_util::Full;
use http_body_util::combinators::BoxBody;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;

use crate::callers::{CLIENT, Caller, Running, key};
use crate::frame::NotUnicode;
use crate::server::Server;

/// No `initialize` or cancellation is longer.
const MAX_NOTICE_BYTES: usize = 64 << 10;

/// It checks neither who is asking nor from where. That is for the service around it.
pub struct Endpoint {
    service: StreamableHttpService<Server, NeverSessionManager>,
    running: Arc<Running>,
}

impl Endpoint {
    /// Cancelling `stop` cancels every call.
    pub fn new(stop: CancellationToken) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_cancellation_token(stop)
            .with_max_request_body_bytes(usize::MAX)
            .disable_allowed_hosts();
        let running = Arc::<Running>::default();
        let shared = Arc::clone(&running);
        let server = move || Ok(Server::Http(Arc::clone(&shared)));
        Self { service: StreamableHttpService::new(server, Arc::default(), config), running }
    }

    /// It needs a runtime with several threads.
    pub async fn answer(
        &self,
        caller: Arc<dyn Caller>,
        mut head: Parts,
        mut body: Bytes,
    ) -> Response<BoxBody<Bytes, Infallible>> {
        if let Cow::Owned(text) = holdall_json::repaired(&body) {
            head.extensions.insert(NotUnicode);
            body = text.into();
        }
        let notice = notice(&body).unwrap_or_default();
        if notice["method"] == "notifications/cancelled"
            && let Ok(id) = serde_json::from_value(notice["params"]["requestId"].clone())
            && let Some(key) = key(caller.session(), &head, id)
            && let Some(call) = locked(&self.running.0).get(&key)
        {
            call.cancel();
        }
        head.extensions.insert(caller);
        let mut response = self.service.handle(Request::from_parts(head, Full::new(body))).await;
        if notice["method"] == "initialize"
            && response.status().is_success()
            && let Some(id) = secret().ok().and_then(|it| it.parse().ok())
        {
            response.headers_mut().insert(CLIENT, id);
        }
        response
    }
}

/// The message, if it could be one of the two that concern the transport.
fn notice(body: &[u8]) -> Option<Value> {
    let text = str::from_utf8(body).ok().filter(|it| it.len() <= MAX_NOTICE_BYTES)?;
    (text.contains("cancelled") || text.contains("initialize")).then(|| text.parse().ok())?
}
