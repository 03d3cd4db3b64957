//! The routes for programs. They take the token and the headers of `/mcp`, and `openapi.yaml` describes them.

mod approvals;
mod commands;
mod files;
mod history;
mod model;

use std::sync::Arc;
use std::time::Instant;

use axum::{Json, Router};
use holdall::Session;
use holdall::api::Api;
use holdall_mcp::Caller;

use crate::admission::Admitted;
use crate::refusal::Refusal;
use crate::state::{State, blocking};

type Routes = Router<Arc<State>>;
type Answer<T> = Result<Json<T>, Refusal>;

pub(crate) fn routes() -> Routes {
    files::routes()
        .merge(commands::routes())
        .merge(history::routes())
        .merge(approvals::routes())
        .merge(model::routes())
}

impl Admitted {
    /// Waits for one of the tenant's turns. The work is cancelled if the client goes.
    async fn in_turn<T: Send + 'static>(
        self,
        work: impl FnOnce(&Self) -> holdall::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let _until_dropped = self.cancel.clone().drop_guard();
        let turn = Arc::clone(&self.tenant.turns).acquire_owned().await;
        Ok(blocking(move || {
            let _turn = turn;
            self.measured(work)
        })
        .await?)
    }

    async fn with_session<T: Send + 'static>(
        self,
        work: impl FnOnce(&Session) -> holdall::Result<T> + Send + 'static,
    ) -> Answer<T> {
        self.in_turn(|it| work(it.session())).await.map(Json)
    }

    async fn with_api<T: Send + 'static>(
        self,
        work: impl FnOnce(Api<'_>) -> holdall::Result<T> + Send + 'static,
    ) -> Answer<T> {
        self.in_turn(|it| work(it.api())).await.map(Json)
    }

    fn api(&self) -> Api<'_> {
        self.session().api().cancel_on(self.cancel.clone())
    }

    fn measured<T>(&self, work: impl FnOnce(&Self) -> holdall::Result<T>) -> holdall::Result<T> {
        let started = Instant::now();
        let result = work(self);
        self.note(&self.label, result.as_ref().err().map(|it| it.code), started.elapsed());
        result
    }
}
