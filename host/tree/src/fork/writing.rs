//! Changing a folder of a fork. Each change is one rename in the layer, so a crash uncovers nothing.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::fs::Dir;

use super::bases::BaseFile;
use super::layered::Layered;
use super::whiteout::{self, is_whiteout};
use crate::directory::{Directory, Entry, NewFile, OnDisk, read_attributes};
use crate::names::{SCRATCH_PREFIX, is_scratch_name};
use crate::secret::secret;
use crate::stat::Stat;
use crate::tree::{Kind, Rename};

impl Directory for Layered {
    fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        self.stat_of(name)
    }

    fn list(&self) -> io::Result<Vec<Entry>> {
        self.entries()
    }

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Directory>> {
        Ok(Arc::new(if name == "." { self.clone() } else { self.child(name)? }))
    }

    fn enter(&self, name: &OsStr) -> io::Result<(Arc<dyn Directory>, Vec<Entry>)> {
        let folder = self.open_folder(name)?;
        folder.list().map(|entries| (folder, entries))
    }

    fn open_file(&self, name: &OsStr) -> io::Result<(File, Stat)> {
        self.side_of(name)?.open_file(name)
    }

    fn read_link(&self, name: &OsStr) -> io::Result<PathBuf> {
        self.side_of(name)?.read_link(name)
    }

    fn create_folder(&self, name: &OsStr) -> io::Result<()> {
        self.create(name, |dir, name| dir.create_folder(name))
    }

    fn create_file(&self, name: &OsStr, file: NewFile<'_>) -> io::Result<()> {
        self.create(name, |dir, name| dir.create_file(name, file))
    }

    fn create_link(&self, name: &OsStr, target: &[u8]) -> io::Result<()> {
        self.create(name, |dir, name| dir.create_link(name, target))
    }

    fn hard_link(&self, _: &OsStr, _: &OsStr) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn rename(&self, from: &OsStr, to: &OsStr, how: Rename) -> io::Result<()> {
        if how != Rename::Replace {
            return Err(ErrorKind::Unsupported.into());
        }
        self.stat(from)?;
        [from, to].into_iter().try_for_each(|name| self.keep_base(name))?;
        self.change(
            |mounted| mounted.rename(from, to, how),
            |upper| match self.in_lower(from) {
                Some(_) => {
                    self.copy_up(upper, from)?;
                    self.in_upper(to)?.iter().try_for_each(|_| upper.remove_file(to))?;
                    whiteout::create(upper, to)?;
                    upper.rename(from, to, Rename::Exchange)
                }
                None => upper.rename(from, to, how),
            },
        )
    }

    fn copies_to_rename(&self) -> bool {
        true
    }

    fn remove_file(&self, name: &OsStr) -> io::Result<()> {
        if self.stat(name)?.kind == Kind::Folder {
            return Err(ErrorKind::IsADirectory.into());
        }
        self.keep_base(name)?;
        self.change(|mounted| mounted.remove_file(name), |upper| self.hide(upper, name))
    }

    fn remove_folder(&self, name: &OsStr) -> io::Result<()> {
        if !self.child(name)?.entries()?.is_empty() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        self.change(|mounted| mounted.remove_folder(name), |upper| self.hide(upper, name))
    }

    fn sync(&self) -> io::Result<()> {
        self.upper().map_or(Ok(()), |it| it.sync())
    }

    fn sync_file_system(&self) -> io::Result<()> {
        self.upper().map_or(Ok(()), |it| it.sync_file_system())
    }

    fn set_folder_mode(&self, name: &OsStr, mode: u32) -> io::Result<()> {
        self.change(
            |mounted| mounted.set_folder_mode(name, mode),
            |upper| self.child(name)?.make_upper().and_then(|_| upper.set_folder_mode(name, mode)),
        )
    }

    fn open_to_lock(&self) -> Option<File> {
        None
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn sides(&self) -> Vec<&dyn Directory> {
        self.0.lower.iter().chain(self.upper()).map(|it| &**it).collect()
    }
}

impl Layered {
    /// While commands have the layer mounted, a change goes through their mount, or they would not see it.
    fn change(
        &self,
        mounted: impl FnOnce(&dyn Directory) -> io::Result<()>,
        directly: impl FnOnce(&dyn Directory) -> io::Result<()>,
    ) -> io::Result<()> {
        let shared = &self.0.shared;
        let mounts = shared.layer.open_mounts()?;
        // A file system with no locks takes no overlay either.
        let _ = mounts.lock_shared();
        match (shared.find_mount)(&shared.layer)? {
            Some(top) => {
                let top: Arc<dyn Directory> = Arc::new(OnDisk(Dir::from_std_file(top.into())));
                mounted(&*self.0.path.iter().try_fold(top, |dir, name| dir.open_folder(name))?)
            }
            None => directly(&*self.make_upper()?),
        }
    }

