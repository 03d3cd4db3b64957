//! The installed plugins: a lock file, and each component under its digest.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use holdall::{Code, Error, Plugin, Result, Settings};
use holdall_base::{Stamp, locked};
use holdall_manifest::Manifest;
use holdall_tree::save_file;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::signed::digest_of;
use crate::stored::StoredFile;
use crate::{IndexSource, Revoked, Trust};

#[derive(Clone)]
pub struct InstalledPlugins {
    folder: PathBuf,
    lock: StoredFile,
    trust: Trust,
    /// It binds every tenant.
    trust_of_host: Trust,
    /// Shared by its plugins, each of which asks before every call whether it may still run.
    latest: Arc<Mutex<Option<Arc<Snapshot>>>>,
}

/// What the three files say, while they have these stamps.
struct Snapshot {
    stamps: [Option<Stamp>; 3],
    /// A hash of the lock file and of what is revoked.
    fingerprint: String,
    digests: BTreeMap<String, String>,
    revoked: Revoked,
}

/// One entry of the lock file.
#[derive(Serialize, Deserialize)]
pub struct Installed {
    /// Where it came from, and where updates come from unless it has an `index`.
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<IndexSource>,
    pub digest: String,
    /// The public key that signed it. None if it was installed unsigned.
    pub signer: Option<String>,
    /// What the operator approved.
    pub manifest: Manifest,
}

#[derive(Serialize, Deserialize)]
struct Lock<Entry> {
    format: u32,
    #[serde(default = "BTreeMap::new")]
    plugins: BTreeMap<String, Entry>,
}

impl Installed {
    /// Revoking any of these stops it.
    pub fn relies_on(&self) -> impl Iterator<Item = &String> {
        self.signer.iter().chain([&self.digest]).chain(self.index.as_ref().map(|it| &it.key))
    }
}

impl InstalledPlugins {
    /// Those of the settings' tenant, or of the host.
    pub fn new(settings: &Settings) -> Result<Self> {
        let (folder, mut of_host) = (settings.plugin_dir()?, settings.clone());
        of_host.tenant = None;
        Ok(Self {
            lock: StoredFile {
                path: folder.join("plugins.lock"),
                format: 1,
                remedy: "install the plugins again",
            },
            trust: Trust::new(&folder),
            trust_of_host: Trust::new(&of_host.plugin_dir()?),
            latest: Arc::default(),
            folder,
        })
    }

    pub fn trust(&self) -> &Trust {
        &self.trust
    }

    pub fn revoked(&self) -> Result<Revoked> {
        let mut revoked = self.trust.revoked()?;
        revoked.0.extend(self.trust_of_host.revoked()?.0);
        Ok(revoked)
    }

    /// It changes whenever a plugin is installed, updated, removed or revoked, by any process.
    pub fn fingerprint(&self) -> Result<String> {
        Ok(self.snapshot()?.fingerprint.clone())
    }

    /// Each plugin by name, with an error for an entry that is damaged.
    pub fn all(&self) -> Result<Vec<Result<Installed>>> {
        let text = self.lock.read()?;
        let checked = |(name, entry): (String, &RawValue)| {
            let entry =
                serde_json::from_str::<Installed>(entry.get()).map_err(|error| error.to_string());
            entry.and_then(|it| it.manifest.check().map(|()| it)).map_err(|cause| {
                Code::Damaged.because(format!(
                    "the entry for {name} is damaged ({cause}). Remove it, and install it again."
                ))
            })
        };
        Ok(self.lock.parse::<Lock<_>>(&text)?.plugins.into_iter().map(checked).collect())
    }

    pub fn get(&self, name: &str) -> Result<Option<Installed>> {
        Ok(self.all()?.into_iter().flatten().find(|it| it.manifest.name == name))
    }

    /// Granted what was approved. Its component is read, and its digest checked, at its first call.
    pub fn plugin(&self, installed: Installed) -> Plugin {
        let is_current = self.watch(&installed);
        let Installed { digest, manifest, .. } = installed;
        let (path, name) = (component_path(&self.folder, &digest), manifest.name.clone());
        let load = move || {
            fs::read(&path).ok().filter(|wasm| digest_of(wasm) == digest).ok_or_else(|| {
                Code::Damaged.because(format!(
                    "the file of {name} is not the one that was approved. Ask the user to run `holdall plugin update {name}`."
                ))
            })
        };
        Plugin::lazy(manifest, load).approve().only_while(is_current)
    }

