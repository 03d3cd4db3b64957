//! Who is calling over HTTP, and which of their calls are running.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use holdall::{CancellationToken, Code, Session};
use holdall_base::locked;
use http::HeaderValue;
use http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::RequestId;
use rmcp::service::RequestContext;
use tokio::sync::Semaphore;

/// It is handed out at `initialize`, and only tells one client's request ids from another's.
pub(crate) const CLIENT: &str = "Mcp-Session-Id";

/// Whom a request is served for. It is kept until the answer is complete.
pub trait Caller: Send + Sync {
    fn session(&self) -> &Session;

    /// A call waits for one of these before it takes a thread.
    fn turns(&self) -> &Semaphore;

    /// Cancelled when the service begins to stop, which a request that has no end of its own must not hold up.
    fn shutdown(&self) -> CancellationToken;

    /// Hears of each call to a tool that exists.
    fn note(&self, tool: &str, failure: Option<Code>, duration: Duration);
}

/// By tenant, client and request.
pub(crate) type Key = (Option<String>, HeaderValue, RequestId);

/// The calls that a later request may cancel.
#[derive(Default)]
pub(crate) struct Running(pub(crate) Mutex<HashMap<Key, CancellationToken>>);

pub(crate) struct Listed<'a>(&'a Running, Key);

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

pub(crate) fn key(session: &Session, head: &Parts, id: RequestId) -> Option<Key> {
    let tenant = session.workspace().host().settings().tenant.clone();
    Some((tenant, head.headers.get(CLIENT)?.clone(), id))
}
