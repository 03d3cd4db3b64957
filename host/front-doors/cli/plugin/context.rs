//! What every `holdall plugin` command has at hand.

use std::env;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use holdall::{Code, Result};
use holdall_plugins::{
    Index, IndexSource, InstalledPlugins, Keys, Package, Registry, SigningKey, Source, public_key,
};

use crate::config::Config;
use crate::terminal;

pub(super) struct Context<'a> {
    pub(super) config: &'a Config,
    pub(super) matches: &'a ArgMatches,
    pub(super) installed: InstalledPlugins,
    pub(super) registry: Registry,
}

impl<'a> Context<'a> {
    pub(super) fn new(config: &'a Config, matches: &'a ArgMatches) -> Result<Self> {
        let registry = Registry::new(env::var("HOLDALL_REGISTRY_LOGIN").unwrap_or_default());
        Ok(Self { config, matches, installed: InstalledPlugins::new(&config.settings)?, registry })
    }

    /// Empty if it is not given.
    pub(super) fn text(&self, name: &str) -> &'a str {
        self.matches.get_one::<String>(name).map_or("", String::as_str)
    }

    pub(super) fn texts(&self, name: &str) -> Vec<String> {
        self.matches.get_many(name).into_iter().flatten().cloned().collect()
    }

    pub(super) fn path(&self, name: &str) -> &'a Path {
        self.matches.get_one::<PathBuf>(name).map_or(Path::new(""), PathBuf::as_path)
    }

    pub(super) fn signing_key(&self) -> Result<SigningKey> {
        let file = self.matches.get_one::<PathBuf>("secret-key").map(PathBuf::as_path);
        Keys::new(&self.config.settings.plugin_dir()?, Vec::new())
            .signing_key(file, env::var("HOLDALL_KEY_PASSWORD").ok())
    }

    /// The trusted key that signed it. `also_trusted` counts with `--key` and the configuration's keys.
    pub(super) fn signer(
        &self,
        package: &Package,
        also_trusted: Option<&String>,
    ) -> Result<Option<String>> {
        let mut trusted = self.texts("key");
        trusted.extend(self.config.plugins.trusted_keys.iter().chain(also_trusted).cloned());
        Keys::new(&self.config.settings.plugin_dir()?, trusted).signer(package)
    }

    pub(super) fn allow_unsigned(&self) -> Result<()> {
        match self.matches.get_flag("allow-unsigned") {
            true => Ok(()),
            false => Err(Code::Unverified
                .because("it is not signed. To trust it all the same, add --allow-unsigned.")),
        }
    }

    pub(super) fn fetch(&self, source: &Source) -> Result<Package> {
        let status = terminal::Status::new();
        self.registry.fetch(source, &|done, total| {
            status.show(&format!("Downloading: {} of {} KiB", done >> 10, total >> 10))
        })
    }

    /// That of `--index`, or else those of the configuration, of which there must be one.
    pub(super) fn index_sources(&self) -> Result<Vec<IndexSource>> {
        let configured = &self.config.plugins.indexes;
        if self.text("index").is_empty() && configured.is_empty() {
            return Err(Code::NotFound.because(
                "there is no index to look in. Give --index and its --key, or `plugin_indexes` in the configuration. To install a file, give its path.",
            ));
        } else if self.text("index").is_empty() {
            return Ok(configured.clone());
        }
        let source = Source::parse(self.text("index"))?.to_string();
        let index =
            match (configured.iter().find(|it| it.source == source), self.texts("key").first()) {
                (Some(known), _) => known.clone(),
                (None, Some(key)) => IndexSource { source, key: public_key(key)? },
                (None, None) => {
                    return Err(Code::Unverified.because(
                        "an index is known by its keeper's public key. Give that with --key.",
                    ));
                }
            };
        self.config.plugins.check_origin(&index.source, Some(&index))?;
        Ok(vec![index])
    }

    pub(super) fn index(&self, from: &IndexSource) -> Result<Index> {
        self.installed.revoked()?.check(&from.source, [&from.key])?;
        Index::fetch(&self.registry, from, self.installed.trust())
    }
}
