//! `/tenants/NAME/workspaces`.

use std::io::{self, Read};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use holdall::api::{pack_folder, unpack_into_folder};
use holdall::{Code, Error, Result};
use holdall_tree::{create_private_folder, remove_folder};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_JSON_BYTES, Operator};
use crate::WorkspaceRecord;
use crate::bodies::{Arguments, Upload, parse, whole};
use crate::refusal::Refusal;
use crate::state::State;
use crate::streaming::{buffered, streamed};

/// Of a tenant and its workspace.
type Names = Path<(String, String)>;
type Answer<T> = std::result::Result<T, Refusal>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Life {
    /// From now on. None means for ever.
    ttl_seconds: Option<u32>,
}

pub(super) fn routes() -> Router<Arc<State>> {
    let list = async |it: Operator, Path(tenant): Path<String>| {
        let all = it
            .run(move |it| it.tenant(&tenant).and_then(|_| it.state.roster.workspaces(&tenant)))
            .await;
        all.map(|it| {
            Json(it.iter().filter(|it| !it.has_expired()).map(describe).collect::<Value>())
        })
    };
    let show = async |it: Operator, Path((tenant, name)): Names| {
        it.run(move |it| it.workspace(&tenant, &name)).await.map(|it| Json(describe(&it)))
    };
    let erase = async |it: Operator, Path((tenant, name)): Names| {
        it.run(move |it| it.erase_workspace(&it.workspace(&tenant, &name)?))
            .await
            .map(|()| StatusCode::NO_CONTENT)
    };
    Router::new()
        .route("/tenants/{tenant}/workspaces", get(list))
        .route(
            "/tenants/{tenant}/workspaces/{workspace}",
            get(show).put(create).patch(prolong).delete(erase),
        )
        .route("/tenants/{tenant}/workspaces/{workspace}/archive", get(export))
}

async fn create(
    operator: Operator,
    Path((tenant, name)): Names,
    Arguments(life): Arguments<Life>,
    body: Body,
) -> Answer<(StatusCode, Json<Value>)> {
    let (own, own_tenant) = (Operator::of(&operator.state), tenant.clone());
    let limit = own
        .run(move |it| Ok(it.tenant(&own_tenant)?.terms.policy.programs.limits.file_bytes))
        .await?;
    let archive = Upload::new(body, limit)?;
    let record =
        operator.run(move |it| it.create_workspace(&tenant, &name, &life, archive, limit)).await?;
    Ok((StatusCode::CREATED, Json(describe(&record))))
}

async fn prolong(
    operator: Operator,
    Path((tenant, name)): Names,
    body: Body,
) -> Answer<Json<Value>> {
    let life: Life = parse(&whole(body, MAX_JSON_BYTES).await?)?;
    let change = move |it: &Operator| {
        let _lock = it.state.roster.lock()?;
        let record = WorkspaceRecord { expires: life.end(), ..it.workspace(&tenant, &name)? };
        it.state.roster.put_workspace(&record).map(|()| Json(describe(&record)))
    };
    operator.run(change).await
}

async fn export(operator: Operator, Path((tenant, name)): Names) -> Answer<Response> {
    let (busy, cancel) = (operator.state.metrics.busy(), operator.state.out_of_time.child_token());
    streamed("application/x-tar", cancel, move |sink| {
        let _busy = busy;
        buffered(sink, |sink| pack_folder(&operator.workspace(&tenant, &name)?.root, sink))
    })
    .await
}

impl Operator {
    /// Every replica does this now and then. It does no harm if several erase the same one.
    pub(crate) fn erase_expired(&self) {
        for record in self.setup.roster().into_iter().flat_map(|it| it.expired()) {
            if let Err(error) = self.erase_workspace(&record) {
                tracing::warn!(
                    "the workspace {:?} of {:?} has expired, and cannot be erased: {error}",
                    record.name,
                    record.tenant
                );
            }
        }
    }

