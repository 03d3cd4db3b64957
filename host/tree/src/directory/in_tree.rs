//! A folder of an embedder's [`Tree`], held by its path there.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufWriter, ErrorKind, Seek};
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdall_system::nameless_file;

use super::interface::{Directory, Entry, NewFile};
use crate::stat::Stat;
use crate::tree::{Kind, Metadata, Rename, Tree};

const MAX_NAME_BYTES: usize = 255;

#[derive(Clone)]
pub(crate) struct InTree {
    tree: Arc<dyn Tree>,
    /// Stands for the device in the identity of its files.
    mount: u64,
    path: PathBuf,
}

impl InTree {
    /// The top folder of a tree that is mounted at a path.
    pub(crate) fn top(tree: Arc<dyn Tree>, mounted_at: &Path) -> Self {
        Self { tree, mount: hash(mounted_at), path: PathBuf::new() }
    }

    fn path_of(&self, name: &OsStr) -> PathBuf {
        if name == "." { self.path.clone() } else { self.path.join(name) }
    }
}

impl Directory for InTree {
    fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        // As on a disk, so that a tree's files can be copied to one.
        if name.len() > MAX_NAME_BYTES {
            return Err(ErrorKind::InvalidFilename.into());
        }
        let path = self.path_of(name);
        Ok(Stat::in_tree(self.tree.metadata(&path)?, (self.mount, hash(&path))))
    }

    fn list(&self) -> io::Result<Vec<Entry>> {
        // A name such as `a/b` or `..` would take a walk past the policy's checks.
        let is_plain = |name: &OsString| Path::new(name).file_name() == Some(name);
        let entries = self.tree.list(&self.path)?.into_iter().filter(|(name, _)| is_plain(name));
        Ok(entries.map(|(name, kind)| Entry { name, kind }).collect())
    }

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Directory>> {
        match self.stat(name)?.kind {
            Kind::Folder => Ok(Arc::new(Self {
                tree: Arc::clone(&self.tree),
                mount: self.mount,
                path: self.path_of(name),
            })),
            _ => Err(ErrorKind::NotADirectory.into()),
        }
    }

    fn enter(&self, name: &OsStr) -> io::Result<(Arc<dyn Directory>, Vec<Entry>)> {
        let folder = self.open_folder(name)?;
        folder.list().map(|entries| (folder, entries))
    }

    /// WASI's streams and the decoders take a descriptor, so they get one of a copy.
    fn open_file(&self, name: &OsStr) -> io::Result<(File, Stat)> {
        let path = self.path_of(name);
        let about = self.tree.metadata(&path)?;
        if about.kind != Kind::File {
            return Err(io::Error::other("it is no longer a regular file"));
        }
        let mut copy = BufWriter::new(nameless_file()?);
        self.tree.read(&path, &mut copy)?;
        let mut copy = copy.into_inner()?;
        let about = Metadata { size: copy.stream_position()?, ..about };
        copy.rewind()?;
        Ok((copy, Stat::in_tree(about, (self.mount, hash(&path)))))
    }

    fn read_link(&self, name: &OsStr) -> io::Result<PathBuf> {
        if self.stat(name)?.kind != Kind::Link {
            return Err(rustix::io::Errno::INVAL.into());
        }
        let mut target = Vec::new();
        self.tree.read(&self.path_of(name), &mut target)?;
        Ok(OsString::from_vec(target).into())
    }

    fn create_folder(&self, name: &OsStr) -> io::Result<()> {
        self.tree.create(&self.path_of(name), Kind::Folder, 0o755, &[])
    }

    fn create_file(&self, name: &OsStr, new: NewFile<'_>) -> io::Result<()> {
        let usual = if new.executable { 0o755 } else { 0o644 };
        let mode = new.attributes.map_or(usual, |it| it.mode);
        self.tree.create(&self.path_of(name), Kind::File, mode, &new.content.whole()?)
    }

    fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()> {
        self.tree.create(&self.path_of(name), Kind::Link, 0o777, target)
    }

    fn hard_link(&self, _: &OsStr, _: &OsStr) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn rename(&self, from: &OsStr, to: &OsStr, how: Rename) -> io::Result<()> {
        self.tree.rename(&self.path_of(from), &self.path_of(to), how)
    }

    fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        match self.stat(name)?.kind {
            Kind::Folder => Err(ErrorKind::IsADirectory.into()),
            _ => self.tree.remove(&self.path_of(name)),
        }
    }

    fn remove_folder(&self, name: &OsStr) -> io::Result<()> {
        self.open_folder(name)?;
        self.tree.remove(&self.path_of(name))
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }

    fn sync_file_system(&self) -> io::Result<()> {
        Ok(())
    }

    fn set_folder_mode(&self, _: &OsStr, _: u32) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn open_to_lock(&self) -> Option<File> {
        None
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}

fn hash(path: &Path) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(path)
}
