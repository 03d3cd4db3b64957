//! The name under which an entry is stored.
//!
//! The usual disks of macOS and Windows open `README.md` as `readme.md` too, and those of macOS take both Unicode
//! forms of `é`. On Linux that can be switched on for single folders. History and the record of reads go by path, so
//! each file must have only one.

use std::collections::{BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::sync::Mutex;

use holdall_base::locked;
use holdall_text::folded;
use unicode_normalization::UnicodeNormalization;

use crate::directory::Directory;
use crate::stat::Stat;

/// The devices that have proved to ignore case. There, only a listing tells what [still exists](Stored::NoLonger).
static IGNORING_CASE: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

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
        let others = if found.is_on_disk() { other_spellings(name) } else { Vec::new() };
        let device = found.stamp.identity.0;
        let ignores_case = !others.is_empty() && locked(&IGNORING_CASE).contains(&device);
        if !ignores_case && !others.iter().any(|it| dir.stat(it).is_ok()) {
            return Stored::AsSpelt;
        }
        if !self.0.contains(name) {
            let Ok(entries) = dir.list() else { return Stored::AsSpelt };
            self.0 = entries.into_iter().map(|it| it.name).collect();
        }
        let is_found_unlisted = |it: &OsString| !self.0.contains(it) && dir.stat(it).is_ok();
        if !ignores_case
            && name.is_ascii()
            && others.iter().any(is_found_unlisted)
            && !dir.has_casefold()
        {
            locked(&IGNORING_CASE).insert(device);
        }
        match self.0.contains(name) {
            true => Stored::AsSpelt,
            // It was removed before the listing, and a name that is alike may be another file's.
            false if dir.stat(name).is_err() => Stored::NoLonger,
            false => self.alike(name).map_or(Stored::NoLonger, Stored::As),
        }
    }

    fn alike(&self, name: &OsStr) -> Option<OsString> {
        let wanted = folded(name.to_str()?);
        self.0.iter().find(|it| it.to_str().is_some_and(|it| folded(it) == wanted)).cloned()
    }
}

pub(crate) fn has_met_a_disk_that_ignores_case() -> bool {
    !locked(&IGNORING_CASE).is_empty()
}

/// If a folder that has this name answers to none of these, it has the name as it is spelt.
pub(crate) fn other_spellings(name: &OsStr) -> Vec<OsString> {
    let Some(text) = name.to_str() else { return Vec::new() };
    let mut others = vec![with_last_letter_flipped(text)];
    if !text.is_ascii() {
        others.extend([text.to_lowercase(), text.to_uppercase()]);
        others.extend([text.nfc().collect(), text.nfd().collect()]);
    }
    others.into_iter().filter(|it| it != text).map(Into::into).collect()
}

/// The kernel may go on finding a spelling that was looked up, so this is one that no program would use.
fn with_last_letter_flipped(name: &str) -> String {
    let mut flipped = name.to_owned();
    if let Some(at) = name.rfind(|it: char| it.is_ascii_alphabetic()) {
        match &mut flipped[at..=at] {
            small if small.as_bytes()[0].is_ascii_lowercase() => small.make_ascii_uppercase(),
            capital => capital.make_ascii_lowercase(),
        }
    }
    flipped
}
