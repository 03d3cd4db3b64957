//! What is no longer trusted, and the newest edition of each index that has been seen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use holdall::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::keys::public_key;
use crate::stored::StoredFile;

/// The record of a host, or of one tenant.
#[derive(Clone)]
pub struct Trust(pub(crate) StoredFile);

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    #[serde(default)]
    revoked: BTreeSet<String>,
    /// By source.
    #[serde(default)]
    indexes: BTreeMap<String, Edition>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edition {
    pub(crate) id: String,
    pub(crate) serial: u64,
}

/// Public keys and digests.
pub struct Revoked(pub(crate) BTreeSet<String>);

impl Trust {
    pub fn new(folder: &Path) -> Self {
        Self(StoredFile {
            path: folder.join("trust.json"),
            format: 1,
            remedy: "revoke again what it listed",
        })
    }

    pub fn revoked(&self) -> Result<Revoked> {
        Ok(Revoked(self.record()?.revoked))
    }

    /// `what` is as [`revocable`] gives it.
    pub fn revoke(&self, what: &str) -> Result<()> {
        self.change(|it| Ok(it.revoked.insert(what.into())))
    }

    pub fn lift(&self, what: &str) -> Result<()> {
        self.change(|it| it.revoked.remove(what).then_some(true).ok_or_else(|| not_revoked(what)))
    }

    /// Takes in an index's revocations, unless it is not the index that was at this source before, or is older.
    pub(crate) fn note_index(
        &self,
        source: &str,
        edition: Edition,
        revoked: &BTreeSet<String>,
    ) -> Result<()> {
        self.change(|record| {
            let fault = match record.indexes.get(source) {
                Some(seen) if seen.id != edition.id => "is another index than the one that was there",
                Some(seen) if seen.serial > edition.serial => "is older than one that was there",
                seen => {
                    let is_new = seen != Some(&edition);
                    record.revoked.extend(revoked.iter().filter(|_| is_new).cloned());
                    record.indexes.insert(source.into(), edition);
                    return Ok(is_new);
                }
            };
            Err(Code::Unverified.because(format!(
                "{source} {fault}. Try again later. If its keeper has started it anew, delete its entry from {}.",
                self.0.path.display()
            )))
        })
    }

    fn record(&self) -> Result<Record> {
        self.0.parse(&self.0.read()?)
    }

    /// `change` says whether there is anything to save.
    fn change(&self, change: impl FnOnce(&mut Record) -> Result<bool>) -> Result<()> {
        let (_lock, mut record) = (self.0.lock()?, self.record()?);
        if change(&mut record)? {
            self.0.save(&record)?;
        }
        Ok(())
    }
}

impl Revoked {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Fails if any of the keys and digests that `name` relies on is among them.
    pub fn check<'a>(
        &self,
        name: &str,
        relied_on: impl IntoIterator<Item = &'a String>,
    ) -> Result<()> {
        match relied_on.into_iter().find(|it| self.0.contains(*it)) {
            Some(revoked) => Err(Code::Unverified.because(format!(
                "{name} is no longer trusted, since {revoked} has been revoked. Work without it, or get a release that is trusted."
            ))),
            None => Ok(()),
        }
    }
}

/// A digest or a public key, in the one spelling by which it is revoked.
pub fn revocable(text: &str) -> Result<String> {
    let digits = text.strip_prefix("sha256:").unwrap_or(text);
    if digits.len() == 64 && digits.bytes().all(|it| it.is_ascii_hexdigit()) {
        return Ok(format!("sha256:{}", digits.to_ascii_lowercase()));
    }
    public_key(text).map_err(|_| {
        Code::InvalidArgument.because(format!(
            "{text:?} is neither a public key nor a digest. `holdall plugin list` shows both for each plugin."
        ))
    })
}

fn not_revoked(what: &str) -> holdall::Error {
    Code::NotFound
        .because(format!("{what} is not revoked here. `holdall plugin list` shows what is."))
}
