//! One tenant's share of the service, and its workspaces that are in use.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use holdall::{Access, Code, Lease, Policy, Result, Workspace};
use holdall_base::locked;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::refusal::Refusal;
use crate::sessions::Sessions;
use crate::{Roster, Tenant, WorkspaceRecord};

/// By then a quota of written bytes is whole again, so closing forgets nothing.
const HOUR: Duration = Duration::from_secs(3600);
/// For a workspace that was made at run time and has no such quota. There may be very many.
const IDLE_WORKSPACE: Duration = Duration::from_secs(120);
/// A request under way takes one place for each of these, or part of one, in its body.
const PLACE_BYTES: usize = 64 << 10;
const MIN_PLACES: usize = 1024;

pub(crate) struct OpenTenant {
    pub(crate) terms: Tenant,
    pub(crate) turns: Arc<Semaphore>,
    places: Arc<Semaphore>,
    /// The last request, and how far ahead of its rate the tenant was then, in seconds.
    pace: Mutex<(Instant, f64)>,
    /// By root. That of the configuration has none.
    workspaces: Mutex<HashMap<Option<PathBuf>, OpenWorkspace>>,
}

struct OpenWorkspace {
    sessions: Arc<Sessions>,
    record: Option<WorkspaceRecord>,
    last_used: Instant,
}

impl Tenant {
    /// Opens a workspace that was made at run time.
    pub(crate) fn open_at(&self, root: &Path) -> Result<Workspace> {
        self.host.open(with_root(self.policy.clone(), root))
    }
}

/// The policy for a workspace that was made at run time.
pub fn with_root(mut policy: Policy, root: &Path) -> Policy {
    policy.roots.retain(|it| it.access == Access::ReadOnly);
    policy = policy.grant(root, Access::ReadWrite);
    policy.roots.rotate_right(1);
    policy
}

impl OpenTenant {
    pub(crate) fn new(terms: Tenant, max_body_bytes: usize) -> Self {
        Self {
            turns: Semaphore::new(terms.host.settings().max_concurrent_calls as usize).into(),
            places: Semaphore::new((4 * max_body_bytes.div_ceil(PLACE_BYTES)).max(MIN_PLACES))
                .into(),
            pace: Mutex::new((Instant::now(), 0.0)),
            workspaces: Mutex::default(),
            terms,
        }
    }

    /// Empty if there are no tenants.
    pub(crate) fn name(&self) -> &str {
        self.terms.host.settings().tenant.as_deref().unwrap_or_default()
    }

    pub(crate) fn admit(
        &self,
        body_bytes: usize,
    ) -> std::result::Result<OwnedSemaphorePermit, Refusal> {
        let refuse = |message: String| {
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, Code::Busy, message)
                .with_header(RETRY_AFTER, "1")
        };
        let mut pace = locked(&self.pace);
        *pace = (Instant::now(), (pace.1 - pace.0.elapsed().as_secs_f64()).max(0.0));
        if let Some(rate) = self.terms.requests_per_second {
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

    /// With no `record`, it is the workspace of the configuration.
    pub(crate) fn if_open(&self, record: Option<&WorkspaceRecord>) -> Option<Arc<Sessions>> {
        let mut all = locked(&self.workspaces);
        let open = all.get_mut(&record.map(|it| it.root.clone()))?;
        open.last_used = Instant::now();
        Some(Arc::clone(&open.sessions))
    }

    pub(crate) fn open(&self, record: Option<WorkspaceRecord>) -> Result<Arc<Sessions>> {
        let workspace = match &record {
            Some(it) => self.terms.open_at(&it.root)?,
            None => self.terms.host.open(self.terms.policy.clone())?,
        };
        let (root, sessions) =
            (record.as_ref().map(|it| it.root.clone()), Sessions::new(workspace).into());
        let open = OpenWorkspace { sessions, record, last_used: Instant::now() };
        Ok(Arc::clone(&locked(&self.workspaces).entry(root).or_insert(open).sessions))
    }

    pub(crate) fn close(&self, root: &Path) {
        let closed = locked(&self.workspaces).remove(&Some(root.into()));
        drop(closed);
    }

    pub(crate) fn tidy(&self, roster: Option<&Roster>) {
        let patience = if self.terms.policy.quotas.written_bytes_per_hour.is_some() {
            HOUR
        } else {
            IDLE_WORKSPACE
        };
        let all: Vec<_> = locked(&self.workspaces)
            .values()
            .map(|it| (Arc::clone(&it.sessions), it.record.clone()))
            .collect();
        for (sessions, record) in all {
            sessions.tidy();
            let Some(WorkspaceRecord { tenant, name, root, .. }) = record else { continue };
            let is_gone = roster.is_some_and(|it| {
                it.workspace(&tenant, &name).is_ok_and(|now| now.is_none_or(|it| it.root != root))
            });
            let (key, has_commands) = (Some(root), !sessions.workspace.leases().is_empty());
            let mut all = locked(&self.workspaces);
            if is_gone
                || !has_commands
                    && Arc::strong_count(&sessions) == 2
                    && all.get(&key).is_some_and(|it| it.last_used.elapsed() > patience)
            {
                all.remove(&key);
            }
            drop(all);
            if is_gone {
                // A request that was under way here may have left something.
                let workspace = sessions.workspace.clone();
                drop(sessions);
                let _ = workspace.erase();
            }
        }
    }

    /// The commands that would end with this replica.
    pub(crate) fn leases(&self) -> Vec<Lease> {
        self.sessions()
            .iter()
            .flat_map(|it| it.workspace.leases())
            .filter(|it| !it.is_elsewhere)
            .collect()
    }

    pub(crate) fn session_count(&self) -> usize {
        self.sessions().iter().map(|it| it.count()).sum()
    }

    pub(crate) fn is_idle(&self) -> bool {
        locked(&self.pace).0.elapsed() > HOUR && self.leases().is_empty()
    }

    pub(crate) fn is_erased(&self) -> bool {
        self.terms.host.is_erased()
    }

    fn sessions(&self) -> Vec<Arc<Sessions>> {
        locked(&self.workspaces).values().map(|it| Arc::clone(&it.sessions)).collect()
    }
}
