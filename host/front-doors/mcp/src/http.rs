//! Streamable HTTP, with no state between requests, so that any replica can answer any of them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use holdall::{CancellationToken, Code, Session};
use holdall_base::locked;
use holdall_tree::secret;
use http::request::Parts;
use http::{HeaderValue, Request, Response};
use http_body_util::Full;
use http_body_util::combinators::BoxBody;
use rmcp::RoleServer;
use rmcp::model::RequestId;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::frame::{NotUnicode, repaired};
use crate::server::Server;

/// It is handed out at `initialize`, and only tells one client's request ids from another's.
const CLIENT: &str = "Mcp-Session-Id";
/// No `initialize` or cancellation is longer.
const MAX_NOTICE_BYTES: usize = 64 << 10;

/// Whom a request is served for. It is kept until the answer is complete.
pub trait Caller: Send + Sync {
    fn session(&self) -> &Session;

    /// A call waits for one of these before it takes a thread.
    fn turns(&self) -> &Semaphore;

    /// Hears of each call to a tool that exists.
    fn note(&self, tool: &str, failure: Option<Code>, duration: Duration);
}

/// It checks neither who is asking nor from where. That is for the service around it.
pub struct Endpoint {
    service: StreamableHttpService<Server, NeverSessionManager>,
    running: Arc<Running>,
}

/// By tenant, client and request.
type Key = (Option<String>, HeaderValue, RequestId);

/// The calls that a later request may cancel.
#[derive(Default)]
pub(crate) struct Running(Mutex<HashMap<Key, CancellationToken>>);

pub(crate) struct Listed<'a>(&'a Running, Key);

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
        if let Cow::Owned(text) = repaired(&body) {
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

impl Running {
    /// None for a client that cannot be told from others.
    pub(crate) fn list(
        &self,
        session: &Session,
        context: &RequestContext<RoleServer>,
    ) -> Option<Listed<'_>> {
        let key = key(session, context.extensions.get()?, context.id.clone())?;
        locked(&self.0).insert(key.clone(), context.ct.clone());
        Some(Listed(self, key))
    }
}

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        locked(&self.0.0).remove(&self.1);
    }
}

fn key(session: &Session, head: &Parts, id: RequestId) -> Option<Key> {
    let tenant = session.workspace().host().settings().tenant.clone();
    Some((tenant, head.headers.get(CLIENT)?.clone(), id))
}

/// The message, if it could be one of the two that concern the transport.
fn notice(body: &[u8]) -> Option<Value> {
    let text = str::from_utf8(body).ok().filter(|it| it.len() <= MAX_NOTICE_BYTES)?;
    (text.contains("cancelled") || text.contains("initialize")).then(|| text.parse().ok())?
}
