//! An index of plugins: one signed JSON file, which any web server or registry can hold.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::time::Duration;

use holdall::{Code, Error, Result};
use holdall_manifest::Manifest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::keys::is_signed_by;
use crate::requests::requests;
use crate::signed::{Artifact, Signed};
use crate::trust::Edition;
use crate::version::Version;
use crate::{Registry, Revoked, SigningKey, Source, Trust};

const FORMAT: u32 = 1;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Where an index is, and the public key of its keeper.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IndexSource {
    pub source: String,
    pub key: String,
}

#[derive(Serialize, Deserialize)]
pub struct Index {
    format: u32,
    /// Random, so that one of a keeper's indexes cannot stand in for another.
    id: String,
    /// It grows at each signing, so that an older edition is known as such.
    serial: u64,
    /// After this it is refused, so that a newer edition cannot be held back for long.
    expires: String,
    releases: Vec<Release>,
    revoked: BTreeSet<String>,
}

/// One version of a plugin.
#[derive(Clone, Serialize, Deserialize)]
pub struct Release {
    pub name: String,
    pub version: String,
    pub digest: String,
    /// A URL, an `oci://` reference, or a path from the index.
    pub source: String,
    /// The author's public key.
    pub signer: Option<String>,
    /// Each tool's description.
    pub tools: BTreeMap<String, String>,
    /// What it asks for, in words.
    pub asks: Vec<String>,
}

impl Release {
    pub fn new(
        manifest: &Manifest,
        digest: String,
        source: String,
        signer: Option<String>,
    ) -> Self {
        let tools = manifest.tools.iter().map(|it| (it.name.clone(), it.description.clone()));
        let extensions = manifest.formats.iter().flat_map(|it| &it.extensions);
        let tools =
            tools
                .chain(extensions.map(|it| {
                    (format!(".{it}"), "A file format for read, grep and search.".into())
                }))
                .collect();
        let (name, version) = (manifest.name.clone(), manifest.version.clone());
        Self { name, version, digest, source, signer, tools, asks: requests(&manifest.asks) }
    }

    /// Whether each word is in its name, or in the name or description of a tool.
    pub fn matches(&self, words: &[String]) -> bool {
        let text = self
            .tools
            .iter()
            .fold(self.name.clone(), |text, (name, about)| format!("{text} {name} {about}"))
            .to_lowercase();
        words
            .iter()
            .flat_map(|it| it.split_whitespace())
            .all(|word| text.contains(&word.to_lowercase()))
    }

    fn relies_on(&self) -> impl Iterator<Item = &String> {
        self.signer.iter().chain([&self.digest])
    }
}

/// For those who install from one.
impl Index {
    /// Fails unless it is signed, current and no older than any seen before. Its revocations go into `trust`.
    pub fn fetch(registry: &Registry, from: &IndexSource, trust: &Trust) -> Result<Self> {
        let source = &from.source;
        let signed = registry.get(&Source::parse(source)?, Artifact::Index, &|_, _| {})?;
        if !is_signed_by(&from.key, &signed)? {
            return Err(Code::Unverified.because(format!(
                "the index {source} is not signed by {}, or has changed since. Check the key with its keeper, and try again.",
                from.key
            )));
        }
        let index = Self::parse(&signed.bytes, source)?;
        if !index.expires.parse().is_ok_and(|it: Timestamp| it > Timestamp::now()) {
            return Err(Code::Unverified.because(format!(
                "the index {source} expired at {}. Ask its keeper to run `holdall plugin sign` on it.",
                index.expires.escape_debug()
            )));
        }
        trust.note_index(
            source,
            Edition { id: index.id.clone(), serial: index.serial },
            &index.revoked,
        )?;
        Ok(index)
    }

    /// The highest version of each plugin that is not revoked, by name. A preview counts only where there is no release.
    pub fn latest(&self, revoked: &Revoked) -> BTreeMap<&str, &Release> {
        let mut trusted: Vec<_> = self
            .releases
            .iter()
            .filter(|it| revoked.check(&it.name, it.relies_on()).is_ok())
            .collect();
        trusted.sort_by_cached_key(|it| {
            let version = Version::of(&it.version);
            (version.is_release(), version)
        });
        let mut latest = BTreeMap::new();
        latest.extend(trusted.into_iter().map(|it| (&*it.name, it)));
        latest
    }

