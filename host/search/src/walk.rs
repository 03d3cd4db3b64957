//! Stepping from a folder to its entries.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::ignores::Ignores;
use crate::tree::{Entry, Error, Folder, Follow, Kind, Result, path_of};
use crate::watch::Watch;

const VERSION_CONTROL: [&str; 6] = [".git", ".hg", ".svn", ".bzr", ".jj", ".sl"];
/// Longer paths could not be passed back to a tool.
const MAX_PATH_BYTES: usize = 3800;

/// An open folder in a walk.
pub(crate) struct Scope {
    pub(crate) folder: Folder,
    /// Its files and folders, without version-control metadata.
    pub(crate) entries: Vec<Entry>,
    /// Its path from the root, ending in a slash unless it is empty.
    prefix: Vec<u8>,
    /// How much of that leads to the folder that is being searched.
    base: usize,
    /// None where everything is ignored already.
    ignores: Option<Ignores>,
}

/// An entry on its way through the filters.
pub(crate) struct Candidate<'a> {
    pub(crate) index: usize,
    pub(crate) name: &'a OsStr,
    pub(crate) is_folder: bool,
    /// Relative to the folder that is being searched.
    pub(crate) path: &'a Path,
    from_root: &'a [u8],
    ignores: Option<&'a Ignores>,
}

impl Candidate<'_> {
    pub(crate) fn is_ignored(&self) -> bool {
        self.ignores.is_none_or(|ignores| ignores.exclude(self.from_root, self.is_folder))
    }
}

impl Scope {
    /// The folder to search, with the ignore files from its root down.
    pub(crate) fn start(watch: &Watch<'_>, folder: &Folder) -> Result<Arc<Self>> {
        let grants = watch.search.grants;
        let root = grants.root_of(folder.path()).unwrap_or(folder.path());
        let above = folder.path().ancestors().skip(1);
        let above: Vec<&Path> = above.take_while(|path| path.starts_with(root)).collect();
        let mut ignores = Ignores::default();
        for path in above.into_iter().rev() {
            let parent = grants.locate(path, Follow::No)?.as_folder();
            if let Some(parent) = parent
                && let Ok(entries) = grants.entries(&parent)
            {
                ignores = ignores.below(grants, &parent, &entries, prefix_of(path, root).len());
            }
        }
        let prefix = prefix_of(folder.path(), root);
        let base = prefix.len();
        grants
            .entries(folder)
            .and_then(|entries| {
                Self::new(watch, (folder.clone(), entries), prefix, base, Some(&ignores))
            })
            .map_err(|error| Error::io(grants.shown(folder.path()), &error))
    }

    /// Opens the folder at an index of `entries`.
    pub(crate) fn enter(&self, watch: &Watch<'_>, index: usize) -> Option<Arc<Self>> {
        let entry = &self.entries[index];
        let prefix = [&self.prefix, entry.name().as_encoded_bytes(), b"/"].concat();
        let listed = watch.search.grants.enter(&self.folder, entry);
        let opened =
            listed.and_then(|it| Self::new(watch, it, prefix, self.base, self.ignores.as_ref()));
        opened.inspect_err(|error| note_failure(watch, &self.path(index), error)).ok()
    }

    /// Opens an ignored folder at any depth below this one, which is the start.
    pub(crate) fn enter_ignored(&self, watch: &Watch<'_>, path: &Path) -> Option<Arc<Self>> {
        let grants = watch.search.grants;
        let folder = grants.locate_under(&self.folder, path, Follow::No).ok()?.as_folder()?;
        let prefix = [&self.prefix, path.as_os_str().as_encoded_bytes(), b"/"].concat();
        let opened = grants
            .entries(&folder)
            .and_then(|entries| Self::new(watch, (folder, entries), prefix, self.base, None));
        opened.inspect_err(|error| note_failure(watch, path, error)).ok()
    }

    fn new(
        watch: &Watch<'_>,
        (folder, mut entries): (Folder, Vec<Entry>),
        prefix: Vec<u8>,
        base: usize,
        inherited: Option<&Ignores>,
    ) -> io::Result<Arc<Self>> {
        if prefix.len() > MAX_PATH_BYTES {
            return Err(io::Error::other("it is nested too deeply"));
        }
        let grants = watch.search.grants;
        let ignores = inherited.map(|it| it.below(grants, &folder, &entries, prefix.len()));
        entries.retain(|entry| {
            matches!(entry.kind(), Kind::File | Kind::Folder)
                && !VERSION_CONTROL.iter().any(|name| entry.name() == *name)
        });
        watch.note_folder();
        Ok(Arc::new(Self { folder, entries, prefix, base, ignores }))
    }

    pub(crate) fn is_all_ignored(&self) -> bool {
        self.ignores.is_none()
    }

    pub(crate) fn each(&self, mut visit: impl FnMut(Candidate<'_>)) {
        let mut from_root = self.prefix.clone();
        for (index, entry) in self.entries.iter().enumerate() {
            from_root.truncate(self.prefix.len());
            from_root.extend(entry.name().as_encoded_bytes());
            visit(Candidate {
                index,
                name: entry.name(),
                is_folder: entry.kind() == Kind::Folder,
                path: path_of(&from_root[self.base..]),
                from_root: &from_root,
                ignores: self.ignores.as_ref(),
            });
        }
    }

    /// An entry's path from the folder that is being searched.
    pub(crate) fn path(&self, index: usize) -> PathBuf {
        path_of(&self.prefix[self.base..]).join(self.entries[index].name())
    }
}

/// Something deleted since it was listed is simply not there.
pub(crate) fn note_failure(watch: &Watch<'_>, path: &Path, error: &io::Error) {
    if error.kind() != io::ErrorKind::NotFound {
        watch.note_unreadable(path, error);
    }
}

fn prefix_of(folder: &Path, root: &Path) -> Vec<u8> {
    let names = folder.iter().skip(root.iter().count());
    names.flat_map(|name| [name.as_encoded_bytes(), b"/"]).flatten().copied().collect()
}
