//! A folder of the tree, as a search sees it.

use std::ffi::OsStr;
use std::io;
use std::ops::Deref;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use holdall_base::clock::Instant;
use holdall_base::{Result, Stamp};
use holdall_matching as matching;
use holdall_system::{File, FileExt};

use crate::directory::Entry;
use crate::folder::Folder;
use crate::grants::Grants;
use crate::handle::Handle;
use crate::resolve::Follow;
use crate::tree::Kind;

const EXCLUDE: &str = ".git/info/exclude";

/// A folder, with the grants under which it is walked.
#[derive(Clone)]
pub struct Searched<'a> {
    grants: &'a Grants,
    folder: Folder,
}

/// An entry of a [`Searched`] folder.
pub struct Listed(Entry);

impl<'a> Searched<'a> {
    pub fn new(grants: &'a Grants, folder: Folder) -> Self {
        Self { grants, folder }
    }

    /// In a linked worktree or a submodule `.git` is a file, and the rules are in the repository that it names.
    #[cfg(unix)]
    fn outer_exclude(&self) -> Option<(File, u64)> {
        let own = self.folder.path();
        let path = self
            .grants
            .is_on_disk(own)
            .then(|| crate::worktree::outer_git_dir(own))??
            .join("info/exclude");
        let is_plain = path.canonicalize().is_ok_and(|real| real == path)
            && path.is_file()
            && !self.grants.hides(&path);
        let file = is_plain.then(|| File::open(path).ok())??;
        file.metadata().ok().map(|it| (file, it.len()))
    }

    /// WASI reaches nothing outside the roots.
    #[cfg(not(unix))]
    fn outer_exclude(&self) -> Option<(File, u64)> {
        None
    }
}

impl matching::Folder for Searched<'_> {
    type Entry = Listed;
    type File = File;

    fn clock() -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }

    fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        file.read_at(buffer, offset)
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn shown(&self) -> String {
        self.grants.shown(self.path())
    }

    fn root(&self) -> &Path {
        self.grants.root_of(self.path()).unwrap_or(self.path())
    }

    fn ancestor(&self, path: &Path) -> Result<Option<Self>> {
        let folder = self.grants.locate(path, Follow::No)?.as_folder();
        Ok(folder.map(|it| Self::new(self.grants, it)))
    }

    fn descendant(&self, relative: &Path) -> Option<Self> {
        let place = self.grants.locate_under(&self.folder, relative, Follow::No).ok()?;
        Some(Self::new(self.grants, place.as_folder()?))
    }

    fn file_at(&self, relative: &Path) -> Option<(File, u64)> {
        let place = self.grants.locate_under(&self.folder, relative, Follow::Yes);
        // A link may lead out of this folder, and still stay within the roots.
        let place = place.or_else(|_| self.grants.locate(&self.path().join(relative), Follow::Yes));
        let Ok(place) = place else {
            return (relative == Path::new(EXCLUDE)).then(|| self.outer_exclude())?;
        };
        match self.grants.open_place(&place).ok()? {
            Handle::File(file) => Some((file.file().try_clone().ok()?, file.size())),
            Handle::Folder(_) => None,
        }
    }

    fn entries(&self) -> io::Result<Vec<Listed>> {
        self.grants.entries(&self.folder).map(listed)
    }

    fn open_folder(&self, entry: &Listed) -> io::Result<Self> {
        Ok(Self::new(self.grants, self.folder.open_folder(entry)?))
    }

    fn enter(&self, entry: &Listed) -> io::Result<(Self, Vec<Listed>)> {
        let (folder, entries) = self.grants.enter(&self.folder, entry)?;
        Ok((Self::new(self.grants, folder), listed(entries)))
    }

    fn open_file(&self, entry: &Listed) -> io::Result<(File, u64)> {
        self.folder.open_file(entry)
    }

    fn stamp(&self, entry: &Listed) -> io::Result<Stamp> {
        self.folder.stamp(entry)
    }
}

fn listed(entries: Vec<Entry>) -> Vec<Listed> {
    entries.into_iter().map(Listed).collect()
}

impl Deref for Listed {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.0
    }
}

impl matching::Entry for Listed {
    fn name(&self) -> &OsStr {
        self.0.name()
    }

    fn is_file(&self) -> bool {
        self.kind() == Kind::File
    }

    fn is_folder(&self) -> bool {
        self.kind() == Kind::Folder
    }
}
