//! `rename`. The rules go by path, so renaming a folder is a change to all that is in it.

use std::fs;
use std::path::{Path, PathBuf};

use holdall_base::locked;
use rustix::fs::{AtFlags, FileType, RenameFlags, renameat_with, unlinkat};
use rustix::io::Errno;

use super::borrowing::Need;
use super::caller::Caller;
use super::git_rules::{Vetted, is_git_dir, is_of_a_remote, text_at};
use super::guard::{Act, Allowed, Refusal};
use super::in_fork::move_by_entries;
use super::listener::{Answer, Reply, Result};
use super::namespace::{Target, entry_on_host};
use super::state::Mediator;
use crate::left_out::Reason;
use crate::syscalls::Named;
use crate::view::Rule;

impl Mediator {
    pub(super) fn rename(&mut self, caller: &Caller, from: Named, to: Named, flags: u32) -> Answer {
        let (flags, mut source) =
            (RenameFlags::from_bits_retain(flags), self.locate_unheld(caller, from, Need::Entry)?);
        let (mut target, turn) = self.locate(caller, to, Need::Entry)?;
        match (self.is_guarded(&source), &turn) {
            (false, None) => return Ok(Reply::LetThrough),
            (true, Some(_)) => self.look_again(&mut source)?,
            _ if self.context.setup.view.rule_for(&source.path) == Some(Rule::Read) => {
                return source.handle().and(Err(Errno::ROFS));
            }
            // Programs then copy, and each file is checked as it is made.
            _ => return source.handle().and(Err(Errno::XDEV)),
        }
        let kind = source.kind().ok_or(Errno::NOENT)?;
        // Only the case changes, on a disk that ignores it.
        if let Some(name) = target.spelt_name.take()
            && source.path == target.path
            && source.path.file_name() != Some(&name)
        {
            target.path.set_file_name(name);
            target.found = None;
        }
        check_request(&source, &target, flags)?;
        if source.path == target.path {
            return Ok(Reply::Done);
        }
        let ((old_folder, old_name), (folder, name)) =
            (entry_on_host(&source.path)?, entry_on_host(&target.path)?);
        let is_exchange = flags.contains(RenameFlags::EXCHANGE);

        if let Some(vetted) = self.allow_move(caller, &source, &target)? {
            let (content, mode) = (
                text_at(&source.path).filter(|_| !is_exchange),
                source.found.as_ref().map_or(0, |it| it.1.st_mode),
            );
            let content =
                content.ok_or_else(|| self.refuse(caller, &target.path, Refusal::Protected))?;
            self.install_vetted(caller, &target.path, vetted, content, mode)?;
            return self
                .change(caller, &[(&source.path, false)], || {
                    unlinkat(&old_folder, old_name, AtFlags::empty())
                })
                .map(|()| Reply::Done);
        }
        let mut moves = self.moves_of(caller, &source.path, &target.path, kind)?;
        if let Some(other) = target.kind().filter(|_| is_exchange) {
            if self.allow_move(caller, &target, &source)?.is_some() {
                return Err(self.refuse(caller, &source.path, Refusal::Protected));
            }
            moves.extend(self.moves_of(caller, &target.path, &source.path, other)?);
        }
        let checkout = self.checkouts.ended_by(caller.thread, &source.path);
        checkout.iter().try_for_each(|it| self.check_checkout(caller, it))?;

        // Undo must not delete what it cannot bring back to its old place.
        let sources: Vec<_> = moves.iter().map(|it| (&*it.from, it.is_folder)).collect();
        self.change(caller, &sources, || Ok(()))?;
        if let Some(mut tracer) = self.tracer.as_deref().map(locked) {
            for Move { from, to, is_folder } in
                moves.iter().filter(|it| it.to != target.path || target.found.is_none())
            {
                if !tracer.has(from)
                    && tracer.is_left_out(from, *is_folder)
                    && !tracer.is_left_out(to, *is_folder)
                {
                    tracer.left_out.add(to, Reason::MovedUnsaved);
                }
            }
        }
        let paths: Vec<_> = moves
            .iter()
            .flat_map(|it| [(&*it.from, it.is_folder), (&*it.to, it.is_folder)])
            .collect();
        let may_move_by_entries =
            !self.context.setup.layers.is_empty() && kind == FileType::Directory && !is_exchange;
        self.change(caller, &paths, || {
            match renameat_with(&old_folder, old_name, &folder, name, flags) {
                Err(Errno::XDEV) if may_move_by_entries => {
                    move_by_entries((&old_folder, old_name), (&folder, name))
                }
                renamed => renamed,
            }
        })?;
        checkout.iter().for_each(|it| self.finish_checkout(caller, it));
        Ok(Reply::Done)
    }

