//! A preopened folder, as a search sees it.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::time::Duration;

use holdall_base::{Result, Stamp};
use holdall_matching as matching;
use wasip2::clocks::monotonic_clock;

use crate::{Entry, File, Folder, Follow, Grants, Handle, Kind};

#[derive(Clone)]
pub struct Searched<'a> {
    pub grants: &'a Grants,
    pub folder: Folder,
}

impl Searched<'_> {
    fn with(&self, folder: Folder) -> Self {
        Self { grants: self.grants, folder }
    }
}

impl matching::Folder for Searched<'_> {
    type Entry = Entry;
    type File = File;

    fn clock() -> Duration {
        Duration::from_nanos(monotonic_clock::now())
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
        Ok(self.grants.locate(path, Follow::No)?.as_folder().map(|it| self.with(it)))
    }

    fn descendant(&self, relative: &Path) -> Option<Self> {
        let place = self.grants.locate_under(&self.folder, relative, Follow::No).ok()?;
        place.as_folder().map(|it| self.with(it))
    }

    fn file_at(&self, relative: &Path) -> Option<(File, u64)> {
        let place = self.grants.locate_under(&self.folder, relative, Follow::Yes).ok()?;
        match self.grants.open_place(&place).ok()? {
            Handle::File(file) => Some((file.file, file.size)),
            Handle::Folder(_) => None,
        }
    }

    fn entries(&self) -> io::Result<Vec<Entry>> {
        self.folder.entries()
    }

    fn open_folder(&self, entry: &Entry) -> io::Result<Self> {
        self.folder.open_folder(entry).map(|it| self.with(it))
    }

    fn open_file(&self, entry: &Entry) -> io::Result<(File, u64)> {
        self.folder.open_file(entry)
    }

    fn stamp(&self, _: &Entry) -> io::Result<Stamp> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl matching::Entry for Entry {
    fn name(&self) -> &OsStr {
        self.name.as_ref()
    }

    fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}
