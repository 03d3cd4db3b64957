//! The steps that every change takes: finding the place, asking the policy, and leaving a trace.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use holdall_base::locked;
use holdall_tree::without_dots;
use rustix::fs::FileType;
use rustix::io::Errno;

use super::borrowing::Need;
use super::caller::Caller;
use super::checkouts::Checkout;
use super::guard::{Act, Allowed, Refusal};
use super::listener::Result;
use super::namespace::Target;
use super::snapshot::stat_at;
use super::state::Mediator;
use crate::left_out::Reason;
use crate::syscalls::Named;
use crate::view::Rule;

/// While it lives, no other command of the workspace changes a guarded path.
pub(super) struct Turn(Option<Arc<File>>);

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(|it| it.unlock());
    }
}

impl Mediator {
    /// Where a path leads that is about to be changed, and the turn to do so if that is in a guarded folder.
    pub(super) fn locate(
        &mut self,
        caller: &Caller,
        file: Named,
        need: Need,
    ) -> Result<(Target, Option<Turn>)> {
        let mut target = self.locate_unheld(caller, file, need)?;
        if !self.is_guarded(&target) {
            return Ok((target, None));
        }
        let turn = self.take_turn(caller)?;
        self.look_again(&mut target)?;
        Ok((target, Some(turn)))
    }

    /// Call it with the turn, since what was found a moment ago may have been replaced.
    pub(super) fn look_again(&self, target: &mut Target) -> Result<()> {
        if let Some(stored) = self.context.grants.stored_path(&target.path) {
            target.spelt_name = target.path.file_name().map(Into::into);
            target.path = stored;
        }
        self.context.namespace.look(target)
    }

    pub(super) fn locate_unheld(&self, caller: &Caller, file: Named, need: Need) -> Result<Target> {
        let (namespace, spelt) =
            (&self.context.namespace, self.context.namespace.spell(caller, file)?);
        self.context.borrowed.make_private(namespace, &without_dots(&spelt.path), need);
        namespace.resolve(caller, spelt)
    }

    pub(super) fn is_guarded(&self, target: &Target) -> bool {
        !target.is_nameless
            && matches!(
                self.context.setup.view.rule_for(&target.path),
                Some(Rule::Guard | Rule::Hide)
            )
    }

    pub(super) fn take_turn(&self, caller: &Caller) -> Result<Turn> {
        // Some network file systems lock no folder.
        let turn = Turn(self.lock.clone().filter(|it| it.lock().is_ok()));
        // What was read of it might otherwise be another process's.
        if caller.is_waiting() { Ok(turn) } else { Err(Errno::SRCH) }
    }

    /// Asks the policy. None if the call is to seem to succeed, and do nothing.
    pub(super) fn allow(
        &mut self,
        caller: &Caller,
        target: &Target,
        kind: FileType,
        act: Act,
    ) -> Result<Option<Allowed>> {
        let waiting = caller.watch();
        let through_links =
            target.links.iter().try_for_each(|it| self.guard.check_read(it, false, &waiting));
        match through_links
            .and_then(|()| self.guard.check_change(&target.path, kind, act, &waiting))
        {
            Ok(allowed) => Ok(Some(allowed)),
            Err(refusal) => {
                let may_go_without =
                    act == Act::Create && matches!(refusal, Refusal::Denied | Refusal::Protected);
                let can_be_told = self
                    .checkouts
                    .of(caller.thread, &target.path)
                    .map(|it| (it.is_first, it.git_dir.join("index")));
                if let Some((true, index)) = can_be_told.filter(|_| may_go_without)
                    && self.guard.is_in_dot_git(&index)
                {
                    let checkout = self
                        .checkouts
                        .of(caller.thread, &target.path)
                        .filter(|_| kind != FileType::Directory);
                    checkout.into_iter().for_each(|it| it.refused.push(target.path.clone()));
                    return Ok(None);
                }
                Err(self.refuse(caller, &target.path, refusal))
            }
        }
    }

    /// As [`Mediator::allow`], for a call that has no content to be vetted. False if it is only to seem to succeed.
    pub(super) fn allow_freely(
        &mut self,
        caller: &Caller,
        target: &Target,
        kind: FileType,
        act: Act,
    ) -> Result<bool> {
        match self.allow(caller, target, kind, act)? {
            Some(Allowed::IfVetted(_)) => {
                Err(self.refuse(caller, &target.path, Refusal::Protected))
            }
            allowed => Ok(allowed.is_some()),
        }
    }

