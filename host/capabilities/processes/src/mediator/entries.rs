//! Making, linking and removing entries.

use std::ffi::OsStr;
use std::path::Path;

use rustix::fs::{AtFlags, FileType, Mode, chmodat, linkat, mkdirat, mknodat, symlinkat, unlinkat};
use rustix::io::Errno;

use super::borrowing::Need;
use super::caller::Caller;
use super::guard::Act;
use super::listener::{Answer, Reply, Result};
use super::namespace::{Target, entry_on_host};
use super::state::Mediator;
use crate::syscalls::Named;

impl Mediator {
    /// A folder, a FIFO or an empty file.
    pub(super) fn make(&mut self, caller: &Caller, file: Named, mode: u32) -> Answer {
        let kind = if mode & libc::S_IFMT == 0 {
            FileType::RegularFile
        } else {
            FileType::from_raw_mode(mode)
        };
        let (target, Some(_turn)) = self.locate(caller, file, Need::Entry)? else {
            return Ok(Reply::LetThrough);
        };
        if self.allow_new(caller, &target, kind)? {
            let ((folder, name), (mode, exact_mode)) =
                (entry_on_host(&target.path)?, self.new_mode(caller, mode)?);
            self.change(caller, &[(&target.path, kind == FileType::Directory)], || {
                match kind {
                    FileType::Directory => mkdirat(&folder, name, mode)?,
                    FileType::RegularFile | FileType::Fifo | FileType::Socket => {
                        mknodat(&folder, name, kind, mode, 0)?
                    }
                    _ => return Err(Errno::PERM),
                }
                // A folder may have handed down its set-group-id bit.
                let inherited = || {
                    rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)
                        .map(|it| Mode::from_raw_mode(it.st_mode) & Mode::SGID)
                };
                exact_mode.iter().try_for_each(|mode| {
                    chmodat(&folder, name, *mode | inherited()?, AtFlags::empty())
                })
            })?;
        }
        Ok(Reply::Done)
    }

    pub(super) fn symlink(&mut self, caller: &Caller, text: &OsStr, file: Named) -> Answer {
        let (target, Some(_turn)) = self.locate(caller, file, Need::Entry)? else {
            return Ok(Reply::LetThrough);
        };
        if self.allow_new(caller, &target, FileType::Symlink)? {
            self.guard
                .check_link(&target.path, Path::new(text))
                .map_err(|it| self.refuse(caller, &target.path, it))?;
            let (folder, name) = entry_on_host(&target.path)?;
            self.change(caller, &[(&target.path, false)], || symlinkat(text, &folder, name))?;
        }
        Ok(Reply::Done)
    }

    pub(super) fn link(&mut self, caller: &Caller, from: Named, to: Named) -> Answer {
        // The original does not change, so it need not be made private.
        let namespace = &self.context.namespace;
        let mut source = namespace.resolve(caller, namespace.spell(caller, from)?)?;
        let (target, turn) = self.locate(caller, to, Need::Entry)?;
        let is_in_shared_memory = source.is_redirected && target.is_redirected;
        if !is_in_shared_memory {
            let is_borrowed = source.kind() == Some(FileType::Symlink)
                && self.context.borrowed.covers(&source.path);
            match (self.is_guarded(&source), &turn) {
                // It would be a second link to the user's file, and not a file.
                _ if is_borrowed => return Err(Errno::XDEV),
                (false, None) => return Ok(Reply::LetThrough),
                (true, Some(_)) => self.context.namespace.look(&mut source)?,
                // Programs then copy.
                _ => return Err(Errno::XDEV),
            }
        }
        let kind = source.kind().ok_or(Errno::NOENT)?;
        let ((old_folder, old_name), (folder, name)) =
            (entry_on_host(&source.path)?, entry_on_host(&target.path)?);
        let link = || linkat(&old_folder, old_name, &folder, name, AtFlags::empty());
        if is_in_shared_memory {
            return link().map(|()| Reply::Done);
        }
        // Writing through the new name would change the old.
        self.allow_freely(caller, &source, kind, Act::Write)?;
        self.check_if_link(caller, &source.path, &target.path, kind)?;
        if self.allow_new(caller, &target, kind)? {
            self.keep_base(&source.path)?;
            self.change(caller, &[(&target.path, false)], link)?;
        }
        Ok(Reply::Done)
    }

    pub(super) fn remove(&mut self, caller: &Caller, file: Named, is_folder: bool) -> Answer {
        let (target, turn) = self.locate(caller, file, Need::Entry)?;
        if turn.is_none() && !target.is_redirected {
            return Ok(Reply::LetThrough);
        }
        let kind = target.kind().ok_or(Errno::NOENT)?;
        match (kind == FileType::Directory, is_folder) {
            (true, false) => return Err(Errno::ISDIR),
            (true, true) if target.ends_in_dot => return Err(Errno::INVAL),
            (false, _) if is_folder || target.wants_folder => return Err(Errno::NOTDIR),
            _ => {}
        }
        let (folder, name) = entry_on_host(&target.path)?;
        let remove = || {
            unlinkat(&folder, name, if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() })
        };
        if turn.is_none() {
            return remove().map(|()| Reply::Done);
        }
        self.allow_freely(caller, &target, kind, Act::Remove)?;
        if let Some(checkout) = self.checkouts.ended_by(caller.thread, &target.path) {
            // git is giving up by itself, and its lock must go all the same.
            let _ = self.check_checkout(caller, &checkout);
        }
        self.change(caller, &[(&target.path, is_folder)], remove).map(|()| Reply::Done)
    }

    /// False if the call is only to seem to succeed.
    pub(super) fn allow_new(
        &mut self,
        caller: &Caller,
        target: &Target,
        kind: FileType,
    ) -> Result<bool> {
        let is_folder = kind == FileType::Directory;
        if target.found.is_some() {
            return Err(Errno::EXIST);
        } else if target.ends_in_dot || target.wants_folder && !is_folder {
            return Err(Errno::NOENT);
        }
        let is_real = self.allow_freely(caller, target, kind, Act::Create)?;
        if is_real && !is_folder {
            self.check_new_repository(caller, &target.path)?;
        }
        Ok(is_real)
    }

    /// For an entry that is to be at `to` as well, or instead.
    pub(super) fn check_if_link(
        &mut self,
        caller: &Caller,
        from: &Path,
        to: &Path,
        kind: FileType,
    ) -> Result<()> {
        let Some(text) = (kind == FileType::Symlink).then(|| from.read_link().unwrap_or_default())
        else {
            return Ok(());
        };
        self.guard.check_moved_link(to, &text).map_err(|it| self.refuse(caller, to, it))
    }
}
