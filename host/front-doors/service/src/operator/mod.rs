//! The routes by which an operator makes, limits and erases tenants and their workspaces.

mod tenants;
mod workspaces;

use std::path::Path;
use std::sync::Arc;

use axum::Router;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use holdall::{Code, Result};

use crate::open_tenant::OpenTenant;
use crate::refusal::Refusal;
use crate::setup::Setup;
use crate::state::{State, blocking};

/// For a tenant's limits and a workspace's time to live.
const MAX_JSON_BYTES: usize = 64 << 10;

/// A request that has the operator's token.
pub(crate) struct Operator {
    state: Arc<State>,
    setup: Arc<Setup>,
}

pub(crate) fn routes() -> Router<Arc<State>> {
    tenants::routes().merge(workspaces::routes())
}

impl FromRequestParts<Arc<State>> for Operator {
    type Rejection = Refusal;

    async fn from_request_parts(
        head: &mut Parts,
        state: &Arc<State>,
    ) -> std::result::Result<Self, Refusal> {
        let operator = Self::of(state);
        operator.setup.auth.check_operator(&head.headers)?;
        operator.workspaces_dir()?;
        Ok(operator)
    }
}

impl Operator {
    /// For what the service does on the operator's behalf.
    pub(crate) fn of(state: &Arc<State>) -> Self {
        Self { state: Arc::clone(state), setup: state.setup() }
    }

    async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> std::result::Result<T, Refusal> {
        let busy = self.state.metrics.busy();
        Ok(blocking(move || {
            let _busy = busy;
            work(&self)
        })
        .await?)
    }

    fn workspaces_dir(&self) -> Result<&Path> {
        let unset = || {
            Code::Unsupported.because("this service makes nothing at run time. Set `workspaces_dir` in its configuration.")
        };
        self.setup.directory.workspaces_dir().ok_or_else(unset)
    }

    fn tenant(&self, name: &str) -> Result<Arc<OpenTenant>> {
        let missing = || {
            Code::NotFound
                .because(format!("there is no tenant {name:?}. Make it with PUT /tenants/NAME."))
        };
        self.state.tenants.open(&self.setup, &Some(name.into()))?.ok_or_else(missing)
    }
}
