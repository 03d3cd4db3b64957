//! The known tree of one root, and what events do to it. Paths here are relative to the root.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use holdall_matching::ignores::{self, Ignores};
use holdall_matching::indexed::Listing;
use holdall_matching::{Folder as _, MAX_PATH_BYTES, is_searched, prefix_of};
use holdall_tree::{Folder, Follow, Grants, Kind};

use super::filters::FilterCache;
use super::watcher::{Event, Watcher};
use crate::searched::{Listed, Node, Searched, State};

/// How much of a root is indexed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub files: u64,
    pub file_bytes: u64,
}

/// A search lists this many changed folders again. With more, it scans.
const MAX_RELISTED: usize = 512;
/// How often, while searches come, the files that have changed with no event are learnt again.
const AUDIT_INTERVAL: Duration = Duration::from_secs(60);
/// The most entries that are held. Further folders are scanned.
const MAX_ENTRIES: usize = 1_000_000;
/// An ignore rule with a wildcard takes the memory of about this many entries.
const ENTRIES_A_WILDCARD: usize = 50;

pub(super) struct WatchedTree {
    grants: Grants,
    root: Folder,
    watcher: Watcher,
    top: State,
    /// A folder has more than one path if it is mounted twice.
    watched: HashMap<i32, Vec<PathBuf>>,
    /// The ignore files, with the content that their folder relies on. It can change with no event.
    unwatched: BTreeMap<(PathBuf, &'static str), Option<Vec<u8>>>,
    /// Folders that are pending, and folders with files to look at.
    unlisted: BTreeSet<PathBuf>,
    pub(super) unread: BTreeSet<PathBuf>,
    pub(super) filters: FilterCache,
    tickets: u64,
    /// Since the last count, it only grows.
    entries: usize,
    audited: Instant,
}

impl WatchedTree {
    pub(super) fn new(grants: Grants, root: Folder) -> io::Result<Self> {
        let watcher = Watcher::new()?;
        watcher.add(&root)?;
        Ok(Self {
            grants,
            root,
            watcher,
            top: State::Pending(0),
            watched: HashMap::new(),
            unwatched: BTreeMap::new(),
            unlisted: [PathBuf::new()].into(),
            unread: BTreeSet::new(),
            filters: FilterCache::default(),
            tickets: 0,
            entries: 0,
            audited: Instant::now(),
        })
    }

    pub(super) fn top(&self) -> Option<&Arc<Node>> {
        match &self.top {
            State::Folder(node) => Some(node),
            _ => None,
        }
    }

    /// False once another folder has been put in the root's place.
    pub(super) fn is_of_the_root(&self) -> bool {
        let now =
            self.grants.locate(self.root.path(), Follow::No).ok().and_then(|it| it.as_folder());
        let identity = |folder: &Folder| {
            folder.directory().stat(".".as_ref()).ok().map(|it| it.stamp.identity)
        };
        now.is_some_and(|now| identity(&now) == identity(&self.root))
    }

    pub(super) fn has_work(&self) -> bool {
        !self.unlisted.is_empty() || !self.unread.is_empty()
    }

    /// Forgets all that has changed.
    pub(super) fn catch_up(&mut self) {
        let Some(events) = self.watcher.drain() else { return self.forget(Path::new("")) };
        let mut touched = BTreeMap::<PathBuf, HashSet<Option<OsString>>>::new();
        for Event { watch, name } in events {
            for path in self.paths_of(watch) {
                touched.entry(path).or_default().insert(name.clone());
            }
        }
        let is_too_much = touched.len() > MAX_RELISTED;
        for (path, names) in &touched {
            let Some(node) = self.node(path).cloned() else { continue };
            let named = names.iter().flatten().filter_map(|name| node.position(name));
            named.filter_map(|it| node.states[it].file()).for_each(|it| self.filters.retire(it));
            let alters_all = |name: &Option<OsString>| name.as_deref().is_none_or(ignores::is_sign);
            if is_too_much
                || names.iter().any(alters_all)
                || self.relist(path, &node, names).is_none()
            {
                self.forget(path);
            }
        }
        for (key, content) in std::mem::take(&mut self.unwatched) {
            let Some(folder) = self.node(&key.0).and_then(|_| self.open(&key.0)) else { continue };
            if ignores::content(&self.searched(&folder), key.1) == content {
                self.unwatched.insert(key, content);
            } else {
                self.forget(&key.0);
            }
        }
        if self.audited.elapsed() > AUDIT_INTERVAL {
            self.audited = Instant::now();
            self.unread.extend(self.watched.values().flatten().cloned());
        }
    }

    /// Lists one pending folder. False if there is none.
    pub(super) fn list_next(&mut self) -> bool {
        let Some(path) = self.unlisted.pop_first() else { return false };
        if let Some(State::Pending(_)) = self.state_mut(&path) {
            let state = self.list(&path).map_or(State::Opaque, State::Folder);
            self.set(&path, state);
        }
        true
    }

    pub(super) fn node(&self, path: &Path) -> Option<&Arc<Node>> {
        path.iter().try_fold(self.top()?, |node, name| node.child(name))
    }

    pub(super) fn state_mut(&mut self, path: &Path) -> Option<&mut State> {
        path.iter().try_fold(&mut self.top, |state, name| {
            let State::Folder(node) = state else { return None };
            let index = node.position(name)?;
            Some(&mut Arc::make_mut(node).states[index])
        })
    }

    pub(super) fn open(&self, path: &Path) -> Option<Folder> {
        self.grants
            .locate_under(&self.root, &Path::new(".").join(path), Follow::No)
            .ok()?
            .as_folder()
    }

