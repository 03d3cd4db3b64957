//! The sessions that are in use in one workspace.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use holdall::{Result, Session, Workspace};
use holdall_base::locked;

/// All that one holds is in the store, so closing it loses nothing.
const IDLE: Duration = Duration::from_secs(60);
/// Clients that name no session share the addresses of this one.
const UNNAMED: &str = "http";

/// What a request says of its session.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SessionKey {
    pub(crate) name: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) fork: Option<String>,
    /// It counts only if there is no name.
    pub(crate) client: Option<Client>,
}

/// How a client is told from others.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Client {
    /// By a hash of its `Mcp-Session-Id`.
    Identified(String),
    /// By the random name of its connection.
    Connected(Arc<str>),
}

pub(crate) struct Sessions {
    /// With the time of the last request.
    open: Mutex<HashMap<SessionKey, (Arc<Session>, Instant)>>,
    pub(crate) workspace: Workspace,
}

impl Sessions {
    pub(crate) fn new(workspace: Workspace) -> Self {
        Self { open: Mutex::default(), workspace }
    }

    pub(crate) fn join(&self, mut key: SessionKey) -> Result<Arc<Session>> {
        key.client.take_if(|_| key.name.is_some());
        let workspace = key
            .fork
            .as_ref()
            .map_or_else(|| Ok(self.workspace.clone()), |name| self.workspace.fork(name))?;
        let mut open = locked(&self.open);
        // A fork may have been made again under its old name.
        let session =
            match open.get(&key).filter(|it| it.0.workspace().state_dir() == workspace.state_dir())
            {
                Some((known, _)) => known.clone(),
                None => {
                    let session = workspace.session(key.name.as_deref().unwrap_or(UNNAMED))?;
                    let session = key
                        .agent
                        .as_ref()
                        .map_or_else(|| Ok(session.clone()), |name| session.subagent(name))?;
                    Arc::new(match &key.client {
                        Some(Client::Identified(id)) => session.client(id, true),
                        Some(Client::Connected(id)) => session.client(id, false),
                        None => session,
                    })
                }
            };
        open.insert(key, (session.clone(), Instant::now()));
        Ok(session)
    }

    pub(crate) fn tidy(&self) {
        let is_idle = |_: &_, (session, used): &mut (_, Instant)| {
            used.elapsed() > IDLE && Arc::strong_count(session) == 1
        };
        let idle: Vec<_> = locked(&self.open).extract_if(is_idle).collect();
        // Dropping a session waits for the store, so no lock is held.
        drop(idle);
    }

    pub(crate) fn count(&self) -> usize {
        locked(&self.open).len()
    }
}
