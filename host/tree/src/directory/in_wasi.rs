//! A folder on a disk, as the bundle reaches it through WASI.
//!
//! WASI can neither read nor set a mode or an owner. So a file's attributes only say which file it
//! is, and the way to keep them is to keep that file: see [`Directory::inherit`].

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use holdall_store::Attributes;
use holdall_system::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, MetadataHashValue, OpenFlags, PathFlags,
};
use holdall_system::{BorrowedFd, File, FileExt, Lease, io_error};

use super::content::{Content, FilePart};
use super::interface::{Directory, Entry, NewFile};
use super::wasi_names::checked;
use crate::stat::{Stat, kind_of};
use crate::tree::{Kind, Rename};

const NO_FOLLOW: PathFlags = PathFlags::empty();

static HIDDEN: OnceLock<(u64, u64)> = OnceLock::new();

pub(crate) struct InWasi(Arc<Descriptor>);

/// Keeps the bundle's state from the tools. WASI does not tell whether one granted folder lies in
/// another, so it is known by its identity, and not by a path.
pub fn hide_everywhere(folder: &Path) -> io::Result<()> {
    holdall_system::stamp_at(folder).map(|it| _ = HIDDEN.set(it.identity))
}

pub fn read_attributes(file: &File) -> io::Result<Attributes> {
    let MetadataHashValue { lower, upper } =
        file.descriptor()?.metadata_hash().map_err(io_error)?;
    let identity = (b"identity".into(), [lower, upper].map(u64::to_le_bytes).concat());
    let mode = if file.is_write_protected() { 0o444 } else { 0o644 };
    Ok(Attributes { mode, user: 0, group: 0, extended: vec![identity] })
}

impl InWasi {
    pub(crate) fn open(path: &Path) -> io::Result<Arc<dyn Directory>> {
        Self::of(holdall_system::open_folder(path)?)
    }

    fn of(folder: Descriptor) -> io::Result<Arc<dyn Directory>> {
        let folder = Self(folder.into());
        if folder.is_hidden(".") {
            return Err(io::Error::new(
                ErrorKind::PermissionDenied,
                "it holds Holdall's own state",
            ));
        }
        Ok(Arc::new(folder))
    }

    fn is_hidden(&self, name: &str) -> bool {
        let identity =
            || self.0.metadata_hash_at(NO_FOLLOW, name).ok().map(|it| (it.lower, it.upper));
        HIDDEN.get().is_some_and(|hidden| identity() == Some(*hidden))
    }

    fn at<T>(
        &self,
        name: &OsStr,
        call: impl FnOnce(&Descriptor, &str) -> Result<T, ErrorCode>,
    ) -> io::Result<T> {
        call(&self.0, checked(&self.0, name)?).map_err(io_error)
    }

    fn change<T>(
        &self,
        name: &OsStr,
        call: impl FnOnce(&Descriptor, &str) -> Result<T, ErrorCode>,
    ) -> io::Result<T> {
        Lease::renew().and_then(|()| self.at(name, call))
    }

    fn content_of(folder: &dyn Directory, name: &OsStr) -> io::Result<(Vec<u8>, Stat)> {
        let (file, stat) = folder.open_file(name)?;
        Ok((FilePart::new(file.into(), 0..stat.size()).whole()?.into(), stat))
    }
}