    /// It expires first, so that it is out of use at once, and so that an erasure which is cut short is taken up again.
    pub(super) fn erase_workspace(&self, record: &WorkspaceRecord) -> Result<()> {
        let (roster, root) = (&self.state.roster, &record.root);
        let failed = |error| Error::io(root.display(), &error);
        let lock = roster.lock()?;
        if roster.workspace(&record.tenant, &record.name)?.is_none_or(|it| it.root != *root) {
            return Ok(());
        }
        roster.put_workspace(&WorkspaceRecord { expires: Some(0), ..record.clone() })?;
        drop(lock);
        self.state.tenants.all().iter().for_each(|it| it.close(root));
        // The tenant may have left the configuration, and its data must go all the same.
        let limits = roster.limits(&record.tenant)?.unwrap_or_default();
        if let Some(tenant) = self.setup.directory.open(Some(&record.tenant), Some(&limits))? {
            create_private_folder(root).map_err(failed)?;
            tenant.open_at(root)?.erase()?;
        }
        remove_folder(root).map_err(failed)?;
        let _lock = roster.lock()?;
        roster.remove_workspace(record)
    }

    fn workspace(&self, tenant: &str, name: &str) -> Result<WorkspaceRecord> {
        let missing = || {
            Code::NotFound
                .because(format!("{tenant:?} has no workspace {name:?}, or it has expired."))
        };
        self.state
            .roster
            .workspace(tenant, name)?
            .filter(|it| !it.has_expired())
            .ok_or_else(missing)
    }

    /// Nobody can use it before it is whole.
    fn create_workspace(
        &self,
        tenant: &str,
        name: &str,
        life: &Life,
        archive: Upload,
        limit: u64,
    ) -> Result<WorkspaceRecord> {
        let (roster, mut record) =
            (&self.state.roster, WorkspaceRecord::new(tenant, name, self.workspaces_dir()?)?);
        let taken = || {
            Code::Exists.because(format!(
                "{tenant:?} has a workspace {name:?} already. Erase it first, or use another name."
            ))
        };
        match roster.workspace(tenant, name)? {
            Some(earlier) if earlier.has_expired() => self.erase_workspace(&earlier)?,
            Some(_) => return Err(taken()),
            None => {}
        }
        create_private_folder(&record.root)
            .map_err(|error| Error::io(record.root.display(), &error))?;
        let made = seed(&record.root, archive, limit).and_then(|()| {
            let _lock = roster.lock()?;
            self.tenant(tenant)?;
            record.expires = life.end();
            roster
                .workspace(tenant, name)?
                .map_or_else(|| roster.put_workspace(&record), |_| Err(taken()))
        });
        made.inspect_err(|_| drop(remove_folder(&record.root))).map(|()| record)
    }
}

/// An empty body leaves the folder empty.
fn seed(root: &std::path::Path, archive: Upload, limit: u64) -> Result<()> {
    let failed = |error| Error::io("the archive did not arrive whole", &error);
    let mut spool = tempfile::tempfile_in(root).map_err(failed)?;
    match io::copy(&mut archive.take(limit.saturating_add(1)), &mut spool).map_err(failed)? {
        0 => Ok(()),
        size if size > limit => Err(Code::TooLarge.because(format!(
            "an archive may have {limit} bytes (`shell.max_file_bytes`). Send less."
        ))),
        _ => unpack_into_folder(&spool, root, limit),
    }
}

impl Life {
    /// It is rounded up to a whole second.
    fn end(&self) -> Option<i64> {
        self.ttl_seconds.map(|it| Timestamp::now().as_second() + i64::from(it) + 1)
    }
}

fn describe(record: &WorkspaceRecord) -> Value {
    let time = |seconds| Timestamp::from_second(seconds).unwrap_or_default().to_string();
    json!({"name": record.name, "root": record.root, "created": time(record.created), "expires": record.expires.map(time)})
}
