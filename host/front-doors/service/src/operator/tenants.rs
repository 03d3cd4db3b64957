//! `/tenants`.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use holdall::tree::MemoryTree;
use holdall::{Access, Code, Error, Result, tenant_folder_name};
use holdall_tree::remove_folder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_JSON_BYTES, Operator};
use crate::Limits;
use crate::bodies::{parse, whole};
use crate::refusal::Refusal;
use crate::state::State;

/// The keys that can be set at run time. None of them names a file, a program or a secret of the machine.
const KEYS: &str = "allow_shell allow_checkers plan deny max_concurrent_calls max_requests_per_second max_stored_bytes \
    max_written_bytes_per_hour max_file_bytes max_result_tokens call_timeout_ms search_timeout_ms history_max_days history_max_bytes \
    shell.allow_hosts shell.max_commands shell.max_processes shell.max_resident_bytes shell.max_file_bytes";

type Name = Path<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Terms {
    #[serde(default)]
    limits: Limits,
}

pub(super) fn routes() -> Router<Arc<State>> {
    let list = async |it: Operator| it.run(Operator::list_tenants).await.map(Json);
    let show = async |it: Operator, Path(name): Name| {
        it.run(move |it| it.tenant(&name).and_then(|_| it.describe_tenant(&name))).await.map(Json)
    };
    let erase = async |it: Operator, Path(name): Name| {
        it.run(move |it| it.erase_tenant(&name)).await.map(|()| StatusCode::NO_CONTENT)
    };
    let renew = async |it: Operator, Path(name): Name| {
        it.run(move |it| it.renew_token(&name)).await.map(Json)
    };
    Router::new()
        .route("/tenants", get(list))
        .route("/tenants/{tenant}", get(show).put(put).delete(erase))
        .route("/tenants/{tenant}/token", post(renew))
}

async fn put(
    operator: Operator,
    Path(name): Name,
    body: Body,
) -> std::result::Result<(StatusCode, Json<Value>), Refusal> {
    let Terms { limits } = parse(&whole(body, MAX_JSON_BYTES).await?)?;
    operator
        .run(move |it| {
            it.check_limits(&name, &limits)?;
            let _lock = it.state.roster.lock()?;
            let (token, mut tenant) =
                (it.state.roster.put_tenant(&name, limits, false)?, it.describe_tenant(&name)?);
            let status = token.map_or(StatusCode::OK, |token| {
                tenant["token"] = token.into();
                StatusCode::CREATED
            });
            Ok((status, Json(tenant)))
        })
        .await
}

impl Operator {
    fn list_tenants(&self) -> Result<Vec<Value>> {
        let names: BTreeSet<_> =
            self.state.roster.names().chain(self.setup.directory.names()).collect();
        names.iter().map(|it| self.describe_tenant(it)).collect()
    }

    fn describe_tenant(&self, name: &str) -> Result<Value> {
        Ok(json!({"name": name, "limits": self.state.roster.limits(name)?.unwrap_or_default()}))
    }

    /// Limits that would keep the tenant from working are refused now, and not at its first request.
    fn check_limits(&self, name: &str, limits: &Limits) -> Result<()> {
        tenant_folder_name(name)?;
        let mut keys = limits.iter().flat_map(|(key, value)| {
            match value.as_object().filter(|_| key == "shell") {
                Some(inner) => inner.keys().map(|it| format!("shell.{it}")).collect(),
                None => vec![key.clone()],
            }
        });
        if let Some(key) = keys.find(|key| !KEYS.split(' ').any(|it| it == key)) {
            return Err(Code::InvalidArgument.because(format!(
                "{key:?} cannot be set at run time. These can: {}.",
                KEYS.replace(' ', ", ")
            )));
        }
        let tenant = self.setup.directory.open(Some(name), Some(limits))?;
        tenant.map_or(Ok(()), |it| {
            it.host
                .open(it.policy.grant_tree("/.holdall-trial", MemoryTree::new(), Access::ReadWrite))
                .map(drop)
        })
    }

    fn renew_token(&self, name: &str) -> Result<Value> {
        let _lock = self.state.roster.lock()?;
        self.tenant(name)?;
        let limits = self.state.roster.limits(name)?.unwrap_or_default();
        Ok(json!({"token": self.state.roster.put_tenant(name, limits, true)?}))
    }

    /// If this is cut short, the tenant cannot call, and can be erased again.
    fn erase_tenant(&self, name: &str) -> Result<()> {
        let (roster, tenant) = (&self.state.roster, self.tenant(name)?);
        roster.withdraw_token(name)?;
        roster.workspaces(name)?.iter().try_for_each(|it| self.erase_workspace(it))?;
        let (_lock, folder) =
            (roster.lock()?, self.workspaces_dir()?.join(tenant_folder_name(name)?));
        remove_folder(&folder).map_err(|error| Error::io(folder.display(), &error))?;
        tenant.terms.host.clone().erase_tenant()?;
        roster.remove_tenant(name)
    }
}