    /// Fails once the plugin has been revoked, removed, or replaced by one with another digest.
    fn watch(&self, installed: &Installed) -> impl Fn() -> Result<()> + use<> {
        let (plugins, name, digest) =
            (self.clone(), installed.manifest.name.clone(), installed.digest.clone());
        let relied_on: Vec<_> = installed.relies_on().cloned().collect();
        move || {
            let now = plugins.snapshot()?;
            match now.digests.get(&name) {
                Some(installed) if *installed == digest => now.revoked.check(&name, &relied_on),
                Some(_) => Err(Code::NotFound.because(format!("{name} has been updated, and its old code no longer runs. List the tools again."))),
                None => Err(Code::NotFound.because(format!("{name} has been removed. Work without it."))),
            }
        }
    }

    /// Adds a plugin, or replaces the one of the same name.
    pub fn put(&self, installed: &Installed, wasm: &[u8]) -> Result<()> {
        let entry = serde_json::value::to_raw_value(installed)
            .map_err(|error| Error::io(self.folder.display(), &error.into()))?;
        self.change(&installed.manifest.name, Some((&entry, wasm))).map(drop)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        match self.change(name, None)? {
            true => Ok(()),
            false => Err(not_installed(name)),
        }
    }

    /// Says whether the name was there before.
    fn change(&self, name: &str, new: Option<(&RawValue, &[u8])>) -> Result<bool> {
        let (_guard, text) = (self.lock.lock()?, self.lock.read()?);
        let mut lock = self.lock.parse::<Lock<&RawValue>>(&text)?;
        let old = lock.plugins.remove(name);
        if let Some((entry, wasm)) = new {
            save_file(&component_path(&self.folder, &digest_of(wasm)), wasm)
                .map_err(|error| Error::io(self.folder.display(), &error))?;
            lock.plugins.insert(name.into(), entry);
        }
        let saved = self.lock.save(&lock)?;

        let old_entry = old.and_then(|entry| serde_json::from_str::<Installed>(entry.get()).ok());
        if let Some(unused) = old_entry.filter(|it| !saved.contains(&it.digest)) {
            let _ = fs::remove_file(component_path(&self.folder, &unused.digest));
        }
        Ok(old.is_some())
    }

    fn snapshot(&self) -> Result<Arc<Snapshot>> {
        #[derive(Deserialize)]
        struct Pinned {
            digest: String,
        }

        let files = [&self.lock, &self.trust.0, &self.trust_of_host.0];
        let (stamps, mut latest) = (files.map(StoredFile::stamp), locked(&self.latest));
        if let Some(known) = latest.as_ref().filter(|it| it.stamps == stamps) {
            return Ok(Arc::clone(known));
        }
        let text = self.lock.read()?;
        let entries = self.lock.parse::<Lock<&RawValue>>(&text)?.plugins.into_iter();
        let digests = entries
            .filter_map(|(name, it)| {
                Some((name, serde_json::from_str::<Pinned>(it.get()).ok()?.digest))
            })
            .collect();
        let revoked = self.revoked()?;
        let fingerprint = digest_of(revoked.iter().fold(text, |all, it| all + it).as_bytes());
        let snapshot = Arc::new(Snapshot { stamps, fingerprint, digests, revoked });
        // A file that has only just been written could change again and keep its stamp.
        *latest = stamps
            .iter()
            .flatten()
            .all(|it| it.unsettled_for().is_zero())
            .then(|| Arc::clone(&snapshot));
        Ok(snapshot)
    }
}

pub fn not_installed(name: &str) -> Error {
    Code::NotFound.because(format!("{name} is not installed. `holdall plugin list` shows what is."))
}

fn component_path(folder: &Path, digest: &str) -> PathBuf {
    folder.join(format!("{}.wasm", digest.replace([':', '/'], "-")))
}