    /// Lets go of the filters of files that are gone.
    pub(super) fn tidy(&mut self) {
        let (mut files, mut entries) = (Vec::new(), 0);
        self.each_state(|state| {
            entries += 1;
            if let (State::File(indexed), Some(_)) = (state, state.file()) {
                files.push(Arc::clone(indexed));
            }
        });
        self.entries = entries;
        self.filters.keep_only(files);
    }

    pub(super) fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.each_state(|state| {
            tally.files += u64::from(state.file().is_some());
            tally.file_bytes += state.file().map_or(0, |it| it.stamp.size);
        });
        tally
    }

    fn each_state(&self, mut visit: impl FnMut(&State)) {
        let mut nodes = Vec::from_iter(self.top());
        while let Some(node) = nodes.pop() {
            for state in &node.states {
                visit(state);
                if let State::Folder(node) = state {
                    nodes.push(node);
                }
            }
        }
    }

    fn searched(&self, folder: &Folder) -> Searched<'_> {
        Searched::new(&self.grants, folder.clone())
    }

    /// A watch whose folder has left the tree is given up.
    fn paths_of(&mut self, watch: i32) -> Vec<PathBuf> {
        let mut paths = self.watched.remove(&watch).unwrap_or_default();
        paths.retain(|path| self.node(path).is_some_and(|node| node.listing.watch == watch));
        if paths.is_empty() {
            self.watcher.remove(watch);
        } else {
            self.watched.insert(watch, paths.clone());
        }
        paths
    }

    fn forget(&mut self, folder: &Path) {
        let pending = self.pending(folder.into(), true);
        self.set(folder, pending);
    }

    fn set(&mut self, path: &Path, state: State) {
        if let Some(slot) = self.state_mut(path) {
            *slot = state;
        }
    }

    /// `path` is that of a pending folder, or of a pending file's folder.
    fn pending(&mut self, path: PathBuf, is_folder: bool) -> State {
        if is_folder { &mut self.unlisted } else { &mut self.unread }.insert(path);
        self.tickets += 1;
        State::Pending(self.tickets)
    }

    /// The watch comes first, so that whatever the listing misses is an event.
    fn list(&mut self, path: &Path) -> Option<Arc<Node>> {
        let prefix = prefix_of(path, Path::new(""));
        let inherited = match path.parent() {
            Some(parent) => self.node(parent)?.listing.ignores.clone(),
            None => {
                self.entries = 0;
                Ignores::default()
            }
        };
        let folder = self.open(path)?;
        if prefix.len() > MAX_PATH_BYTES || self.entries > MAX_ENTRIES {
            return None;
        }
        let watch = self.watcher.add(&folder).ok()?;
        let paths = self.watched.entry(watch).or_default();
        if !paths.iter().any(|known| known == path) {
            paths.push(path.into());
        }
        let entries = self.searched(&folder).entries().ok()?;
        self.entries += entries.len();
        for file in ignores::among(&entries) {
            self.unwatched
                .insert((path.into(), file), ignores::content(&self.searched(&folder), file));
        }
        let ignores = inherited.below(&self.searched(&folder), &entries, prefix.len());
        self.entries += (ignores.wildcards() - inherited.wildcards()) * ENTRIES_A_WILDCARD;
        // The scan says that rules were left out.
        (!ignores.is_cut()).then(|| {
            self.grow(path, Listing { entries, names: Vec::new(), ignores, watch }, |_| None)
        })
    }

    /// Takes in changes to some entries, and keeps what is known of the others.
    fn relist(&mut self, path: &Path, old: &Node, names: &HashSet<Option<OsString>>) -> Option<()> {
        let folder = self.open(path)?;
        // It may have been moved, and another folder put in its place.
        let watch = self.watcher.add(&folder).ok().filter(|it| *it == old.listing.watch)?;
        let entries = self.searched(&folder).entries().ok()?;
        let is_touched = |name: &OsStr| names.contains(&Some(name.into()));
        for entry in entries.iter().filter(|entry| is_touched(entry.name())) {
            // If this is a new name for an indexed file, the old one hears of no write through it.
            folder.stamp(entry).into_iter().for_each(|it| self.filters.retire_if_changed(it));
        }
        let kept = |name: &OsStr| {
            old.position(name).filter(|_| !is_touched(name)).map(|it| old.states[it].clone())
        };
        let ignores = old.listing.ignores.clone();
        let node = self.grow(path, Listing { entries, names: Vec::new(), ignores, watch }, kept);
        self.set(path, State::Folder(node));
        Some(())
    }

    fn grow(
        &mut self,
        path: &Path,
        mut listing: Listing<Listed>,
        kept: impl Fn(&OsStr) -> Option<State>,
    ) -> Arc<Node> {
        listing.entries.retain(is_searched);
        let names = listing.entries.iter().flat_map(|entry| entry.name().as_encoded_bytes());
        listing.names = names.map(u8::to_ascii_lowercase).collect();
        let states = listing.entries.iter().map(|entry| {
            kept(entry.name()).unwrap_or_else(|| {
                let (own, is_folder) = (path.join(entry.name()), entry.kind() == Kind::Folder);
                match listing.ignores.exclude(own.as_os_str().as_encoded_bytes(), is_folder) {
                    true => State::Ignored,
                    false => self.pending(if is_folder { own } else { path.into() }, is_folder),
                }
            })
        });
        let states = states.collect();
        Arc::new(Node { listing: Arc::new(listing), states })
    }
}
