//! Whose roots a call gets: the operator's, or if there are none, the client's.
#![expect(deprecated, reason = "clients of the revisions that have roots rely on them")]

use std::time::Duration;

use holdall::{Access, Code, Host, Policy, Result, Session};
use rmcp::RoleServer;
use rmcp::model::ProtocolVersion;
use rmcp::service::RequestContext;
use tokio::sync::Mutex;
use url::Url;

const PATIENCE: Duration = Duration::from_secs(10);

/// How often the client had changed its roots before it sent a request. The transport counts, since
/// handlers do not run in the order of their messages.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) struct RootChanges(pub(crate) u64);

pub(crate) struct Grant {
    host: Host,
    policy: Policy,
    configured: Session,
    /// The same session, in the workspace of the client's roots.
    clients: Mutex<Option<(RootChanges, Session)>>,
}

impl Grant {
    pub(crate) fn open(
        host: Host,
        policy: Policy,
        session: Option<&str>,
        agent: Option<&str>,
    ) -> Result<Self> {
        let workspace = host.open(policy.clone())?;
        let configured = match session {
            Some(name) => workspace.session(name)?,
            None => workspace.new_session(),
        };
        let configured =
            agent.map_or_else(|| Ok(configured.clone()), |name| configured.subagent(name))?;
        tracing::info!("session {}", configured.name());
        Ok(Self { host, policy, configured, clients: Mutex::default() })
    }

    /// The session under the operator's policy alone.
    pub(crate) fn configured(&self) -> &Session {
        &self.configured
    }

    pub(crate) async fn session(&self, context: &RequestContext<RoleServer>) -> Result<Session> {
        if !self.policy.roots.is_empty() || !has_roots(context) {
            return Ok(self.configured.clone());
        }
        let mut known = self.clients.lock().await;
        let changes = context.extensions.get().copied().unwrap_or_default();
        if let Some((_, session)) = known.as_ref().filter(|(as_of, _)| *as_of >= changes) {
            return Ok(session.clone());
        }
        let session = self.configured.in_workspace(self.host.open(self.ask(context).await?)?);
        Ok(known.insert((changes, session)).1.clone())
    }

    async fn ask(&self, context: &RequestContext<RoleServer>) -> Result<Policy> {
        let answer = tokio::time::timeout(PATIENCE, context.peer.list_roots()).await;
        let Ok(Ok(listed)) = answer else {
            return Err(Code::OutsideGrant.because(
                "the client did not list its roots. Ask the user to start Holdall with --root DIR.",
            ));
        };
        let mut policy = self.policy.clone();
        for root in listed.roots {
            let path = Url::parse(&root.uri).ok().filter(|url| url.scheme() == "file");
            match path.and_then(|url| url.to_file_path().ok()).filter(|path| path.is_dir()) {
                Some(path) => policy = policy.grant(path, Access::ReadWrite),
                None => tracing::warn!("the client's root {:?} is not a local folder", root.uri),
            }
        }
        Ok(policy)
    }
}

/// From 2026-07-28 on, roots are deprecated, and asking for them would turn each call into two. Such a client needs `--root`.
fn has_roots(context: &RequestContext<RoleServer>) -> bool {
    let can_ask =
        |version: ProtocolVersion| version.as_str() < ProtocolVersion::V_2026_07_28.as_str();
    context.protocol_version().is_none_or(can_ask)
        && context.client_capabilities().is_some_and(|client| client.roots.is_some())
}
