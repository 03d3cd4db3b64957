//! The rules, for work that asks about many real paths and walks none of them.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::grants::Grants;

/// Packages bring their authors' editor settings along, which no editor reads there.
pub const PACKAGE_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];
const MAX_FOLDERS: usize = 100_000;

/// Remembers what the rules say of each folder, so that a path costs one match and not one for each name.
pub struct RuleCache {
    grants: Grants,
    denied: HashMap<PathBuf, bool>,
    zones: HashMap<PathBuf, Zone>,
}

/// What the rules on protection make of a path that a command changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Open,
    Protected,
    /// It is in a folder of installed packages, where patterns protect nothing.
    Packages,
    /// It is a `.git` or in one. Commands must be able to commit, so that has rules of its own.
    Git,
}

impl RuleCache {
    pub fn new(grants: Grants) -> Self {
        Self { grants, denied: HashMap::new(), zones: HashMap::new() }
    }

    pub fn grants(&self) -> &Grants {
        &self.grants
    }

    /// Whether it is denied or the host's own, itself or by a folder above it.
    pub fn is_hidden(&mut self, path: &Path, is_folder: bool) -> bool {
        let Some((folder, name)) = self.split(path) else { return false };
        let is_in_hidden = self.denied.get(folder).copied().unwrap_or_else(|| {
            let is_hidden = self.is_hidden(folder, true);
            remember(&mut self.denied, folder, is_hidden)
        });
        is_in_hidden || self.grants.denies_entry(folder, name, is_folder)
    }

    pub fn zone(&mut self, path: &Path, is_folder: bool) -> Zone {
        let Some((folder, name)) = self.split(path) else { return Zone::Open };
        let around = self.zones.get(folder).copied().unwrap_or_else(|| {
            let zone = match self.zone(folder, true) {
                // A root inside another's `.git` holds no data of git's.
                Zone::Git if self.grants.root_of(folder) == Some(folder) => Zone::Protected,
                zone => zone,
            };
            remember(&mut self.zones, folder, zone)
        });
        let is_protected = || self.grants.protects_entry(path, is_folder);
        match around {
            Zone::Protected | Zone::Git => around,
            _ if name.eq_ignore_ascii_case(".git") && is_protected() => Zone::Git,
            Zone::Packages => around,
            Zone::Open if is_protected() => Zone::Protected,
            Zone::Open if is_folder && PACKAGE_FOLDERS.iter().any(|it| name == *it) => {
                Zone::Packages
            }
            Zone::Open => around,
        }
    }

    /// Whether a link here would give other files the names of protected ones.
    pub fn leads_to_protected(&self, path: &Path) -> bool {
        self.grants.holders(path).any(|(root, relative)| root.on_the_way().matches(relative, true))
    }

    /// Whether the root that holds it may be changed now.
    pub fn is_writable(&self, path: &Path) -> bool {
        let grants = &self.grants;
        grants.is_in_a_root(path)
            && !grants.is_in_a_read_only_root(path)
            && !grants.is_in_plan_mode()
    }

    /// None for what is outside every root. No rule is about that.
    fn split<'p>(&self, path: &'p Path) -> Option<(&'p Path, &'p OsStr)> {
        let folder = path.parent().filter(|it| self.grants.holders(it).next().is_some())?;
        Some((folder, path.file_name()?))
    }
}

fn remember<T: Copy>(known: &mut HashMap<PathBuf, T>, folder: &Path, value: T) -> T {
    if known.len() == MAX_FOLDERS {
        known.clear();
    }
    known.insert(folder.into(), value);
    value
}
