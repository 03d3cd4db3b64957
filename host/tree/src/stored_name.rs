//! The name under which an entry is stored.
//!
//! The usual disks of macOS and Windows open `README.md` as `readme.md` too, and those of macOS take both Unicode
//! forms of `é`. History and the record of reads go by path, so each file must have only one.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::sync::{PoisonError, RwLock};

use unicode_normalization::UnicodeNormalization;

use crate::directory::Directory;
use crate::rules::folded;
use crate::stat::Stat;

/// Whether each device that has been tried tells capitals from small letters.
static TELLS_CASE: RwLock<BTreeMap<u64, bool>> = RwLock::new(BTreeMap::new());

/// How a folder has an entry that was found by some name.
#[derive(PartialEq, Eq)]
pub enum Stored {
    AsSpelt,
    As(OsString),
    /// Under FUSE, the kernel goes on finding a removed file by its other spellings for a while.
    NoLonger,
}

/// The names in one folder. It is listed again only for a name that was not there.
#[derive(Default)]
pub struct StoredNames(HashSet<OsString>);

impl StoredNames {
    /// For an entry that `dir` has just `found` under this name.
    pub fn look_up(&mut self, dir: &dyn Directory, name: &OsStr, found: &Stat) -> Stored {
        let Some(text) = name.to_str().filter(|it| may_be_stored_otherwise(it, found)) else {
            return Stored::AsSpelt;
        };
        let known = tells_case(found);
        if known == Some(true) && !other_spellings(text).any(|it| dir.stat(it.as_ref()).is_ok()) {
            return Stored::AsSpelt;
        }
        if !self.0.contains(name) {
            let Ok(entries) = dir.list() else { return Stored::AsSpelt };
            self.0 = entries.into_iter().map(|it| it.name).collect();
        }
        if !self.0.contains(name) {
            let wanted = folded(text);
            let alike = self.0.iter().find(|it| folded(&it.to_string_lossy()) == wanted);
            if known.is_none() && text.is_ascii() && alike.is_some() {
                note(found, false);
            }
            let unlisted = if known == Some(false) { Stored::NoLonger } else { Stored::AsSpelt };
            return alike.cloned().map_or(unlisted, Stored::As);
        } else if known.is_none() && text.is_ascii() {
            self.try_the_device(dir, text, found);
        }
        Stored::AsSpelt
    }

    fn try_the_device(&self, dir: &dyn Directory, stored: &str, found: &Stat) {
        // The kernel may remember this spelling, so it is one that no program would use.
        let swap = |it: char| {
            if it.is_lowercase() { it.to_ascii_uppercase() } else { it.to_ascii_lowercase() }
        };
        let other: String = stored.chars().map(swap).collect();
        let tells_case = dir.stat(other.as_ref()).is_err();
        // If the file has gone meanwhile, that shows nothing.
        if !self.0.contains(OsStr::new(&other)) && dir.stat(stored.as_ref()).is_ok() {
            note(found, tells_case);
        }
    }
}

fn tells_case(on_the_device: &Stat) -> Option<bool> {
    TELLS_CASE
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .get(&on_the_device.stamp.identity.0)
        .copied()
}

fn note(on_the_device: &Stat, tells_case: bool) {
    TELLS_CASE
        .write()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(on_the_device.stamp.identity.0, tells_case);
}

pub(crate) fn may_be_stored_otherwise(name: &str, on_the_device: &Stat) -> bool {
    on_the_device.is_on_disk()
        && !(name.is_ascii() && tells_case(on_the_device) == Some(true))
        && other_spellings(name).next().is_some()
}

fn other_spellings(name: &str) -> impl Iterator<Item = String> {
    let all =
        [name.to_lowercase(), name.to_uppercase(), name.nfc().collect(), name.nfd().collect()];
    all.into_iter().filter(move |it| it != name)
}
