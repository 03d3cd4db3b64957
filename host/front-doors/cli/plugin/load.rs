//! The plugins of one run: those installed, and those named by `--plugin`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use holdall::{Capabilities, Code, Plugin, Result, Tool};
use holdall_manifest::Strict;
use holdall_plugins::{InstalledPlugins, Package};
use serde::Deserialize;

use crate::config::Config;

/// What the options and the configuration say about plugins.
pub(crate) struct Choices {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) trusted_keys: Vec<String>,
    pub(crate) by_name: BTreeMap<String, Choice>,
}

/// `[plugins.NAME]`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Choice {
    prefix: Option<String>,
    grant: Option<Strict<Capabilities>>,
}

impl Choices {
    pub(crate) fn check(&self) -> Result<()> {
        self.by_name.keys().try_for_each(|name| self.grant(name).map(drop))
    }

    fn grant(&self, name: &str) -> Result<Option<&Capabilities>> {
        let table = format!("plugins.{name}.grant");
        let Some(grant) = self.by_name.get(name).and_then(|it| it.grant.as_ref()) else {
            return Ok(None);
        };
        let grant =
            grant.get(&table).map_err(|error| Code::InvalidArgument.because(error.to_string()))?;
        grant
            .check()
            .map_err(|cause| Code::InvalidArgument.because(format!("in [{table}], {cause}.")))?;
        Ok(Some(grant))
    }
}

/// Every plugin that can be had. One that is broken, or whose tool's name is taken, is left out with
/// a warning. A file takes the place of an installed plugin of the same name.
pub(crate) fn all(config: &Config, built_in: &[Tool]) -> Vec<Plugin> {
    let choices = &config.plugins;
    let files: Vec<_> = choices.files.iter().map(|path| from_file(path, choices)).collect();
    let mut installed = installed(config).unwrap_or_else(|error| vec![Err(error)]);
    let name = |plugin: &Result<Plugin>| plugin.as_ref().ok().map(|it| it.manifest().name.clone());
    installed
        .retain(|plugin| plugin.is_err() || files.iter().all(|file| name(file) != name(plugin)));

    // A misspelt name would leave a plugin with all that it was meant to lose.
    let is_known =
        |table: &&String| installed.iter().chain(&files).any(|it| name(it).as_ref() == Some(table));
    for table in choices.by_name.keys().filter(|table| !is_known(table)) {
        tracing::warn!("[plugins.{table}] names no plugin, and has no effect");
    }

    let mut owners: HashMap<_, _> =
        built_in.iter().map(|tool| (tool.name.clone(), "Holdall".to_owned())).collect();
    let mut admit = |plugin: Plugin| {
        let plugin = with_prefix(plugin, choices)?;
        let (name, tools) = (&plugin.manifest().name, &plugin.manifest().tools);
        if let Some((tool, owner)) = tools.iter().find_map(|tool| owners.get_key_value(&tool.name))
        {
            return Err(Code::Exists.because(format!(
                "{name} and {owner} both have a tool named {tool}. Set `prefix` under [plugins.{name}]."
            )));
        }
        owners.extend(tools.iter().map(|tool| (tool.name.clone(), name.clone())));
        Ok(plugin)
    };
    let admitted = installed.into_iter().chain(files).map(|plugin| plugin.and_then(&mut admit));
    admitted
        .filter_map(|it| {
            it.inspect_err(|error| tracing::warn!("a plugin is left out: {error}")).ok()
        })
        .collect()
}

pub(super) fn with_prefix(plugin: Plugin, choices: &Choices) -> Result<Plugin> {
    match choices.by_name.get(&plugin.manifest().name).and_then(|it| it.prefix.as_ref()) {
        Some(prefix) => plugin.prefixed(prefix),
        None => Ok(plugin),
    }
}

/// It gets only what the configuration grants.
fn from_file(path: &Path, choices: &Choices) -> Result<Plugin> {
    let Package { name, wasm, .. } = Package::read(path)?;
    narrowed(Plugin::new(&name, wasm)?, choices)
}

/// Each gets what was approved, unless the configuration grants less.
fn installed(config: &Config) -> Result<Vec<Result<Plugin>>> {
    let plugins = InstalledPlugins::new(&config.settings.plugin_dir()?);
    Ok(plugins
        .all()?
        .into_iter()
        .map(|entry| narrowed(plugins.plugin(entry?), &config.plugins))
        .collect())
}

fn narrowed(plugin: Plugin, choices: &Choices) -> Result<Plugin> {
    Ok(match choices.grant(&plugin.manifest().name)? {
        Some(granted) => plugin.grant(granted),
        None => plugin,
    })
}
