//! A tree that is held in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use holdall_base::locked;

use crate::tree::{Kind, Metadata, Rename, Tree};

/// Files that are on no disk. A clone is the same tree, so keep one to see what the tools have done.
#[derive(Clone, Default)]
pub struct MemoryTree(Arc<Mutex<Nodes>>);

struct Nodes {
    by_path: BTreeMap<PathBuf, Node>,
    /// The last time of modification that was given out. No two are the same.
    latest: SystemTime,
}

struct Node {
    about: Metadata,
    content: Arc<[u8]>,
    /// The entries of a folder.
    entries: BTreeMap<OsString, Kind>,
}

impl MemoryTree {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates a file, with the folders on its way, or replaces its content. The path is relative.
    pub fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
        let (path, mut nodes) = (path.as_ref(), locked(&self.0));
        if !path.components().all(|it| matches!(it, Component::Normal(_))) {
            return Err(io::Error::new(ErrorKind::InvalidInput, "the path must have only names"));
        }
        let mode = match nodes.by_path.get(path).map(|it| it.about) {
            Some(Metadata { kind: Kind::Folder, .. }) => return Err(ErrorKind::IsADirectory.into()),
            Some(Metadata { kind: Kind::File, mode, .. }) => mode,
            _ => 0o644,
        };
        let missing = path.ancestors().skip(1).take_while(|it| !nodes.by_path.contains_key(*it));
        for folder in missing.collect::<Vec<_>>().into_iter().rev() {
            nodes.create(folder, Kind::Folder, 0o755, &[])?;
        }
        nodes.create(path, Kind::File, mode, content.as_ref())
    }

    /// A file's content, if it is there.
    pub fn get(&self, path: impl AsRef<Path>) -> Option<Vec<u8>> {
        let nodes = locked(&self.0);
        let file = nodes.by_path.get(path.as_ref()).filter(|it| it.about.kind == Kind::File);
        file.map(|it| it.content.to_vec())
    }
}

impl Tree for MemoryTree {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        Ok(locked(&self.0).at(path)?.about)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        Ok(locked(&self.0).at(folder)?.entries.clone().into_iter().collect())
    }

    fn read(&self, path: &Path, into: &mut dyn Write) -> io::Result<()> {
        let content = Arc::clone(&locked(&self.0).at(path)?.content);
        into.write_all(&content)
    }

    fn create(&self, path: &Path, kind: Kind, mode: u32, content: &[u8]) -> io::Result<()> {
        let mut nodes = locked(&self.0);
        if nodes.by_path.contains_key(path) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        nodes.create(path, kind, mode, content)
    }

    fn rename(&self, from: &Path, to: &Path, how: Rename) -> io::Result<()> {
        let mut nodes = locked(&self.0);
        let kinds = (nodes.at(from)?.about.kind, nodes.at(to).ok().map(|it| it.about.kind));
        match (kinds, how) {
            ((_, Some(_)), Rename::ToVacant) => return Err(ErrorKind::AlreadyExists.into()),
            ((_, None), Rename::Exchange) => return Err(ErrorKind::NotFound.into()),
            ((Kind::Folder, _) | (_, Some(Kind::Folder)), _) => {
                return Err(ErrorKind::IsADirectory.into());
            }
            _ => nodes.folder_of(to)?,
        };
        let moved = nodes.take(from)?;
        match nodes.insert(to, moved)? {
            Some(other) if how == Rename::Exchange => nodes.insert(from, other).map(drop),
            _ => Ok(()),
        }
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut nodes = locked(&self.0);
        if !nodes.at(path)?.entries.is_empty() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        nodes.take(path).map(drop)
    }

    fn is_lasting(&self) -> bool {
        false
    }
}

impl Default for Nodes {
    fn default() -> Self {
        let latest = SystemTime::now();
        Self {
            by_path: [(PathBuf::new(), Node::new(Kind::Folder, 0o755, &[], latest))].into(),
            latest,
        }
    }
}

impl Node {
    fn new(kind: Kind, mode: u32, content: &[u8], modified: SystemTime) -> Self {
        let about = Metadata::new(kind, content.len() as u64, mode, modified);
        Self { about, content: content.into(), entries: BTreeMap::new() }
    }
}

impl Nodes {
    fn at(&self, path: &Path) -> io::Result<&Node> {
        self.by_path.get(path).ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn tick(&mut self) -> SystemTime {
        self.latest = SystemTime::now().max(self.latest + Duration::from_nanos(1));
        self.latest
    }

    /// The entries of the folder that holds a path. That folder is marked as changed.
    fn folder_of(&mut self, path: &Path) -> io::Result<&mut BTreeMap<OsString, Kind>> {
        let now = self.tick();
        let folder =
            path.parent().and_then(|it| self.by_path.get_mut(it)).ok_or(ErrorKind::NotFound)?;
        if folder.about.kind != Kind::Folder {
            return Err(ErrorKind::NotADirectory.into());
        }
        folder.about.modified = now;
        Ok(&mut folder.entries)
    }

    fn create(&mut self, path: &Path, kind: Kind, mode: u32, content: &[u8]) -> io::Result<()> {
        let node = Node::new(kind, mode, content, self.tick());
        self.insert(path, node).map(drop)
    }

    /// Gives what was there.
    fn insert(&mut self, path: &Path, node: Node) -> io::Result<Option<Node>> {
        self.folder_of(path)?.insert(path.file_name().unwrap_or_default().into(), node.about.kind);
        Ok(self.by_path.insert(path.into(), node))
    }

    fn take(&mut self, path: &Path) -> io::Result<Node> {
        self.folder_of(path)?.remove(path.file_name().unwrap_or_default());
        self.by_path.remove(path).ok_or_else(|| ErrorKind::NotFound.into())
    }
}
