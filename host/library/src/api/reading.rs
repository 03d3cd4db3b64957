//! Bytes out, and what is known of a file without reading it.

use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use holdall_addresses::{Purpose, Target};
use holdall_engine::Intent;
use holdall_tree::{FilePart, Follow, Grants, Handle, Kind, Stat};
use serde::Serialize;

use super::Api;
use crate::{Code, Error, Result, times};

/// An open file. It gives as many bytes as the file had when it was opened.
pub struct Download {
    content: FilePart,
    entry: Entry,
}

/// A file or a folder. For a link it tells of the target, if that exists and may be read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    pub name: String,
    /// The real path of its folder and its own name; or its address.
    pub path: String,
    pub kind: EntryKind,
    pub is_link: bool,
    pub size: u64,
    /// The permission bits.
    pub mode: u32,
    #[serde(serialize_with = "times::as_text")]
    pub modified: SystemTime,
    /// It differs once the file has changed. See [`Condition::Tagged`](super::Condition::Tagged).
    pub tag: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryKind {
    File,
    Folder,
    /// A FIFO, a socket, a device, or a link that cannot be followed.
    Other,
}

impl Api<'_> {
    pub fn open(&self, path: &str) -> Result<Download> {
        self.work("api.read", |work| match work.open(path, Purpose::Read)? {
            Handle::File(file) => Ok(Download {
                content: file.content(),
                entry: Entry::of(&work.grants, file.path(), *file.opened_as()),
            }),
            Handle::Folder(_) => Err(Code::InvalidArgument
                .because(format!("{path} is a folder. List it, or name a file."))
                .of_kind(ErrorKind::IsADirectory)),
        })
    }

    pub fn read_bytes(&self, path: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(path)?.read_to_end(&mut bytes).map_err(|error| Error::io(path, &error))?;
        Ok(bytes)
    }

    pub fn stat(&self, path: &str) -> Result<Entry> {
        self.work("api.stat", |work| {
            work.noted(path, Intent::Read, |work| match work.target(path, Purpose::Read)? {
                Target::Made(file) => Ok(Entry::of(&work.grants, file.path(), *file.opened_as())),
                Target::Path(own) => {
                    let (real, stat) = stat_at(&work.grants, &own, Follow::No)?;
                    Ok(Entry::of(&work.grants, &real, stat))
                }
            })
        })
    }

    /// All of a folder's entries that are not denied, in the order of their names.
    pub fn list(&self, path: &str) -> Result<Vec<Entry>> {
        self.work("api.list", |work| {
            let Handle::Folder(folder) = work.open(path, Purpose::Read)? else {
                return Err(Code::InvalidArgument
                    .because(format!("{path} is a file. Name a folder."))
                    .of_kind(ErrorKind::NotADirectory));
            };
            let entries = work.grants.entries(&folder).map_err(|error| Error::io(path, &error))?;
            let found = entries.iter().filter_map(|it| {
                Some((folder.path().join(it.name()), folder.directory().stat(it.name()).ok()?))
            });
            Ok(found.map(|(path, stat)| Entry::of(&work.grants, &path, stat)).collect())
        })
    }

    /// Where a path leads, with every link followed. Nothing need be there.
    pub fn real_path(&self, path: &str) -> Result<String> {
        self.work("api.real_path", |work| {
            work.noted(path, Intent::Read, |work| {
                let own = work.path(path, Purpose::Read)?;
                Ok(name_of(&work.grants, &real_path(&work.grants, &own)?))
            })
        })
    }
}

impl Download {
    pub fn entry(&self) -> &Entry {
        &self.entry
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

impl Entry {
    fn of(grants: &Grants, path: &Path, own: Stat) -> Self {
        let is_link = own.kind == Kind::Link;
        let stat = is_link
            .then(|| stat_at(grants, path, Follow::Yes).ok())
            .flatten()
            .map_or(own, |it| it.1);
        Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            path: name_of(grants, path),
            kind: match stat.kind {
                Kind::File => EntryKind::File,
                Kind::Folder => EntryKind::Folder,
                _ => EntryKind::Other,
            },
            is_link,
            size: if stat.kind == Kind::File { stat.size() } else { 0 },
            mode: stat.mode,
            modified: stat.modified,
            tag: stat.tag(),
        }
    }
}

/// A real path as a program is given it: absolute, or as an address.
pub(super) fn name_of(grants: &Grants, path: &Path) -> String {
    grants
        .mount_holding(path)
        .map_or_else(|| path.to_string_lossy().into(), |(mount, within)| mount.address_of(within))
}

fn stat_at(grants: &Grants, path: &Path, follow: Follow) -> Result<(PathBuf, Stat)> {
    let place = grants.locate(path, follow)?;
    let stat = place
        .in_folder()
        .ok_or(ErrorKind::NotFound.into())
        .and_then(|(folder, name)| folder.stat(name));
    Ok((place.path().into(), stat.map_err(|error| Error::io(grants.shown(place.path()), &error))?))
}

/// The walk refuses `..` after a folder that is missing. `realpath` takes the folder for granted.
fn real_path(grants: &Grants, path: &Path) -> Result<PathBuf> {
    let names: Vec<_> = path.components().collect();
    let locate = |path: PathBuf| grants.locate(&path, Follow::Yes).map(|it| it.path().to_owned());
    locate(names.iter().collect()).or_else(|error| {
        let mut parts = names.split(|it| *it == Component::ParentDir);
        let first = parts.next().filter(|_| error.code == Code::NotFound).ok_or(error)?;
        parts.try_fold(locate(first.iter().collect())?, |mut above, below| {
            above.pop();
            above.extend(below);
            locate(above)
        })
    })
}