impl Directory for InWasi {
    fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        self.at(name, |folder, name| {
            Ok(Stat::in_wasi(
                &folder.stat_at(NO_FOLLOW, name)?,
                folder.metadata_hash_at(NO_FOLLOW, name)?,
            ))
        })
    }

    fn list(&self) -> io::Result<Vec<Entry>> {
        let (stream, mut entries) = (self.0.read_directory().map_err(io_error)?, Vec::new());
        while let Some(entry) = stream.read_directory_entry().transpose() {
            match entry {
                // Its name is not UTF-8, or it has just been removed.
                Err(ErrorCode::IllegalByteSequence | ErrorCode::NoEntry) => {}
                Err(code) => return Err(io_error(code)),
                Ok(it) if it.type_ == DescriptorType::Directory && self.is_hidden(&it.name) => {}
                Ok(it) => entries.push(Entry { name: it.name.into(), kind: kind_of(it.type_) }),
            }
        }
        Ok(entries)
    }

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Directory>> {
        Self::of(self.at(name, |folder, name| {
            folder.open_at(NO_FOLLOW, name, OpenFlags::DIRECTORY, DescriptorFlags::READ)
        })?)
    }

    fn enter(&self, name: &OsStr) -> io::Result<(Arc<dyn Directory>, Vec<Entry>)> {
        let folder = self.open_folder(name)?;
        folder.list().map(|entries| (folder, entries))
    }

    fn open_file(&self, name: &OsStr) -> io::Result<(File, Stat)> {
        let (file, _) = self.open_to_search(name)?;
        Stat::of_file(&file).map(|stat| (file, stat))
    }

    fn open_to_search(&self, name: &OsStr) -> io::Result<(File, u64)> {
        let opened = self.at(name, |folder, name| {
            let file =
                folder.open_at(NO_FOLLOW, name, OpenFlags::empty(), DescriptorFlags::READ)?;
            let stat = file.stat()?;
            let is_regular = stat.type_ == DescriptorType::RegularFile;
            Ok(is_regular
                .then(|| (File::entry(file, Arc::clone(&self.0), name, stat.size), stat.size)))
        });
        opened?.ok_or_else(|| io::Error::other("it is no longer a regular file"))
    }

    fn read_link(&self, name: &OsStr) -> io::Result<PathBuf> {
        self.at(name, |folder, name| match folder.readlink_at(name) {
            // The runtime does not show an absolute target. This stands for one, outside every root.
            Err(ErrorCode::NotPermitted) => Ok("/(unknown)".into()),
            target => target.map(Into::into),
        })
    }

    fn create_folder(&self, name: &OsStr) -> io::Result<()> {
        self.change(name, Descriptor::create_directory_at)
    }

    fn create_file(&self, name: &OsStr, new: NewFile<'_>) -> io::Result<()> {
        let how = OpenFlags::CREATE | OpenFlags::EXCLUSIVE;
        let file = File::new(self.change(name, |folder, name| {
            folder.open_at(NO_FOLLOW, name, how, DescriptorFlags::WRITE)
        })?);
        // WASI cannot sync a whole file system later, so each file is synced now.
        file.write_all_at(&new.content.whole()?, 0).and_then(|()| file.sync_all())
    }

    fn sets_attributes(&self) -> bool {
        false
    }

    fn inherit(
        &self,
        name: &OsStr,
        wanted: &Attributes,
        from: &dyn Directory,
        old: &OsStr,
    ) -> io::Result<()> {
        // Another link to the old file must keep the old content.
        let is_free = from.stat(old).is_ok_and(|it| it.kind == Kind::File && it.links == 1);
        let is_a_file = self.stat(name).is_ok_and(|it| it.kind == Kind::File);
        let (Some(source), true) = (from.descriptor(), is_free && is_a_file) else { return Ok(()) };
        let found = read_attributes(&from.open_file(old)?.0)?;
        if found.extended != wanted.extended {
            return Ok(());
        }
        let (old_name, (content, as_read)) = (checked(source, old)?, Self::content_of(self, name)?);
        if Self::content_of(from, old)?.0 != content {
            let file = match source.open_at(
                NO_FOLLOW,
                old_name,
                OpenFlags::empty(),
                DescriptorFlags::WRITE,
            ) {
                Err(ErrorCode::Access) => return Ok(()),
                opened => File::new(opened.map_err(io_error)?),
            };
            file.write_all_at(&content, 0)?;
            file.set_len(content.len() as u64).and_then(|()| file.sync_all())?;
        }
        if self.stat(name)?.fingerprint() != as_read.fingerprint() {
            return Ok(());
        }
        self.change(name, |folder, name| match source.rename_at(old_name, folder, name) {
            Err(ErrorCode::CrossDevice) => Ok(()),
            renamed => renamed,
        })
    }

    fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()> {
        self.change(name, |folder, name| folder.symlink_at(&String::from_utf8_lossy(target), name))
    }

    fn hard_link(&self, original: &OsStr, name: &OsStr) -> io::Result<()> {
        let original = checked(&self.0, original)?;
        self.change(name, |folder, name| folder.link_at(NO_FOLLOW, original, folder, name))
    }

    fn rename(&self, from: &OsStr, to: &OsStr, how: Rename) -> io::Result<()> {
        if how != Rename::Replace {
            return Err(ErrorKind::Unsupported.into());
        }
        let from = checked(&self.0, from)?;
        self.change(to, |folder, to| folder.rename_at(from, folder, to))
    }

    fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        self.change(name, Descriptor::unlink_file_at)
    }

    fn remove_folder(&self, name: &OsStr) -> io::Result<()> {
        self.change(name, Descriptor::remove_directory_at)
    }

    fn sync(&self) -> io::Result<()> {
        match self.0.sync() {
            Err(code @ (ErrorCode::Io | ErrorCode::InsufficientSpace | ErrorCode::Quota)) => {
                Err(io_error(code))
            }
            // Not every system can sync a folder.
            _ => Ok(()),
        }
    }

    fn sync_file_system(&self) -> io::Result<()> {
        self.sync()
    }

    fn set_folder_mode(&self, _: &OsStr, _: u32) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn open_to_lock(&self) -> Option<File> {
        None
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(&self.0)
    }
}