    pub(super) fn refuse(&mut self, caller: &Caller, path: &Path, refusal: Refusal) -> Errno {
        self.notices.add(refusal.notice(&self.context.grants.shown(path)));
        self.checkouts
            .of(caller.thread, path)
            .filter(|it| !it.is_first)
            .into_iter()
            .for_each(|it| it.refused.push(path.into()));
        Errno::ACCESS
    }

    /// Makes a change to some paths, each given with whether it is or will be a folder.
    pub(super) fn change<T>(
        &mut self,
        caller: &Caller,
        paths: &[(&Path, bool)],
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        paths.iter().try_for_each(|(path, _)| self.keep_base(path))?;
        let Some(tracer) = self.tracer.clone() else { return make() };
        let (mut tracer, context) = (locked(&tracer), Arc::clone(&self.context));
        for &(path, is_folder) in paths {
            if let Some(checkout) = self.checkouts.of(caller.thread, path).filter(|it| !it.is_first)
            {
                // What cannot be saved stays switched.
                let _ = checkout.save(path, context.grants.max_file_bytes(), &context.setup.state);
            }
            let is_outside =
                context.setup.outer_git_dir.as_deref().is_some_and(|it| path.starts_with(it));
            if !is_outside && !context.grants.is_in_a_root(path) {
                let folder = path.ancestors().find(|it| context.setup.view.0.contains_key(*it));
                tracer.left_out.add(folder.unwrap_or(path), Reason::OutsideTheRoots);
            } else if is_outside || !tracer.is_left_out(path, is_folder) {
                let dot_git = path
                    .ancestors()
                    .filter(|it| {
                        it.ends_with(".git")
                            && it.parent().is_some_and(|it| context.grants.is_in_a_root(it))
                    })
                    .last();
                let outer = context.setup.outer_git_dir.as_deref().filter(|_| is_outside);
                match outer
                    .or(dot_git)
                    .map(Path::to_owned)
                    .or_else(|| self.guard.repository_of(path))
                {
                    // What another program destroys in a repository can be put back. Nothing is ever taken out of one.
                    Some(repository)
                        if is_outside
                            || caller.is_git()
                            || !tracer.has(path) && stat_at(path).is_none() =>
                    {
                        tracer.left_out.add(&repository, Reason::Git);
                    }
                    _ => tracer.before(path),
                }
            }
        }
        let made = make();
        paths.iter().for_each(|(path, _)| tracer.after(path));
        made
    }

    /// Call it when git is about to give up its lock on an index. Fails if the checkout has been put back.
    pub(super) fn check_checkout(&mut self, caller: &Caller, checkout: &Checkout) -> Result<()> {
        let Some(refused) = checkout.refused.first().filter(|_| !checkout.is_first) else {
            return Ok(());
        };
        let paths = checkout.paths();
        let paths: Vec<_> = paths.iter().map(|it| (&**it, false)).collect();
        let outcome = match self.change(caller, &paths, || Ok(checkout.roll_back()))? {
            Ok(()) => "the other files were put back".into(),
            Err(error) => format!("some files could not be put back: {error}"),
        };
        self.notices.add(format!(
            "git would have changed {}, so it was stopped and {outcome}.",
            self.context.grants.shown(refused)
        ));
        Err(Errno::ACCESS)
    }

    /// Marks the files that a first checkout went without, so that git does not take them for deleted.
    pub(super) fn finish_checkout(&mut self, caller: &Caller, checkout: &Checkout) {
        let (top, waiting) =
            (caller.link_to(libc::AT_FDCWD).read_link().unwrap_or_default(), caller.watch());
        let names: Vec<_> =
            checkout.refused.iter().filter_map(|it| it.strip_prefix(&top).ok()).collect();
        let Some(first) = checkout.refused.first() else { return };
        let input: Vec<u8> = names
            .iter()
            .flat_map(|it| it.as_os_str().as_bytes().iter().chain(b"\0"))
            .copied()
            .collect();
        let arguments = ["update-index", "--skip-worktree", "-z", "--stdin"];
        let is_marked = self
            .guard
            .vetting(&waiting)
            .git
            .output(Some(&checkout.git_dir), &arguments, &input)
            .is_some();
        self.notices.add(format!(
            "{} protected or denied files were not checked out, such as {}. git {}.",
            checkout.refused.len(),
            self.context.grants.shown(first),
            if is_marked {
                "has them marked as skip-worktree"
            } else {
                "will show them as deleted"
            }
        ));
    }
}
