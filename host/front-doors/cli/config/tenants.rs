//! `[tenants.NAME]`: the keys of the top level again, for one customer.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroU32;
use std::path::PathBuf;

use holdall::{Access, Code, Confinement, Error, Policy, Reach, Result, tenant_folder_name};
use holdall_service::{Limits, Roster, with_root};
use toml::{Table, Value};

use super::{Config, Source};

/// The table for every tenant that has none of its own.
const ANY: &str = "*";
const PLACEHOLDER: &str = "{tenant}";
const USUAL_CALLS: i64 = 8;
const USUAL_REQUESTS_PER_SECOND: Option<NonZeroU32> = NonZeroU32::new(500);

/// A tenant cannot set these.
const THE_HOSTS: &[&str] = &[
    "state_dir",
    "cache_dir",
    "http",
    "storage",
    "tenants",
    "workspaces_dir",
    "embedding_model",
    "compile_timeout_ms",
    "suppress_repeat_reads",
];
/// A tenant does not inherit these, which would lead it to what others have.
const NOT_INHERITED: &[&str] = &[
    "root",
    "root_ro",
    "session",
    "shared_dir",
    "journal_dir",
    "mcp_servers",
    "token_sha256",
    "tenants",
    "workspaces_dir",
];

pub(crate) struct Tenancy {
    inherited: Table,
    tables: BTreeMap<String, Table>,
    /// Each hash, with its tenant.
    pub(crate) tokens: Vec<(String, String)>,
    pub(crate) workspaces_dir: Option<PathBuf>,
}

impl Source {
    pub(crate) fn tenancy(&self) -> Result<Tenancy> {
        let file = self.file()?;
        if file.token_sha256.items().next().is_some() {
            return Err(wrong("`token_sha256` belongs under [tenants.NAME].".into()));
        }
        let tokens = file
            .tenants
            .into_iter()
            .flat_map(|(name, it)| it.token_sha256.items().map(move |hash| (hash, name.clone())));
        let mut inherited = with_usual_names(self.text.parse().unwrap_or_default());
        let named = inherited
            .remove("tenants")
            .and_then(|it| it.try_into::<BTreeMap<String, Table>>().ok());
        let tables: BTreeMap<_, _> =
            named.into_iter().flatten().map(|(name, it)| (name, with_usual_names(it))).collect();
        for (name, table) in &tables {
            tenant_folder_name(name)?;
            let is_misplaced = |key: &&String| {
                THE_HOSTS.contains(&&***key) || name == ANY && *key == "token_sha256"
            };
            if let Some(key) = table.keys().find(is_misplaced) {
                return Err(wrong(format!(
                    "`{key}` cannot be set under [tenants.{name:?}]. Move it."
                )));
            }
        }
        tables.get(ANY).map(check_template).transpose()?;
        inherited.retain(|key, _| !NOT_INHERITED.contains(&key));
        inherited.insert("max_concurrent_calls".into(), USUAL_CALLS.into());
        inherited.get_mut("shell").and_then(Value::as_table_mut).map(|shell| shell.remove("write"));
        Ok(Tenancy {
            inherited,
            tables,
            tokens: tokens.collect(),
            workspaces_dir: self.absolute(file.workspaces_dir),
        })
    }
}

impl Tenancy {
    pub(crate) fn has_tenants(&self) -> bool {
        !self.tables.is_empty() || self.workspaces_dir.is_some()
    }

