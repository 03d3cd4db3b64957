//! The plugins of one run: those installed, and those named by `--plugin`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use holdall::{Code, Host, Plugin, Result, Tool};
use holdall_manifest::Manifest;
use holdall_plugins::{Installed, InstalledPlugins, Package, Revoked};

use super::choices::Choices;
use crate::config::Config;

pub(crate) struct Loader {
    choices: Arc<Choices>,
    installed: InstalledPlugins,
    /// They are read once, when the plugins are first loaded.
    files: OnceLock<Vec<Result<FromFile>>>,
    built_in: Vec<String>,
    /// Of what was installed when the plugins were last loaded.
    fingerprint: Option<String>,
}

struct FromFile {
    manifest: Manifest,
    package: Arc<Package>,
}

impl Loader {
    pub(crate) fn new(config: &Config, built_in: &[Tool]) -> Result<Self> {
        Ok(Self {
            choices: Arc::clone(&config.plugins),
            installed: InstalledPlugins::new(&config.settings)?,
            files: OnceLock::new(),
            built_in: built_in.iter().map(|it| it.name.clone()).collect(),
            fingerprint: None,
        })
    }

    /// Gives the host its plugins anew whenever one has been installed, updated, removed or revoked.
    pub(crate) fn keep_current(mut self, host: &Host) {
        host.follow_plugins(move || {
            (self.installed.fingerprint().ok() != self.fingerprint).then(|| self.load())
        });
    }

    /// Every plugin that can be had. One that is broken or revoked, or whose tool's name is taken, is left out with
    /// a warning. A file takes the place of an installed plugin of the same name.
    pub(crate) fn load(&mut self) -> Vec<Plugin> {
        self.fingerprint = self.installed.fingerprint().ok();
        let mut owners: HashMap<_, _> =
            self.built_in.iter().map(|tool| (tool.clone(), "Holdall".to_owned())).collect();
        let mut admit = |plugin: Plugin| {
            let plugin = self.choices.prefixed(self.choices.granted(plugin)?)?;
            let (name, tools) = (&plugin.manifest().name, &plugin.manifest().tools);
            if let Some((tool, owner)) =
                tools.iter().find_map(|tool| owners.get_key_value(&tool.name))
            {
                return Err(Code::Exists.because(format!(
                    "{name} and {owner} both have a tool named {tool}. Set `prefix` under [plugins.{name}]."
                )));
            }
            owners.extend(tools.iter().map(|tool| (tool.name.clone(), name.clone())));
            Ok(plugin)
        };
        let candidates = self.candidates().unwrap_or_else(|error| vec![Err(error)]);
        let admitted = candidates.into_iter().map(|plugin| plugin.and_then(&mut admit));
        admitted
            .filter_map(|it| {
                it.inspect_err(|error| tracing::warn!("a plugin is left out: {error}")).ok()
            })
            .collect()
    }

    fn candidates(&self) -> Result<Vec<Result<Plugin>>> {
        let files = self
            .files
            .get_or_init(|| self.choices.files.iter().map(|it| FromFile::read(it)).collect());
        let revoked = self.installed.revoked()?;
        let mut installed = self.installed.all().unwrap_or_else(|error| vec![Err(error)]);
        let is_file = |name: &str| files.iter().flatten().any(|it| it.manifest.name == name);
        installed.retain(|it| !it.as_ref().is_ok_and(|it| is_file(&it.manifest.name)));

        // A misspelt name would leave a plugin with all that it was meant to lose.
        let is_known = |name: &&String| {
            is_file(name) || installed.iter().flatten().any(|it| it.manifest.name == **name)
        };
        for table in self.choices.by_name.keys().filter(|it| !is_known(it)) {
            tracing::warn!("[plugins.{table}] names no plugin, and has no effect");
        }

        let installed = installed.into_iter().map(|it| self.load_installed(it?, &revoked));
        let files =
            files.iter().map(|it| self.load_file(it.as_ref().map_err(Clone::clone)?, &revoked));
        Ok(installed.chain(files).collect())
    }

    fn load_installed(&self, installed: Installed, revoked: &Revoked) -> Result<Plugin> {
        self.choices.check_origin(&installed.manifest.name, installed.index.as_ref())?;
        revoked.check(&installed.manifest.name, installed.relies_on())?;
        Ok(self.installed.plugin(installed))
    }

    fn load_file(&self, file: &FromFile, revoked: &Revoked) -> Result<Plugin> {
        self.choices.check_origin(&file.manifest.name, None)?;
        // Hashing a large component would delay the start, so that waits until something is revoked.
        let digest = revoked.iter().next().map(|_| file.package.digest());
        revoked.check(&file.manifest.name, &digest)?;
        let package = Arc::clone(&file.package);
        Ok(Plugin::lazy(file.manifest.clone(), move || Ok(package.wasm.clone())))
    }
}

impl FromFile {
    fn read(path: &Path) -> Result<Self> {
        let package = Package::read(path)?;
        Ok(Self { manifest: package.plugin()?.manifest().clone(), package: package.into() })
    }
}
