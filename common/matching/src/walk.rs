//! Stepping from a folder to its entries, which come from the index where it knows them.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use holdall_base::{Error, Result};

use crate::folder::{Entry, Folder, path_of};
use crate::ignores::{Ignores, MAX_WILDCARDS};
use crate::indexed::{IndexedFile, Node, Screen, State};
use crate::watch::Watch;

/// Longer paths could not be passed back to a tool.
pub const MAX_PATH_BYTES: usize = 3800;
/// A known folder costs less to sift than to hand to a thread, so a task goes on into this many entries.
const ENTRIES_A_TASK: usize = 2000;

/// A folder in a walk.
pub(crate) struct Scope<F: Folder> {
    source: Source<F>,
    /// Its path from the root, ending in a slash unless it is empty.
    prefix: Vec<u8>,
    /// How much of that leads to the folder that is being searched.
    base: usize,
}

enum Source<F: Folder> {
    /// `ignores` is None where everything is ignored already.
    Listed { folder: F, entries: Vec<F::Entry>, ignores: Option<Ignores> },
    /// It is opened only when something in it is needed, as an entry of the scope `above`.
    Known { node: Arc<Node<F::Entry>>, folder: OnceLock<F>, above: Option<(Arc<Scope<F>>, usize)> },
}

/// An entry on its way through the filters.
pub(crate) struct Candidate<'a> {
    pub(crate) index: usize,
    pub(crate) name: &'a OsStr,
    pub(crate) is_folder: bool,
    /// Relative to the folder that is being searched.
    pub(crate) path: &'a Path,
    from_root: &'a [u8],
    ignores: Ignoring<'a>,
}

/// How to tell whether an entry is ignored.
enum Ignoring<'a> {
    Known(bool),
    ByRules(&'a Ignores),
}

/// How many more known entries one task may sift.
pub(crate) struct Allowance(usize);

impl Default for Allowance {
    fn default() -> Self {
        Self(ENTRIES_A_TASK)
    }
}

impl Candidate<'_> {
    pub(crate) fn is_ignored(&self) -> bool {
        match self.ignores {
            Ignoring::Known(is_ignored) => is_ignored,
            Ignoring::ByRules(rules) => rules.exclude(self.from_root, self.is_folder),
        }
    }
}

impl<F: Folder> Scope<F> {
    /// The folder to search, with the ignore files from its root down. `known` is that root.
    pub(crate) fn start(
        watch: &Watch<'_>,
        folder: &F,
        known: Option<&Arc<Node<F::Entry>>>,
    ) -> Result<Arc<Self>> {
        let root = folder.root();
        let prefix = prefix_of(folder.path(), root);
        let base = prefix.len();
        let mut names = folder.path().iter().skip(root.iter().count());
        let known = known.and_then(|top| names.try_fold(top, |it, name| it.child(name)));
        if let Some(node) = known.cloned() {
            let source = Source::Known { node, folder: folder.clone().into(), above: None };
            return Ok(Arc::new(Self { source, prefix, base }));
        }

        let above = folder.path().ancestors().skip(1);
        let above: Vec<&Path> = above.take_while(|path| path.starts_with(root)).collect();
        let mut ignores = Ignores::default();
        for path in above.into_iter().rev() {
            if let Some(parent) = folder.ancestor(path)?
                && let Ok(entries) = parent.entries()
            {
                ignores = ignores.below(&parent, &entries, prefix_of(path, root).len());
            }
        }
        folder
            .entries()
            .and_then(|entries| {
                Self::listed(watch, (folder.clone(), entries), prefix, base, Some(&ignores))
            })
            .map_err(|error| Error::io(folder.shown(), &error))
    }

    /// Goes into the folder at an index.
    pub(crate) fn enter(self: &Arc<Self>, watch: &Watch<'_>, index: usize) -> Option<Arc<Self>> {
        self.enter_known(watch, index, &mut Allowance::default()).or_else(|| {
            let listed = self.folder().and_then(|it| it.enter(self.entry(index)));
            let opened = listed.and_then(|it| {
                Self::listed(watch, it, self.prefix_below(index), self.base, self.ignores())
            });
            opened.inspect_err(|error| note_failure(watch, &self.path(index), error)).ok()
        })
    }

    /// As [`Scope::enter`], if that needs no system call and the task has not gone too far.
    pub(crate) fn enter_known(
        self: &Arc<Self>,
        watch: &Watch<'_>,
        index: usize,
        allowance: &mut Allowance,
    ) -> Option<Arc<Self>> {
        let Source::Known { node, .. } = &self.source else { return None };
        let State::Folder(node) = node.states.get(index).filter(|_| allowance.0 > 0)? else {
            return None;
        };
        allowance.0 = allowance.0.saturating_sub(node.states.len() + 1);
        watch.note_folder(0);
        let (node, above) = (Arc::clone(node), Some((Arc::clone(self), index)));
        let source = Source::Known { node, folder: OnceLock::new(), above };
        Some(Arc::new(Self { source, prefix: self.prefix_below(index), base: self.base }))
    }

    /// Opens an ignored folder at any depth below this one, which is the start.
    pub(crate) fn enter_ignored(&self, watch: &Watch<'_>, path: &Path) -> Option<Arc<Self>> {
        let folder = self.folder().ok()?.descendant(path)?;
        let prefix = [&self.prefix, path.as_os_str().as_encoded_bytes(), b"/"].concat();
        let opened = folder
            .entries()
            .and_then(|entries| Self::listed(watch, (folder, entries), prefix, self.base, None));
        opened.inspect_err(|error| note_failure(watch, path, error)).ok()
    }

