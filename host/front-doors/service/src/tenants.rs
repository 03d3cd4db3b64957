//! The tenants and sessions that are in use, and each tenant's share of the service.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use holdall::{Code, Lease, Session, Workspace};
use holdall_base::locked;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Admission;
use crate::refusal::Refusal;

/// All that either holds is in the store, so closing one loses nothing.
const IDLE_SESSION: Duration = Duration::from_secs(60);
/// By then its quota of written bytes is whole again.
const IDLE_TENANT: Duration = Duration::from_secs(3600);
/// A request under way takes one place for each of these, or part of one, in its body.
const PLACE_BYTES: usize = 64 << 10;
const MIN_PLACES: usize = 1024;
/// Clients that name no session share the addresses of this one.
const UNNAMED: &str = "http";

/// Who the tenants are.
pub trait Directory: Send + Sync {
    /// The hash of each token, with its tenant. None if there are no tenants.
    fn tokens(&self) -> Option<Vec<(String, String)>>;

    /// It counts only if there are no tenants.
    fn admission(&self) -> Admission;

    /// None if there is no such tenant. The name is None if there are none at all.
    fn open(&self, name: Option<&str>) -> holdall::Result<Option<Tenant>>;
}

pub struct Tenant {
    pub workspace: Workspace,
    /// For every request that names none. Without it, each client gets a session of its own.
    pub session: Option<String>,
    /// It may burst to twice this.
    pub requests_per_second: Option<u32>,
}

/// Locked while its tenant is being opened, so that others are not held up.
type Slot = Arc<Mutex<Option<Arc<Open>>>>;

pub(crate) struct Tenants {
    directory: Box<dyn Directory>,
    places: usize,
    slots: Mutex<HashMap<Option<String>, Slot>>,
}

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

/// With the time of the last request.
type Sessions = HashMap<SessionKey, (Arc<Session>, Instant)>;

pub(crate) struct Open {
    pub(crate) tenant: Tenant,
    pub(crate) turns: Semaphore,
    places: Arc<Semaphore>,
    /// The last request, and how far ahead of its rate the tenant was then, in seconds.
    pace: Mutex<(Instant, f64)>,
    sessions: Mutex<Sessions>,
}

impl Tenants {
    pub(crate) fn new(directory: Box<dyn Directory>, max_body_bytes: usize) -> Self {
        let places = (4 * max_body_bytes.div_ceil(PLACE_BYTES)).max(MIN_PLACES);
        Self { directory, places, slots: Mutex::default() }
    }

    /// It waits for no lock.
    pub(crate) fn if_open(&self, name: &Option<String>) -> Option<Arc<Open>> {
        let slot = locked(&self.slots).get(name)?.clone();
        let open = slot.try_lock().ok()?.clone();
        open.filter(|it| !it.is_erased())
    }

    pub(crate) fn open(&self, name: &Option<String>) -> holdall::Result<Option<Arc<Open>>> {
        let slot = Arc::clone(locked(&self.slots).entry(name.clone()).or_default());
        let mut open = locked(&slot);
        if open.as_ref().is_none_or(|it| it.is_erased()) {
            *open = None;
            *open = self
                .directory
                .open(name.as_deref())?
                .map(|tenant| Open::new(tenant, self.places).into());
        }
        Ok(open.clone())
    }

    pub(crate) fn all(&self) -> Vec<Arc<Open>> {
        self.slots().iter().filter_map(|slot| locked(slot).clone()).collect()
    }

    pub(crate) fn tidy(&self) {
        for slot in self.slots() {
            let Some(open) = locked(&slot).clone() else { continue };
            let idle: Vec<_> = locked(&open.sessions)
                .extract_if(|_, (session, used)| {
                    used.elapsed() > IDLE_SESSION && Arc::strong_count(session) == 1
                })
                .collect();
            // Dropping a session waits for the store, so no lock is held.
            drop(idle);
            let is_idle = locked(&open.pace).0.elapsed() > IDLE_TENANT && open.leases().is_empty();
            if is_idle || open.is_erased() {
                locked(&slot).take_if(|it| Arc::ptr_eq(it, &open));
            }
        }
        locked(&self.slots).retain(|_, slot| Arc::strong_count(slot) > 1 || locked(slot).is_some());
    }

    /// Records what is pending, and ends every command.
    pub(crate) fn close(&self) {
        let all = mem::take(&mut *locked(&self.slots));
        drop(all);
    }

    fn slots(&self) -> Vec<Slot> {
        locked(&self.slots).values().cloned().collect()
    }
}

impl Open {
    fn new(tenant: Tenant, places: usize) -> Self {
        Self {
            turns: Semaphore::new(tenant.workspace.host().settings().max_concurrent_calls as usize),
            places: Semaphore::new(places).into(),
            pace: Mutex::new((Instant::now(), 0.0)),
            sessions: Mutex::default(),
            tenant,
        }
    }

    /// Empty if there are no tenants.
    pub(crate) fn name(&self) -> &str {
        self.tenant.workspace.host().settings().tenant.as_deref().unwrap_or_default()
    }

    pub(crate) fn admit(&self, body_bytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        let refuse = |message: String| {
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, Code::Busy, message)
                .with_header(RETRY_AFTER, "1")
        };
        let mut pace = locked(&self.pace);
        *pace = (Instant::now(), (pace.1 - pace.0.elapsed().as_secs_f64()).max(0.0));
        if let Some(rate) = self.tenant.requests_per_second {
            let ahead = pace.1 + 1.0 / f64::from(rate);
            if ahead > 2.0 {
                return Err(refuse(format!(
                    "the limit is {rate} requests a second. Try again in a moment."
                )));
            }
            pace.1 = ahead;
        }
        let places = body_bytes.div_ceil(PLACE_BYTES).max(1).try_into().unwrap_or(u32::MAX);
        Arc::clone(&self.places).try_acquire_many_owned(places).map_err(|_| {
            refuse("too many of your requests are under way. Wait for some to end.".into())
        })
    }

    pub(crate) fn session(&self, mut key: SessionKey) -> holdall::Result<Arc<Session>> {
        key.name = key.name.or_else(|| self.tenant.session.clone());
        key.client.take_if(|_| key.name.is_some());
        let whole = &self.tenant.workspace;
        let workspace =
            key.fork.as_ref().map_or_else(|| Ok(whole.clone()), |name| whole.fork(name))?;
        let mut sessions = locked(&self.sessions);
        // A fork may have been made again under its old name.
        let session = match sessions
            .get(&key)
            .filter(|it| it.0.workspace().state_dir() == workspace.state_dir())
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
        sessions.insert(key, (session.clone(), Instant::now()));
        Ok(session)
    }

    /// The commands that would end with this replica.
    pub(crate) fn leases(&self) -> Vec<Lease> {
        self.tenant.workspace.leases().into_iter().filter(|it| !it.is_elsewhere).collect()
    }

    pub(crate) fn session_count(&self) -> usize {
        locked(&self.sessions).len()
    }

    fn is_erased(&self) -> bool {
        self.tenant.workspace.host().is_erased()
    }
}
