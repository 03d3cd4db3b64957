//! `[tenants.NAME]`: the keys of the top level again, for one customer.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroU32;
use std::path::PathBuf;

use holdall::{Access, Code, Confinement, Error, Reach, Result, tenant_folder_name};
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
];

pub(crate) struct Tenancy {
    inherited: Table,
    tables: BTreeMap<String, Table>,
    /// Each hash, with its tenant.
    pub(crate) tokens: Vec<(String, String)>,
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
        Ok(Tenancy { inherited, tables, tokens: tokens.collect() })
    }
}

impl Tenancy {
    pub(crate) fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    pub(super) fn require(&self, source: &Source, name: &str) -> Result<Config> {
        let config = self.config(source, name)?;
        let config = config.ok_or_else(|| {
            Code::NotFound
                .because(format!("there is no tenant {name}. Give the --config that has it."))
        })?;
        self.make_roots(&config).map(|()| config)
    }

    /// None if there is no such tenant.
    pub(crate) fn config(&self, source: &Source, name: &str) -> Result<Option<Config>> {
        let (Some(own), Ok(folder)) =
            (self.tables.get(name).or(self.tables.get(ANY)), tenant_folder_name(name))
        else {
            return Ok(None);
        };
        if ["root", "root-ro"].iter().any(|it| source.options().last::<PathBuf>(it).is_some()) {
            return Err(wrong(
                "--root would be every tenant's. Set `root` under each [tenants.NAME].".into(),
            ));
        }
        let mut merged = self.inherited.clone();
        for (key, value) in own {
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
        let in_table = |cause: &str| wrong(format!("in [tenants.{name:?}], {cause}"));
        let mut config = source.merge(
            merged.try_into().map_err(|error: toml::de::Error| in_table(error.message()))?,
        )?;
        let Config { settings, policy, requests_per_second, .. } = &mut config;
        (settings.tenant, policy.sources.home) = (Some(name.into()), None);
        *requests_per_second = requests_per_second.or(USUAL_REQUESTS_PER_SECOND);
        match policy.programs.confinement {
            _ if policy.roots.is_empty() => return Err(in_table("there is no `root`. Add one.")),
            Confinement::None => {
                return Err(in_table(
                    "`shell.confinement` is none, which would show it every other tenant.",
                ));
            }
            _ => {}
        }
        Ok(Some(config))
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

    /// Checks every table, and gives what each tenant can reach. Two stand in for those of `*`. The
    /// warnings say what will keep a tenant from working.
    pub(crate) fn check_all(&self, source: &Source) -> Result<(Vec<Reach>, Vec<String>)> {
        let (mut all, mut warnings) = (Vec::new(), Vec::new());
        for name in self
            .tables
            .keys()
            .map(String::as_str)
            .chain(self.tables.contains_key(ANY).then_some("any other *"))
        {
            if let Some(config) = self.config(source, name)? {
                let reach = Reach::of(name, &config.policy);
                reach.check_apart(&all)?;
                all.push(reach);
                let missing = config.policy.roots.iter().find(|it| !it.path.is_dir());
                let missing = missing.filter(|_| name != ANY && self.tables.contains_key(name));
                warnings.extend(missing.map(|root| {
                    format!(
                        "the tenant {name} cannot work until its root {} exists",
                        root.path.display()
                    )
                }));
            }
        }
        Ok((all, warnings))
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
