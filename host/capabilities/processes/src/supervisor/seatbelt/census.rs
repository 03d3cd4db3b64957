//! What is in the roots at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use holdall_base::Stamp;
use holdall_tree::{Directory, Entry, Follow, Grants, Kind, RuleCache, Zone, is_remade};

use crate::messages::Setup;
use crate::view::Rule;

/// What lies deeper is left out. macOS takes no path of over 1,024 bytes.
const MAX_DEPTH: usize = 512;

pub(super) struct Census {
    pub(super) started: SystemTime,
    /// All that history covers.
    pub(super) entries: BTreeMap<PathBuf, Counted>,
    /// The folders whose content history does not cover, each with its stamp.
    pub(super) skipped: BTreeMap<PathBuf, Option<Stamp>>,
    /// git's own folders.
    pub(super) repositories: BTreeSet<PathBuf>,
    pub(super) denied: BTreeSet<PathBuf>,
    pub(super) protected: BTreeSet<PathBuf>,
}

#[derive(PartialEq)]
pub(super) enum Counted {
    File(Stamp),
    /// With its mode.
    Folder(u32),
    /// With its target.
    Link(PathBuf),
}

struct Walk {
    rules: RuleCache,
    census: Census,
}

impl Census {
    pub(super) fn take(setup: &Setup, grants: &Grants) -> Self {
        let census = Self {
            started: SystemTime::now(),
            entries: BTreeMap::new(),
            skipped: BTreeMap::new(),
            repositories: BTreeSet::new(),
            denied: BTreeSet::new(),
            protected: BTreeSet::new(),
        };
        let mut walk = Walk { rules: RuleCache::new(grants.clone()), census };
        for (root, _) in grants.roots() {
            let Some(rule) = setup.view.rule_for(root) else { continue };
            let folder = grants.locate(root, Follow::Yes).ok().and_then(|it| it.as_folder());
            match folder.as_ref().map(|it| (it.directory(), it.directory().list())) {
                Some((dir, Ok(entries))) => walk.visit(root, dir, entries, rule == Rule::Guard),
                _ => drop(walk.census.skipped.insert(root.into(), None)),
            }
        }
        walk.census
    }

    /// Whether history would not cover this path, if something were there.
    pub(super) fn skips(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.skipped.contains_key(it))
    }
}

/// Opens a file that a census has counted. A command may have put a link in its place since, which is refused.
pub(super) fn open(grants: &Grants, path: &Path) -> io::Result<(File, Stamp)> {
    let place = grants.locate(path, Follow::No).ok().filter(|it| it.path() == path);
    let (dir, name) =
        place.as_ref().and_then(|it| it.in_folder()).ok_or(io::ErrorKind::NotFound)?;
    dir.open_file(name).map(|(file, stat)| (file, stat.stamp))
}

impl Walk {
    fn visit(&mut self, folder: &Path, dir: &dyn Directory, entries: Vec<Entry>, is_covered: bool) {
        let has = |name: &str| entries.iter().any(|it| it.name() == name);
        if has("HEAD") && has("objects") {
            self.skip(folder, dir);
            self.census.repositories.insert(folder.into());
            // Those of submodules lie in it.
            return self.visit_entries(
                folder,
                dir,
                entries.into_iter().filter(|it| it.name() == "modules"),
                false,
            );
        }
        self.visit_entries(folder, dir, entries.into_iter(), is_covered);
    }

    fn visit_entries(
        &mut self,
        folder: &Path,
        dir: &dyn Directory,
        entries: impl Iterator<Item = Entry>,
        is_covered: bool,
    ) {
        for entry in entries {
            let (name, kind) = (entry.name(), entry.kind());
            let (path, is_folder) = (folder.join(name), kind == Kind::Folder);
            if self.rules.is_hidden(&path, is_folder) {
                self.census.denied.insert(path);
                continue;
            } else if self.rules.grants().root_of(&path) == Some(&path) {
                continue;
            }
            let zone = self.rules.zone(&path, is_folder);
            if zone == Zone::Protected && self.rules.zone(folder, true) != Zone::Protected
                || zone == Zone::Git && name.eq_ignore_ascii_case(".git")
            {
                self.census.protected.insert(path.clone());
            }
            let is_covered = is_covered && matches!(zone, Zone::Open | Zone::Packages);
            let counted = match kind {
                Kind::Folder => self.enter(&path, dir, is_covered, zone),
                _ if !is_covered => None,
                Kind::File => dir.stat(name).ok().map(|it| Counted::File(it.stamp)),
                Kind::Link => dir.read_link(name).ok().map(Counted::Link),
                _ => None,
            };
            self.census.entries.extend(counted.map(|it| (path, it)));
        }
    }

    fn enter(
        &mut self,
        path: &Path,
        parent: &dyn Directory,
        is_covered: bool,
        zone: Zone,
    ) -> Option<Counted> {
        let entered = path
            .file_name()
            .filter(|_| path.iter().count() < MAX_DEPTH)
            .and_then(|it| parent.enter(it).ok());
        let Some((dir, entries)) = entered else {
            self.census.skipped.insert(path.into(), None);
            return None;
        };
        if is_covered && is_remade(path, Path::exists) {
            self.skip(path, &*dir);
        }
        let is_covered = is_covered && !self.census.skipped.contains_key(path);
        // What is denied must be found everywhere, so that no folder above it can be moved.
        if is_covered || zone == Zone::Git || self.rules.grants().has_deny_rules() {
            self.visit(path, &*dir, entries, is_covered);
        }
        let stat = dir
            .stat(".".as_ref())
            .ok()
            .filter(|_| is_covered && !self.census.skipped.contains_key(path));
        stat.map(|it| Counted::Folder(it.mode))
    }

    fn skip(&mut self, path: &Path, dir: &dyn Directory) {
        self.census.skipped.insert(path.into(), dir.stat(".".as_ref()).ok().map(|it| it.stamp));
    }
}
