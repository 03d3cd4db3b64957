//! Files whose content is vetted before it reaches the disk.
//!
//! git writes a `.git` file in place. So it is given a *draft* in memory, under a descriptor whose closing the mediator
//! hears of. What is vetted is always copied to a new file, since the command may still have the old one open.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use holdall_tree::{SCRATCH_PREFIX, secret};
use rustix::fs::{
    AtFlags, MemfdFlags, Mode, OFlags, SealFlags, fchmod, fcntl_add_seals, memfd_create, openat,
    renameat, unlinkat,
};
use rustix::io::Errno;

use super::caller::Caller;
use super::git_rules::{Vetted, is_git_dir, is_head, text_of};
use super::guard::Refusal;
use super::listener::{Answer, Reply, Result, errno};
use super::namespace::entry_on_host;
use super::snapshot::stat_at;
use super::state::{Draft, Mediator};
use crate::launcher::DRAFT_DESCRIPTOR;

impl Mediator {
    pub(super) fn open_draft(
        &mut self,
        caller: &Caller,
        path: &Path,
        kind: Vetted,
        mode: u32,
        closes_on_exec: bool,
    ) -> Answer {
        if caller.link_to(DRAFT_DESCRIPTOR).symlink_metadata().is_ok() {
            return Err(self.refuse(caller, path, Refusal::Protected));
        }
        let file = memfd_create("draft", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        let theirs = file.try_clone().map_err(|it| errno(&it))?;
        self.drafts.insert(caller.thread, Draft { file, path: path.into(), kind, mode });
        Ok(Reply::File { file: theirs, closes_on_exec, number: Some(DRAFT_DESCRIPTOR) })
    }

    pub(super) fn close_draft(&mut self, caller: &Caller) -> Answer {
        let Some(Draft { file, path, kind, mode }) = self.drafts.remove(&caller.thread) else {
            return Ok(Reply::LetThrough);
        };
        // A shell closes it before it writes to a copy. That write must fail, and not vanish.
        let _ = fcntl_add_seals(&file, SealFlags::WRITE | SealFlags::GROW);
        let content = text_of(self.context.namespace.reopen(&file, OFlags::RDONLY)?.into())
            .ok_or(Errno::FBIG)?;
        let _turn = self.take_turn(caller)?;
        self.install_vetted(caller, &path, kind, content, mode).map(|()| Reply::LetThrough)
    }

    pub(super) fn install_vetted(
        &mut self,
        caller: &Caller,
        path: &Path,
        kind: Vetted,
        content: Vec<u8>,
        mode: u32,
    ) -> Result<()> {
        let waiting = caller.watch();
        match self.guard.vetting(&waiting).vet(kind, path, content) {
            Ok(content) => self.change(caller, &[(path, false)], || install(path, &content, mode)),
            Err(cause) => Err(self.refuse(caller, path, Refusal::ByGit(cause))),
        }
    }

    /// Call it before anything but a folder is made at a path. A `HEAD` puts its folder under git's rules, so what is
    /// there already must keep to them.
    pub(super) fn check_new_repository(&mut self, caller: &Caller, path: &Path) -> Result<()> {
        let is_new = |folder: &&Path| {
            is_head(path) && self.context.grants.is_in_a_root(folder) && !is_git_dir(folder)
        };
        let Some(folder) = path.parent().filter(is_new) else { return Ok(()) };
        let waiting = caller.watch();
        let Some(files) = self.guard.vetting(&waiting).for_new_repository(folder) else {
            let cause =
                "its folder would be a repository with hooks or settings that run a program";
            return Err(self.refuse(caller, path, Refusal::ByGit(cause.into())));
        };
        files.iter().try_for_each(|(path, content)| {
            let mode = stat_at(path).map_or(0o600, |it| it.st_mode);
            self.change(caller, &[(path, false)], || install(path, content, mode))
        })
    }
}

fn install(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    let ((folder, name), staged) =
        (entry_on_host(path)?, format!("{SCRATCH_PREFIX}{}", secret().map_err(|_| Errno::IO)?));
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file = File::from(openat(&folder, &*staged, flags, Mode::RUSR | Mode::WUSR)?);
    let written = file
        .write_all(content)
        .map_err(|it| errno(&it))
        .and_then(|()| fchmod(&file, Mode::from_raw_mode(mode & 0o777)));
    written
        .and_then(|()| renameat(&folder, &*staged, &folder, name))
        .inspect_err(|_| _ = unlinkat(&folder, &*staged, AtFlags::empty()))
}