    /// Asks the policy about the two entries themselves. `Some` if the content must be vetted.
    fn allow_move(
        &mut self,
        caller: &Caller,
        source: &Target,
        target: &Target,
    ) -> Result<Option<Vetted>> {
        let kind = source.kind().ok_or(Errno::NOENT)?;
        // Elsewhere its content would be under other rules, or under none.
        let has_own_rules = |path: &Path| {
            let is_hooks = path.ends_with("hooks") && path.parent().is_some_and(is_git_dir);
            path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(".git"))
                || is_hooks
                || path.ancestors().any(is_of_a_remote)
                || path.ends_with("refs") && path.parent().is_some_and(is_git_dir)
                || path.ends_with("refs/remotes")
        };
        if let Some(fixed) = [source, target]
            .iter()
            .find(|it| kind == FileType::Directory && has_own_rules(&it.path))
        {
            return Err(self.refuse(caller, &fixed.path, Refusal::Protected));
        }
        self.allow_freely(caller, source, kind, Act::Remove)?;
        match target.kind() {
            Some(FileType::RegularFile) if kind == FileType::RegularFile => {
                _ = self.allow(caller, target, kind, Act::Write)?
            }
            Some(old) => _ = self.allow_freely(caller, target, old, Act::Remove)?,
            None => {}
        }
        self.check_if_link(caller, &source.path, &target.path, kind)?;
        match self.allow(caller, target, kind, Act::Create)?.ok_or(Errno::ACCESS)? {
            Allowed::IfVetted(vetted) => Ok(Some(vetted)),
            Allowed::Freely if kind == FileType::Directory => Ok(None),
            Allowed::Freely => self.check_new_repository(caller, &target.path).map(|()| None),
        }
    }

    /// An entry and all that is in it, once the policy has allowed each.
    fn moves_of(
        &mut self,
        caller: &Caller,
        from: &Path,
        to: &Path,
        kind: FileType,
    ) -> Result<Vec<Move>> {
        let (is_folder, waiting) = (kind == FileType::Directory, caller.watch());
        let mut moves = vec![Move { from: from.into(), to: to.into(), is_folder }];
        if !is_folder || self.guard.may_move_unseen(from, to) {
            return Ok(moves);
        }
        // Each folder by its index, and whether it is in a repository that moves whole and so keeps its rules.
        let mut pending = vec![(0, is_git_dir(from))];
        while let Some((index, is_in_repository)) = pending.pop() {
            for entry in fs::read_dir(&moves[index].from).map_err(|_| Errno::ACCESS)? {
                let entry = entry.map_err(|_| Errno::ACCESS)?;
                let (from, to, kind) =
                    (entry.path(), moves[index].to.join(entry.file_name()), kind_in(&entry));
                let (is_folder, keeps_its_rules) =
                    (kind == FileType::Directory, is_in_repository || entry.file_name() == ".git");
                for (path, act) in [(&from, Act::Remove), (&to, Act::Create)] {
                    let allowed = match keeps_its_rules {
                        true => self
                            .guard
                            .check_moved_with_repository(path, is_folder, &waiting)
                            .map(|()| Allowed::Freely),
                        false => self.guard.check_change(path, kind, act, &waiting),
                    };
                    let freely = allowed.and_then(|it| {
                        if it == Allowed::Freely { Ok(()) } else { Err(Refusal::Protected) }
                    });
                    freely.map_err(|it| self.refuse(caller, path, it))?;
                }
                self.check_if_link(caller, &from, &to, kind)?;
                pending
                    .extend(is_folder.then(|| (moves.len(), keeps_its_rules || is_git_dir(&from))));
                moves.push(Move { from, to, is_folder });
            }
        }
        Ok(moves)
    }
}

struct Move {
    from: PathBuf,
    to: PathBuf,
    is_folder: bool,
}

/// Fails as the kernel would, before anything is saved or vetted.
fn check_request(source: &Target, target: &Target, flags: RenameFlags) -> Result<()> {
    let is_folder = source.kind() == Some(FileType::Directory);
    if source.ends_in_dot || target.ends_in_dot {
        Err(Errno::BUSY)
    } else if !is_folder && (source.wants_folder || target.wants_folder) {
        Err(Errno::NOTDIR)
    } else if !(RenameFlags::EXCHANGE | RenameFlags::NOREPLACE).contains(flags) {
        Err(Errno::INVAL)
    } else if flags.contains(RenameFlags::NOREPLACE) && target.found.is_some() {
        Err(Errno::EXIST)
    } else if target.path.starts_with(&source.path) && target.path != source.path {
        Err(Errno::INVAL)
    } else {
        Ok(())
    }
}

fn kind_in(entry: &fs::DirEntry) -> FileType {
    match entry.file_type() {
        Ok(kind) if kind.is_dir() => FileType::Directory,
        Ok(kind) if kind.is_symlink() => FileType::Symlink,
        _ => FileType::RegularFile,
    }
}