    /// Those that have a table of their own.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(String::as_str).filter(|it| *it != ANY)
    }

    /// For a command that acts as a tenant, perhaps in a workspace that was made at run time.
    pub(super) fn require(
        &self,
        source: &Source,
        name: &str,
        workspace: Option<&str>,
    ) -> Result<Config> {
        let missing = |what: String| {
            Code::NotFound.because(format!("there is no {what}. Give the --config that has it."))
        };
        let roster = Roster::new(&source.merge(source.file()?)?.settings.service_dir()?);
        let table = self.table(name, roster.limits(name)?.as_ref())?;
        let mut config =
            self.config(source, name, table.ok_or_else(|| missing(format!("tenant {name}")))?)?;
        self.make_roots(&config)?;
        if let Some(workspace) = workspace {
            let record = roster.workspace(name, workspace)?.filter(|it| !it.has_expired());
            config.policy = with_root(
                config.policy,
                &record.ok_or_else(|| missing(format!("workspace {workspace}")))?.root,
            );
        }
        Ok(config)
    }

    /// All the keys that hold for a tenant. None if there is no such tenant.
    pub(crate) fn table(&self, name: &str, limits: Option<&Limits>) -> Result<Option<Table>> {
        let limits =
            limits.map(|it| serde_json::from_value::<Table>(it.clone().into())).transpose();
        let limits = limits.map_err(|error| wrong(format!("in the limits, {error}.")))?;
        let own = self.tables.get(name).or(self.tables.get(ANY));
        let Some(folder) =
            tenant_folder_name(name).ok().filter(|_| own.is_some() || limits.is_some())
        else {
            return Ok(None);
        };
        let mut merged = self.inherited.clone();
        for (key, value) in own.into_iter().chain(&limits).flatten() {
            let joined = match (&**key, merged.remove(key), filled(value.clone(), &folder)) {
                ("deny", Some(all), own) => {
                    [all, own].into_iter().flat_map(as_list).collect::<Vec<_>>().into()
                }
                ("shell", Some(Value::Table(all)), Value::Table(own)) => {
                    all.into_iter().chain(own).collect::<Table>().into()
                }
                (_, _, own) => own,
            };
            merged.insert(key.clone(), joined);
        }
        Ok(Some(merged))
    }

    pub(crate) fn config(&self, source: &Source, name: &str, merged: Table) -> Result<Config> {
        if ["root", "root-ro"].iter().any(|it| source.options().last::<PathBuf>(it).is_some()) {
            return Err(wrong(
                "--root would be every tenant's. Set `root` under each [tenants.NAME].".into(),
            ));
        }
        let in_table = |cause: &str| wrong(format!("in [tenants.{name:?}], {cause}"));
        let mut config = source.merge(
            merged.try_into().map_err(|error: toml::de::Error| in_table(error.message()))?,
        )?;
        let Config { settings, policy, requests_per_second, .. } = &mut config;
        (settings.tenant, policy.sources.home) = (Some(name.into()), None);
        *requests_per_second = requests_per_second.or(USUAL_REQUESTS_PER_SECOND);
        match policy.programs.confinement {
            _ if policy.roots.is_empty() && self.workspaces_dir.is_none() => {
                return Err(in_table("there is no `root`. Add one."));
            }
            Confinement::None => {
                return Err(in_table(
                    "`shell.confinement` is none, which would show it every other tenant.",
                ));
            }
            _ => {}
        }
        Ok(config)
    }

    /// A tenant that has no table of its own gets its writable roots when it first comes.
    pub(crate) fn make_roots(&self, config: &Config) -> Result<()> {
        let is_unlisted = config
            .settings
            .tenant
            .as_ref()
            .is_some_and(|name| name == ANY || !self.tables.contains_key(name));
        let mut roots =
            config.policy.roots.iter().filter(|it| is_unlisted && it.access == Access::ReadWrite);
        roots.try_for_each(|it| {
            fs::create_dir_all(&it.path).map_err(|error| Error::io(it.path.display(), &error))
        })
    }

    /// Checks every table, and gives what each tenant can reach. Two names stand in for all others. It warns of what will keep a
    /// tenant from working.
    pub(crate) fn check_all(&self, source: &Source) -> Result<Vec<Reach>> {
        let made_at_run_time =
            self.workspaces_dir.iter().map(|it| Policy::default().grant(it, Access::ReadWrite));
        let mut all: Vec<_> =
            made_at_run_time.map(|it| Reach::of("(any in `workspaces_dir`)", &it)).collect();
        let limits = self.workspaces_dir.as_ref().map(|_| Limits::new());
        let mut waiting = Vec::new();
        for name in self.names().chain([ANY, "any other *"]) {
            let Some(table) = self.table(name, limits.as_ref())? else { continue };
            let config = self.config(source, name, table)?;
            let reach = Reach::of(name, &config.policy);
            reach.check_apart(&all)?;
            all.push(reach);
            let missing = config.policy.roots.into_iter().find(|it| !it.path.is_dir());
            waiting.extend(
                missing.filter(|_| self.names().any(|it| it == name)).map(|it| (name, it.path)),
            );
        }
        for (name, root) in waiting {
            tracing::warn!(
                "the tenant {name} cannot work until its root {} exists",
                root.display()
            );
        }
        Ok(all)
    }
}

/// With `/a/{tenant}-out` or `/a/b/{tenant}` beside `/a/{tenant}`, some two names would share a folder.
fn check_template(table: &Table) -> Result<()> {
    let own = ["root", "root_ro", "shared_dir", "journal_dir", "managed_skills_dir"]
        .map(|key| table.get(key));
    let shells = ["read", "write"].map(|key| table.get("shell").and_then(|it| it.get(key)));
    let values: Vec<_> =
        own.into_iter().chain(shells).flatten().cloned().flat_map(as_list).collect();
    let split: Vec<_> =
        values.iter().filter_map(|it| it.as_str()?.split_once(PLACEHOLDER)).collect();
    let is_sound = |(before, after): &(&str, &str)| {
        (before.is_empty() || before.ends_with('/'))
            && (after.is_empty() || after.starts_with('/'))
            && split.iter().all(|(other, _)| other == before || !other.starts_with(before))
    };
    split.iter().all(is_sound).then_some(()).ok_or_else(|| {
        wrong(format!("in [tenants.\"*\"], {PLACEHOLDER} must be the whole name of a folder, and one such folder's parent must not hold another's."))
    })
}

fn with_usual_names(table: Table) -> Table {
    let usual = |key: String| key.replace('-', "_").replace("mcpServers", "mcp_servers");
    table.into_iter().map(|(key, value)| (usual(key), value)).collect()
}

fn filled(value: Value, folder: &str) -> Value {
    match value {
        Value::String(text) => text.replace(PLACEHOLDER, folder).into(),
        Value::Array(items) => {
            Value::Array(items.into_iter().map(|it| filled(it, folder)).collect())
        }
        Value::Table(table) => {
            Value::Table(table.into_iter().map(|(key, it)| (key, filled(it, folder))).collect())
        }
        other => other,
    }
}

fn as_list(value: Value) -> Vec<Value> {
    if let Value::Array(items) = value { items } else { vec![value] }
}

pub(super) fn wrong(message: String) -> Error {
    Code::InvalidArgument.because(message)
}