    pub fn has(&self, name: &str) -> bool {
        self.releases.iter().any(|it| it.name == name)
    }

    /// With no `version`, the latest.
    pub fn release(
        &self,
        name: &str,
        version: Option<&str>,
        revoked: &Revoked,
    ) -> Result<&Release> {
        let all: Vec<_> = self.releases.iter().filter(|it| it.name == name).collect();
        let chosen = match version {
            Some(version) => {
                all.iter().copied().find(|it| Version::of(&it.version) == Version::of(version))
            }
            // One that is revoked at least tells why there is none.
            None => self.latest(revoked).get(name).or(all.last()).copied(),
        };
        let chosen = chosen.ok_or_else(|| {
            let versions: Vec<_> = all.iter().map(|it| &it.version).collect();
            Code::NotFound.because(format!(
                "the index has no such version of {name}. Choose among {versions:?}."
            ))
        })?;
        revoked.check(name, chosen.relies_on()).map(|()| chosen)
    }

    fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let damaged = |error| {
            Code::Damaged
                .because(format!("{name} is not an index of plugins ({error}). Check the name."))
        };
        let value: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
        if value["format"].as_u64() > Some(FORMAT.into()) {
            return Err(Code::Unsupported
                .because(format!("{name} is from a later release. Upgrade Holdall.")));
        }
        serde_json::from_value(value).map_err(damaged)
    }
}

/// For its keeper.
impl Index {
    /// To be changed and saved. It is new if there is no such file, and otherwise must be as `key` last signed it.
    pub fn open(file: &Path, key: &SigningKey) -> Result<Self> {
        let name = file.to_string_lossy();
        if !file.exists() {
            let id = holdall_tree::secret()?;
            return Ok(Self {
                format: FORMAT,
                id,
                serial: 0,
                expires: String::new(),
                releases: Vec::new(),
                revoked: BTreeSet::new(),
            });
        }
        let signed = Signed::read(file, Artifact::Index)?;
        if !is_signed_by(&key.public(), &signed)? {
            return Err(Code::Unverified.because(format!(
                "{name} is not as this key signed it. Give its --secret-key; or look it over, and run `holdall plugin sign {name}`."
            )));
        }
        Self::parse(&signed.bytes, &name)
    }

    /// Whoever signed it.
    pub fn read(file: &Path) -> Result<Self> {
        Self::parse(&Signed::read(file, Artifact::Index)?.bytes, &file.to_string_lossy())
    }

    /// A version that is listed never gets other code.
    pub fn add(&mut self, release: Release) -> Result<()> {
        let (name, version) = (&release.name, &release.version);
        Revoked(self.revoked.clone()).check(name, release.relies_on())?;
        let is_same =
            |it: &Release| it.name == *name && Version::of(&it.version) == Version::of(version);
        if self.releases.iter().any(|it| is_same(it) && it.digest != release.digest) {
            return Err(Code::Exists.because(format!(
                "the index has {name} {version} already, with other content. Raise its `version`."
            )));
        }
        self.releases.retain(|it| !is_same(it));
        self.releases.push(release);
        Ok(())
    }

    pub fn revoke(&mut self, what: &str) {
        self.revoked.insert(what.into());
    }

    /// Writes its next edition, with the signature beside it. Gives the time at which that expires.
    pub fn save(mut self, file: &Path, key: &SigningKey, days: u16) -> Result<String> {
        let failed = |error| Error::io(file.display(), &error);
        self.serial += 1;
        self.expires = format!("{:.0}", Timestamp::now() + DAY * days.into());
        let bytes = serde_json::to_vec_pretty(&self).map_err(|error| failed(error.into()))?;
        Artifact::Index.check_size(&file.to_string_lossy(), bytes.len() as u64)?;
        let staged = file.with_added_extension("new");
        fs::write(&staged, &bytes).and_then(|()| fs::rename(&staged, file)).map_err(failed)?;
        key.sign(file, &bytes, "holdall index").map(|()| self.expires)
    }
}