    fn listed(
        watch: &Watch<'_>,
        (folder, mut entries): (F, Vec<F::Entry>),
        prefix: Vec<u8>,
        base: usize,
        inherited: Option<&Ignores>,
    ) -> io::Result<Arc<Self>> {
        if prefix.len() > MAX_PATH_BYTES {
            return Err(io::Error::other("it is nested too deeply"));
        }
        let ignores = inherited.map(|it| it.below(&folder, &entries, prefix.len()));
        if ignores
            .as_ref()
            .zip(inherited)
            .is_some_and(|(own, above)| own.is_cut() && !above.is_cut())
        {
            let cause = format!(
                "its ignore files have over {MAX_WILDCARDS} rules with wildcards, and the rest are not applied"
            );
            watch.note_unreadable(&path_of(&prefix[base..]).join("."), cause);
        }
        entries.retain(is_searched);
        watch.note_folder(entries.len());
        Ok(Arc::new(Self { source: Source::Listed { folder, entries, ignores }, prefix, base }))
    }

    pub(crate) fn is_all_ignored(&self) -> bool {
        self.ignores().is_none()
    }

    /// Visits the folders, and the files that the screen cannot rule out.
    pub(crate) fn each(&self, screen: &Screen, mut visit: impl FnMut(Candidate<'_>)) {
        let known = match &self.source {
            Source::Known { node, .. } => Some((node, screen.passes_names(&node.listing.names))),
            Source::Listed { .. } => None,
        };
        let (mut from_root, mut end) = (Vec::new(), 0);
        for (index, entry) in self.entries().iter().enumerate() {
            let (start, is_folder) = (end, entry.is_folder());
            end += entry.name().len();
            if let Some((node, has_any_name)) = known
                && !is_folder
            {
                let is_named = has_any_name && screen.passes_names(&node.listing.names[start..end]);
                let lacks_the_text = |indexed| {
                    !screen.passes_content(entry, indexed) && self.is_unchanged(index, indexed)
                };
                if !is_named || node.states[index].file().is_some_and(lacks_the_text) {
                    continue;
                }
            }
            from_root.clone_from(&self.prefix);
            from_root.extend(entry.name().as_encoded_bytes());
            visit(Candidate {
                index,
                name: entry.name(),
                is_folder,
                path: path_of(&from_root[self.base..]),
                from_root: &from_root,
                ignores: match &self.source {
                    Source::Known { node, .. } => {
                        Ignoring::Known(matches!(node.states[index], State::Ignored))
                    }
                    Source::Listed { ignores, .. } => {
                        ignores.as_ref().map_or(Ignoring::Known(true), Ignoring::ByRules)
                    }
                },
            });
        }
    }

    /// No event tells of a write through a memory map, or through a hard link in another folder.
    /// So what the index knows of a file counts only while the file has the same stamp.
    fn is_unchanged(&self, index: usize, indexed: &IndexedFile) -> bool {
        let stamp = self.folder().and_then(|folder| folder.stamp(self.entry(index)));
        stamp.is_ok_and(|stamp| stamp == indexed.stamp)
    }

    /// Whether the index knows an entry to be binary, as it is now.
    pub(crate) fn is_known_binary(&self, index: usize) -> bool {
        let Source::Known { node, .. } = &self.source else { return false };
        node.states[index]
            .file()
            .is_some_and(|it| it.filter.is_none() && self.is_unchanged(index, it))
    }

    /// An entry's path from the folder that is being searched.
    pub(crate) fn path(&self, index: usize) -> PathBuf {
        path_of(&self.prefix[self.base..]).join(self.entry(index).name())
    }

    pub(crate) fn open_file(&self, index: usize) -> io::Result<(F::File, u64)> {
        self.folder()?.open_file(self.entry(index))
    }

    pub(crate) fn folder(&self) -> io::Result<&F> {
        let (cell, above) = match &self.source {
            Source::Listed { folder, .. } => return Ok(folder),
            Source::Known { folder, above, .. } => (folder, above),
        };
        if let (None, Some((parent, index))) = (cell.get(), above) {
            let _ = cell.set(parent.folder()?.open_folder(parent.entry(*index))?);
        }
        cell.get().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    pub(crate) fn entry(&self, index: usize) -> &F::Entry {
        &self.entries()[index]
    }

    fn entries(&self) -> &[F::Entry] {
        match &self.source {
            Source::Listed { entries, .. } => entries,
            Source::Known { node, .. } => &node.listing.entries,
        }
    }

    fn ignores(&self) -> Option<&Ignores> {
        match &self.source {
            Source::Listed { ignores, .. } => ignores.as_ref(),
            Source::Known { node, .. } => Some(&node.listing.ignores),
        }
    }

    fn prefix_below(&self, index: usize) -> Vec<u8> {
        [&self.prefix, self.entry(index).name().as_encoded_bytes(), b"/"].concat()
    }
}

/// Files and folders are, but for version-control metadata.
pub fn is_searched(entry: &impl Entry) -> bool {
    (entry.is_file() || entry.is_folder())
        && !holdall_text::VERSION_CONTROL.iter().any(|name| entry.name() == *name)
}

/// Something deleted since it was listed is simply not there.
pub(crate) fn note_failure(watch: &Watch<'_>, path: &Path, error: &io::Error) {
    if error.kind() != io::ErrorKind::NotFound {
        watch.note_unreadable(path, error);
    }
}

/// A folder's path from its root, with a slash after each name.
pub fn prefix_of(folder: &Path, root: &Path) -> Vec<u8> {
    let names = folder.iter().skip(root.iter().count());
    names.flat_map(|name| [name.as_encoded_bytes(), b"/"]).flatten().copied().collect()
}
