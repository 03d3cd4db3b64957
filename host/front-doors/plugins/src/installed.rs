//! The installed plugins: a lock file, and each component under its digest.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use holdall::{Code, Error, Plugin, Result};
use holdall_base::{Stamp, locked};
use holdall_manifest::Manifest;
use holdall_tree::{create_private_folder, save_file};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::package::digest_of;

const LOCK_FILE: &str = "plugins.lock";
const FORMAT: u32 = 1;

#[derive(Clone)]
pub struct InstalledPlugins {
    folder: PathBuf,
    /// Shared by its plugins, each of which asks before every call whether it is still installed.
    latest: Arc<Mutex<Option<Digests>>>,
}

/// The digest of each plugin, in the lock file with that stamp.
struct Digests {
    stamp: Stamp,
    by_name: BTreeMap<String, String>,
}

/// One entry of the lock file.
#[derive(Serialize, Deserialize)]
pub struct Installed {
    /// Where updates come from.
    pub source: String,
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

impl InstalledPlugins {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), latest: Arc::default() }
    }

    /// Each plugin by name, with an error for an entry that is damaged.
    pub fn all(&self) -> Result<Vec<Result<Installed>>> {
        let text = self.read()?;
        // Only a file that does not parse whole is taken entry by entry, which costs twice as much.
        let entries: Vec<_> = match self.parse::<Installed>(&text) {
            Ok(lock) => lock.plugins.into_iter().map(|(name, entry)| (name, Ok(entry))).collect(),
            Err(_) => {
                let entries = self.parse::<&RawValue>(&text)?.plugins.into_iter();
                entries.map(|(name, entry)| (name, serde_json::from_str(entry.get()))).collect()
            }
        };
        let checked = |(name, entry): (String, serde_json::Result<Installed>)| {
            let entry = entry.map_err(|error| error.to_string());
            entry.and_then(|it| it.manifest.check().map(|()| it)).map_err(|cause| {
                Code::Damaged.because(format!(
                    "the entry for {name} is damaged ({cause}). Remove it, and install it again."
                ))
            })
        };
        Ok(entries.into_iter().map(checked).collect())
    }

    pub fn get(&self, name: &str) -> Result<Option<Installed>> {
        Ok(self.all()?.into_iter().flatten().find(|it| it.manifest.name == name))
    }

    /// Granted what was approved. Its component is read, and its digest checked, at its first call.
    pub fn plugin(&self, installed: Installed) -> Plugin {
        let Installed { digest, manifest, .. } = installed;
        let (folder, name) = (self.folder.clone(), manifest.name.clone());
        let is_current = self.watch(&name, &digest);
        let load = move || {
            let wasm = fs::read(component_path(&folder, &digest))
                .ok()
                .filter(|wasm| digest_of(wasm) == digest);
            wasm.ok_or_else(|| {
                Code::Damaged.because(format!(
                    "the file of {name} is not the one that was approved. Ask the user to restart Holdall, or to run `holdall plugin update {name}`."
                ))
            })
        };
        Plugin::lazy(manifest, load).approve().only_while(is_current)
    }

    /// Fails once the plugin has been removed, or replaced by one with another digest.
    fn watch(&self, name: &str, digest: &str) -> impl Fn() -> Result<()> + use<> {
        let (plugins, name, digest) = (self.clone(), name.to_owned(), digest.to_owned());
        move || {
            match plugins.installed_digest(&name)? {
                Some(installed) if installed == digest => Ok(()),
                Some(_) => Err(Code::NotFound.because(format!(
                    "{name} has been updated, and its old code no longer runs. Ask the user to restart Holdall."
                ))),
                None => Err(Code::NotFound.because(format!("{name} has been removed. Work without it."))),
            }
        }
    }

    /// Adds a plugin, or replaces the one of the same name.
    pub fn put(&self, installed: &Installed, wasm: &[u8]) -> Result<()> {
        let entry = serde_json::value::to_raw_value(installed)
            .map_err(|error| self.failed(&error.into()))?;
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
        let failed = |error| self.failed(&error);
        let guard = create_private_folder(&self.folder).and_then(|()| File::open(&self.folder));
        let _guard = guard.and_then(|folder| folder.lock().map(|()| folder)).map_err(failed)?;
        let text = self.read()?;
        let mut lock = self.parse::<&RawValue>(&text)?;
        let old = lock.plugins.remove(name);
        if let Some((entry, wasm)) = new {
            save_file(&component_path(&self.folder, &digest_of(wasm)), wasm).map_err(failed)?;
            lock.plugins.insert(name.into(), entry);
        }
        let text = serde_json::to_string_pretty(&lock).map_err(|error| failed(error.into()))?;
        save_file(&self.folder.join(LOCK_FILE), text.as_bytes()).map_err(failed)?;

        let old_entry = old.and_then(|entry| serde_json::from_str::<Installed>(entry.get()).ok());
        if let Some(unused) = old_entry.filter(|it| !text.contains(&it.digest)) {
            let _ = fs::remove_file(component_path(&self.folder, &unused.digest));
        }
        Ok(old.is_some())
    }

    fn installed_digest(&self, name: &str) -> Result<Option<String>> {
        let stamp = self.folder.join(LOCK_FILE).metadata().ok().map(|it| Stamp::of(&it));
        let mut latest = locked(&self.latest);
        if let Some(known) = latest.as_ref().filter(|it| Some(it.stamp) == stamp) {
            return Ok(known.by_name.get(name).cloned());
        }
        let entries = self.all()?.into_iter().flatten();
        let by_name: BTreeMap<_, _> = entries.map(|it| (it.manifest.name, it.digest)).collect();
        let digest = by_name.get(name).cloned();
        *latest =
            stamp.filter(|it| it.unsettled_for().is_zero()).map(|stamp| Digests { stamp, by_name });
        Ok(digest)
    }

    fn read(&self) -> Result<String> {
        match fs::read_to_string(self.folder.join(LOCK_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(format!("{{\"format\":{FORMAT}}}"))
            }
            read => read.map_err(|error| self.failed(&error)),
        }
    }

    fn parse<'a, Entry: Deserialize<'a>>(&self, text: &'a str) -> Result<Lock<Entry>> {
        let path = self.folder.join(LOCK_FILE);
        match serde_json::from_str::<Lock<Entry>>(text) {
            Ok(lock) if lock.format <= FORMAT => Ok(lock),
            Ok(_) => Err(Code::Unsupported
                .because(format!("{} is from a later release. Upgrade Holdall.", path.display()))),
            Err(error) => Err(Code::Damaged.because(format!(
                "{} is damaged ({error}). Move it aside, and install the plugins again.",
                path.display()
            ))),
        }
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::io(self.folder.display(), error)
    }
}

pub fn not_installed(name: &str) -> Error {
    Code::NotFound.because(format!("{name} is not installed. `holdall plugin list` shows what is."))
}

fn component_path(folder: &Path, digest: &str) -> PathBuf {
    folder.join(format!("{}.wasm", digest.replace([':', '/'], "-")))
}
