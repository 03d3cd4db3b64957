//! Opening what a walk has found, and listing a folder under the policy.

use std::io;
use std::sync::Arc;

use holdall_base::{Code, Error, Result};

use crate::directory::Entry;
use crate::folder::Folder;
use crate::grants::Grants;
use crate::handle::{FileHandle, Handle};
use crate::resolve::{Follow, Place};
use crate::tree::Kind;

impl Grants {
    pub fn open_place(&self, place: &Place) -> Result<Handle> {
        match place.as_folder() {
            Some(folder) => Ok(Handle::Folder(folder)),
            None => self.open_file(place).map(Handle::File),
        }
    }

    pub fn open_file(&self, place: &Place) -> Result<FileHandle> {
        let shown = || self.shown(&place.path);
        let (Some(found), [name]) = (&place.stat, &place.names[..]) else {
            return Err(Code::NotFound.because(format!("{} does not exist.", shown())));
        };
        // Merely opening a device can act on it.
        if found.kind != Kind::File {
            let kind = describe(found.kind);
            return Err(Code::Unsupported
                .because(format!("{} is {kind}. Only files and folders can be used.", shown())));
        }
        let opened = place.directory.open_file(name);
        let (file, opened_as) = opened.map_err(|error| Error::io(shown(), &error))?;
        Ok(FileHandle { path: place.path.clone(), file: Arc::new(file), opened_as })
    }

    /// The target of the link at a place. The name of a denied one is hidden.
    pub fn shown_target(&self, link: &Place) -> io::Result<String> {
        let (parent, name) = link.in_folder().ok_or(io::ErrorKind::NotFound)?;
        let target = parent.read_link(name)?;
        let is_denied =
            self.locate(link.path(), Follow::Yes).is_err_and(|it| it.code == Code::Denied);
        Ok(if is_denied { "(denied)".into() } else { target.to_string_lossy().into() })
    }

    /// A folder's entries without the denied ones, in the order of their names' bytes.
    pub fn entries(&self, folder: &Folder) -> io::Result<Vec<Entry>> {
        Ok(self.allowed_among(folder, folder.directory.list()?))
    }

    /// Opens an entry that is a folder, and gives its entries too. That takes one handle, not two.
    pub fn enter(&self, parent: &Folder, entry: &Entry) -> io::Result<(Folder, Vec<Entry>)> {
        let (directory, entries) = parent.directory.enter(&entry.name)?;
        let folder = Folder { path: parent.path.join(&entry.name), directory };
        let entries = self.allowed_among(&folder, entries);
        Ok((folder, entries))
    }

    fn allowed_among(&self, folder: &Folder, mut entries: Vec<Entry>) -> Vec<Entry> {
        entries.retain(|it| !self.denies_entry(&folder.path, &it.name, it.kind == Kind::Folder));
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        entries
    }
}

fn describe(kind: Kind) -> &'static str {
    match kind {
        Kind::File => "a file",
        Kind::Folder => "a folder",
        Kind::Link => "a link",
        Kind::Fifo => "a FIFO",
        Kind::Socket => "a socket",
        Kind::Device => "a device",
    }
}
