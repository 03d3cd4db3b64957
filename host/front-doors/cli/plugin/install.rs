//! Installing and updating: check the signature, show what it asks for, and wait for a yes.

use clap::ArgMatches;
use holdall::{Code, Host, Result};
use holdall_plugins::{
    Installed, InstalledPlugins, Keys, Package, Source, describe, difference, not_installed,
};

use super::load;
use crate::config::Config;
use crate::terminal::{self, print};
use crate::{Outcome, Stop};

pub(super) struct Installer<'a> {
    config: &'a Config,
    matches: &'a ArgMatches,
    plugins: InstalledPlugins,
}

impl<'a> Installer<'a> {
    pub(super) fn new(config: &'a Config, matches: &'a ArgMatches) -> Result<Self> {
        Ok(Self { config, matches, plugins: InstalledPlugins::new(&config.settings.plugin_dir()?) })
    }

    pub(super) fn install(&self, source: &str) -> Outcome {
        let (new, package) = self.fetch(source, None)?;
        let (name, version) = (&new.manifest.name, &new.manifest.version);
        if self.plugins.get(name)?.is_some() {
            let advice = format!(
                "{name} is installed already. Use `holdall plugin update {name} {source}`."
            );
            return Err(Code::Exists.because(advice).into());
        }
        self.check_fit(&package)?;
        let signer = new.signer.as_deref().unwrap_or("nobody");
        print(&format!("{name} {version}, signed by {signer}\n{}", describe(&new.manifest)))?;
        if !self.matches.get_flag("yes") && !terminal::confirm("Install it?") {
            return Err(Code::Denied
                .because(format!("{name} was not installed. To approve the above, add --yes."))
                .into());
        }
        self.plugins.put(&new, &package.wasm)?;
        print(&format!("Installed {name}."))
    }

    /// An empty `name` means all, and an empty `source` the one that each came from.
    pub(super) fn update(&self, name: &str, source: &str) -> Outcome {
        if !name.is_empty() {
            return self
                .update_one(&self.plugins.get(name)?.ok_or_else(|| not_installed(name))?, source);
        }
        let mut outcome = Ok(());
        for old in self.plugins.all()? {
            if let Err(stop) = old.map_err(Stop::from).and_then(|old| self.update_one(&old, source))
            {
                outcome = Err(Stop::Status(stop.report()));
            }
        }
        outcome
    }

    fn update_one(&self, old: &Installed, source: &str) -> Outcome {
        let name = &old.manifest.name;
        let fetched = self.fetch(if source.is_empty() { &old.source } else { source }, Some(old));
        let (new, package) =
            fetched.map_err(|error| error.code.because(format!("{name}: {}", error.message)))?;
        if new.manifest.name != *name {
            let other = &new.manifest.name;
            return Err(Code::InvalidArgument
                .because(format!("that is {other}, not {name}. Install it instead."))
                .into());
        }
        self.check_fit(&package)?;
        if let Some(changes) = difference(old, &new) {
            print(&format!("The update of {name} differs from what you approved:\n{changes}"))?;
            // By digest, so that what is approved is what was shown.
            let is_approved = self.matches.get_one::<String>("approve") == Some(&new.digest);
            if !is_approved && !terminal::confirm("Approve it?") {
                let advice = format!(
                    "the update of {name} is withheld. To take it, add --approve {}",
                    new.digest
                );
                return Err(Code::Denied.because(advice).into());
            }
        }
        self.plugins.put(&new, &package.wasm)?;
        print(&if new.digest == old.digest {
            format!("{name} is up to date.")
        } else {
            format!("Updated {name}.")
        })
    }

    /// A package whose signature is good. The key that signed an `old` version stays trusted for it.
    fn fetch(&self, source: &str, old: Option<&Installed>) -> Result<(Installed, Package)> {
        let source = Source::parse(source)?;
        let package = super::fetch(&source)?;
        let given = self.matches.get_many::<String>("key").into_iter().flatten();
        let trusted = given
            .chain(&self.config.plugins.trusted_keys)
            .chain(old.and_then(|it| it.signer.as_ref()));
        let keys = Keys::new(&self.config.settings.plugin_dir()?, trusted.cloned().collect());
        let (signer, digest) = (keys.signer(&package)?, package.digest());
        let is_approved_already =
            old.is_some_and(|old| old.signer.is_none() && old.digest == digest);
        if signer.is_none() && !self.matches.get_flag("allow-unsigned") && !is_approved_already {
            return Err(Code::Unverified
                .because("it is not signed. To trust it all the same, add --allow-unsigned."));
        }
        let manifest = package.plugin()?.manifest().clone();
        Ok((Installed { source: source.to_string(), digest, signer, manifest }, package))
    }

    /// That no tool's name is taken, and that it compiles and links on this host.
    fn check_fit(&self, package: &Package) -> Result<()> {
        let plugin = package.plugin()?;
        let name = plugin.manifest().name.clone();
        let others =
            self.plugins.all()?.into_iter().flatten().filter(|it| it.manifest.name != name);
        let all = others.map(|it| self.plugins.plugin(it)).chain([plugin]);
        let all = all.map(|plugin| load::with_prefix(plugin, &self.config.plugins));
        let host =
            Host::with_plugins(self.config.settings.clone(), all.collect::<Result<Vec<_>>>()?)?;
        terminal::while_showing(&format!("Compiling {name}"), || {
            host.check(package.plugin()?.approve())
        })
    }
}