    fn create(
        &self,
        name: &OsStr,
        make: impl Fn(&dyn Directory, &OsStr) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.stat(name).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.change(
            |mounted| make(mounted, name),
            |upper| {
                if self.in_upper(name)?.is_none() {
                    return make(upper, name);
                }
                let staged = scratch_name()?;
                make(upper, &staged)?;
                upper
                    .open_folder(&staged)
                    .iter()
                    .try_for_each(|it| whiteout::make_opaque(&**it))?;
                upper.rename(&staged, name, Rename::Exchange)?;
                upper.remove_file(&staged)
            },
        )
    }

    /// Gives the layer this folder, and those above it.
    fn make_upper(&self) -> io::Result<Arc<dyn Directory>> {
        if let (None, Some(parent), Some(name)) =
            (self.upper(), &self.0.parent, self.0.path.file_name())
        {
            let (around, mode) = (parent.make_upper()?, self.stat(".".as_ref())?.mode);
            if around.create_folder(name).is_ok() {
                around.set_folder_mode(name, mode | 0o700).and_then(|()| around.sync())?;
            }
        }
        self.upper().cloned().ok_or(ErrorKind::NotFound.into())
    }

    fn copy_up(&self, upper: &dyn Directory, name: &OsStr) -> io::Result<()> {
        let (None, Some(BaseFile { mode, content })) = (self.in_upper(name)?, self.present(name)?)
        else {
            return Ok(());
        };
        let staged = scratch_name()?;
        if mode.is_some() {
            let attributes = read_attributes(&self.open_file(name)?.0)?;
            upper.create_file(
                &staged,
                NewFile {
                    content: &content,
                    attributes: Some(&attributes),
                    executable: false,
                    is_durable: true,
                },
            )?;
        } else {
            upper.create_link(&staged, &content)?;
        }
        upper.rename(&staged, name, Rename::Replace)
    }

    /// Removes a file, a link or a folder that shows no entries.
    fn hide(&self, upper: &dyn Directory, name: &OsStr) -> io::Result<()> {
        if self.in_lower(name).is_none() {
            return discard(upper, name);
        } else if self.in_upper(name)?.is_none() {
            return whiteout::create(upper, name);
        }
        let staged = scratch_name()?;
        whiteout::create(upper, &staged)?;
        upper.rename(&staged, name, Rename::Exchange).and_then(|()| discard(upper, &staged))
    }

    fn keep_base(&self, name: &OsStr) -> io::Result<()> {
        if is_scratch_name(name) {
            Ok(())
        } else {
            self.0.shared.layer.keep_base(&self.path_of(name), || self.present(name))
        }
    }

    /// None unless it is a file or a link.
    fn present(&self, name: &OsStr) -> io::Result<Option<BaseFile>> {
        let (most, mut content) = (self.0.shared.max_file_bytes, Vec::new());
        let mode = match self.stat(name) {
            Ok(stat) if stat.kind == Kind::Link => {
                content = self.read_link(name)?.into_os_string().into_vec();
                None
            }
            Ok(stat) if stat.kind == Kind::File && stat.size() > most => {
                return Err(ErrorKind::FileTooLarge.into());
            }
            Ok(stat) if stat.kind == Kind::File => self
                .open_file(name)?
                .0
                .take(most)
                .read_to_end(&mut content)
                .map(|_| Some(stat.mode))?,
            _ => return Ok(None),
        };
        Ok(Some(BaseFile { mode, content }))
    }
}

/// A folder may hold only whiteouts.
fn discard(upper: &dyn Directory, name: &OsStr) -> io::Result<()> {
    let Ok((folder, entries)) = upper.enter(name) else { return upper.remove_file(name) };
    entries
        .iter()
        .filter(|it| is_whiteout(it.kind))
        .try_for_each(|it| folder.remove_file(it.name()))?;
    upper.remove_folder(name)
}

fn scratch_name() -> io::Result<OsString> {
    Ok(format!("{SCRATCH_PREFIX}{}", secret().map_err(io::Error::other)?).into())
}
