//! What the options and the configuration say about plugins.

use std::collections::BTreeMap;
use std::path::PathBuf;

use holdall::{Capabilities, Code, Plugin, Result};
use holdall_manifest::Strict;
use holdall_plugins::IndexSource;
use serde::Deserialize;

pub(crate) struct Choices {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) trusted_keys: Vec<String>,
    pub(crate) indexes: Vec<IndexSource>,
    /// No plugin is installed or run unless one of the `indexes` lists it.
    pub(crate) only_indexed: bool,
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

    /// Fails if a plugin from this index, or from none, is not allowed.
    pub(super) fn check_origin(&self, name: &str, index: Option<&IndexSource>) -> Result<()> {
        if self.only_indexed && !index.is_some_and(|it| self.indexes.contains(it)) {
            return Err(Code::Denied.because(format!(
                "{name} is not from one of the `plugin_indexes`, and `only_indexed_plugins` is set. Find one that is with `holdall plugin search`."
            )));
        }
        Ok(())
    }

    pub(super) fn prefixed(&self, plugin: Plugin) -> Result<Plugin> {
        match self.by_name.get(&plugin.manifest().name).and_then(|it| it.prefix.as_ref()) {
            Some(prefix) => plugin.prefixed(prefix),
            None => Ok(plugin),
        }
    }

    /// With its grant from the configuration, if it has one there.
    pub(super) fn granted(&self, plugin: Plugin) -> Result<Plugin> {
        Ok(match self.grant(&plugin.manifest().name)? {
            Some(granted) => plugin.grant(granted),
            None => plugin,
        })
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
