//! `open`, and the calls that only ask about a file.

use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use holdall_base::locked;
use rustix::fs::{Access, FileType, MemfdFlags, Mode, OFlags, fchmod, fstat, memfd_create, openat};
use rustix::io::Errno;

use super::borrowing::Need;
use super::caller::Caller;
use super::git_rules::Vetted;
use super::guard::{Act, Allowed, Refusal};
use super::listener::{Answer, Reply, Result, errno};
use super::namespace::{HANDLE, Target, by_proc, entry_on_host, kind_of, on_host, process_of};
use super::state::Mediator;
use crate::launcher::{DEVICES, SYSTEM_FACTS};
use crate::messages::Wall;
use crate::syscalls::Named;
use crate::view::Rule;

/// `openat` ignores the bits that it does not know, and `openat2` refuses them.
const KNOWN_FLAGS: u32 = 0o37777703;
const WRITING: OFlags = OFlags::ACCMODE.union(OFlags::TRUNC);

impl Mediator {
    pub(super) fn open(&mut self, caller: &Caller, file: Named, flags: i32, mode: u32) -> Answer {
        let (flags, context) =
            (OFlags::from_bits_retain(flags as u32 & KNOWN_FLAGS), Arc::clone(&self.context));
        let (mut target, turn) = match flags.intersects(WRITING | OFlags::CREATE) {
            true => self.locate(
                caller,
                file,
                if flags.contains(OFlags::EXCL) { Need::Entry } else { Need::Content },
            )?,
            false => {
                let spelt = context.namespace.spell(caller, file)?;
                // Under Landlock, this is the usual case, and it needs no look.
                if !context.setup.has_secrets
                    && !["/proc", "/dev", "/etc/mtab"].iter().any(|it| spelt.path.starts_with(it))
                {
                    return Ok(Reply::LetThrough);
                }
                (context.namespace.resolve(caller, spelt)?, None)
            }
        };
        if target.wants_folder && target.kind() == Some(FileType::Symlink) {
            target = context.namespace.resolve(
                caller,
                context.namespace.spell(caller, Named { follows: true, ..file })?,
            )?;
        }
        let is_the_walls_business = !context.setup.has_secrets && !self.is_supplied(&target);
        if turn.is_none() && is_the_walls_business {
            return Ok(Reply::LetThrough);
        }
        match target.kind() {
            Some(_) if flags.contains(OFlags::CREATE | OFlags::EXCL) => Err(Errno::EXIST),
            Some(FileType::Symlink) => {
                Err(if flags.contains(OFlags::DIRECTORY) { Errno::NOTDIR } else { Errno::LOOP })
            }
            _ if target.wants_folder && flags.contains(OFlags::CREATE) => Err(Errno::ISDIR),
            Some(kind) if kind != FileType::Directory && target.wants_folder => Err(Errno::NOTDIR),
            None if !flags.contains(OFlags::CREATE) => Err(Errno::NOENT),
            // A file with no name would get one unseen. Told this, programs use one with a name.
            Some(_) if flags.contains(OFlags::TMPFILE) => Err(Errno::OPNOTSUPP),
            Some(FileType::Directory) if flags.intersects(WRITING | OFlags::CREATE) => {
                Err(Errno::ISDIR)
            }
            Some(FileType::RegularFile) if turn.is_some() && flags.intersects(WRITING) => {
                self.open_to_change(caller, &target, flags, mode)
            }
            None if turn.is_some() => self.open_to_change(caller, &target, flags, mode),
            _ => self.open_as_it_is(caller, target, flags, mode),
        }
    }

    pub(super) fn check_program(&mut self, caller: &Caller, file: Named) -> Result<()> {
        let target =
            self.context.namespace.resolve(caller, self.context.namespace.spell(caller, file)?)?;
        if target.found.is_some() { self.check_read(caller, &target) } else { Ok(()) }
    }

    /// For a test of write access, which the wall would get wrong.
    pub(super) fn test_access(&mut self, caller: &Caller, file: Named, mode: u32) -> Answer {
        let (context, waiting) = (Arc::clone(&self.context), caller.watch());
        let target = context.namespace.resolve(caller, context.namespace.spell(caller, file)?)?;
        let kind = target.kind().ok_or(Errno::NOENT)?;
        match context.setup.view.rule_for(&target.path) {
            _ if self.is_guarded(&target) => {
                self.guard
                    .check_change(&target.path, kind, Act::Write, &waiting)
                    .map_err(|_| Errno::ACCESS)?;
                rustix::fs::access(
                    by_proc(&on_host(&target.path, HANDLE)?),
                    Access::from_bits_retain(mode as _),
                )
                .map(|()| Reply::Done)
            }
            Some(Rule::Read)
                if target.links.first().is_some_and(|it| context.borrowed.covers(it)) =>
            {
                Ok(Reply::Done)
            }
            Some(Rule::Read) => Err(Errno::ROFS),
            None if self.lacks_mounts()
                && !target.is_nameless
                && !target.path.starts_with("/dev") =>
            {
                Err(Errno::ACCESS)
            }
            _ => Ok(Reply::LetThrough),
        }
    }

    pub(super) fn lacks_mounts(&self) -> bool {
        matches!(self.context.setup.wall, Wall::Landlock)
    }

    /// The mode that a new entry gets. `Some` if our own umask would take more away.
    pub(super) fn new_mode(&self, caller: &Caller, asked: u32) -> Result<(Mode, Option<Mode>)> {
        let mode = asked & 0o7777 & !caller.umask()?;
        Ok((
            Mode::from_raw_mode(mode),
            (mode & self.context.umask != 0).then(|| Mode::from_raw_mode(mode)),
        ))
    }

    /// Whether it is one of the files that Landlock's wall keeps back, so that the mediator can pick among them.
    fn is_supplied(&self, target: &Target) -> bool {
        let is_kept_back =
            ["/proc", "/dev/pts", "/dev/ptmx"].iter().any(|it| target.path.starts_with(it));
        self.lacks_mounts() && (target.is_redirected || is_kept_back)
    }

    fn check_read(&mut self, caller: &Caller, target: &Target) -> Result<()> {
        let (waiting, is_folder) = (caller.watch(), target.kind() == Some(FileType::Directory));
        let mut ways = target.links.iter().map(|it| (it, false)).chain([(&target.path, is_folder)]);
        ways.try_for_each(|(path, is_folder)| {
            self.guard.check_read(path, is_folder, &waiting).map_err(|refusal| {
                self.notices.add(refusal.notice(&self.context.grants.shown(path)));
                Errno::ACCESS
            })
        })
    }

    fn open_to_change(
        &mut self,
        caller: &Caller,
        target: &Target,
        flags: OFlags,
        mode: u32,
    ) -> Answer {
        let (path, is_new) = (&*target.path, target.found.is_none());
        let closes_on_exec = flags.contains(OFlags::CLOEXEC);
        let (mode, exact_mode) =
            if is_new { self.new_mode(caller, mode)? } else { (Mode::empty(), None) };
        match self.allow(
            caller,
            target,
            FileType::RegularFile,
            if is_new { Act::Create } else { Act::Write },
        )? {
            Some(Allowed::Freely) => {}
            Some(Allowed::IfVetted(kind))
                if is_new || kind != Vetted::Config && flags.contains(OFlags::TRUNC) =>
            {
                drop(entry_on_host(path)?);
                let mode = target.found.as_ref().map_or(mode.bits(), |(_, stat)| stat.st_mode);
                return self.open_draft(caller, path, kind, mode, closes_on_exec);
            }
            Some(Allowed::IfVetted(_)) => {
                return Err(self.refuse(caller, path, Refusal::Protected));
            }
            None => {
                return Ok(Reply::File {
                    file: memfd_create("skipped", MemfdFlags::CLOEXEC)?,
                    closes_on_exec,
                    number: None,
                });
            }
        }
        let (folder, name) = entry_on_host(path)?;
        if is_new {
            self.check_new_repository(caller, path)?;
        }
        // If the user has just put a FIFO there, this must not wait for it.
        let ours = flags
            | OFlags::NOFOLLOW
            | OFlags::CLOEXEC
            | OFlags::NOCTTY
            | if is_new { OFlags::EXCL } else { OFlags::NONBLOCK };
        let file = self.change(caller, &[(path, false)], || {
            let file = match openat(&folder, name, ours, mode) {
                Err(Errno::EXIST) if !flags.contains(OFlags::EXCL) => {
                    openat(&folder, name, (ours - OFlags::EXCL) | OFlags::NONBLOCK, mode)?
                }
                opened => opened?,
            };
            exact_mode.iter().try_for_each(|mode| fchmod(&file, *mode))?;
            Ok(file)
        })?;
        if !is_new {
            (kind_of(&fstat(&file)?) == FileType::RegularFile).then_some(()).ok_or(Errno::AGAIN)?;
            rustix::fs::fcntl_setfl(&file, flags)?;
        }
        self.tracer
            .iter()
            .filter(|_| flags.intersects(OFlags::ACCMODE))
            .for_each(|it| locked(it).note_open(path, &file));
        self.checkouts.note_created(caller.thread, path);
        Ok(Reply::File { file, closes_on_exec, number: None })
    }

    /// Opens what needs no trace, with no more rights than the command has.
    fn open_as_it_is(
        &mut self,
        caller: &Caller,
        mut target: Target,
        flags: OFlags,
        mode: u32,
    ) -> Answer {
        let (context, closes_on_exec) =
            (Arc::clone(&self.context), flags.contains(OFlags::CLOEXEC));
        let (namespace, reply) =
            (&context.namespace, move |file| Reply::File { file, closes_on_exec, number: None });
        if target.path == Path::new("/dev/tty") {
            target.path = caller.terminal()?;
            namespace.look(&mut target)?;
        } else if self.lacks_mounts()
            && ["/dev/ptmx", "/dev/pts/ptmx"].iter().any(|it| target.path == Path::new(it))
        {
            return namespace.open_terminal().map(|(master, _)| reply(master));
        }
        self.check_read(caller, &target)?;
        self.check_reach(&target, flags.intersects(WRITING) || target.found.is_none())?;
        match target.found {
            None => {
                let (mode, exact_mode) = self.new_mode(caller, mode)?;
                let file = match namespace.create(
                    &target.path,
                    flags | OFlags::EXCL | OFlags::NOCTTY,
                    mode,
                ) {
                    Err(Errno::EXIST) if !flags.contains(OFlags::EXCL) => namespace
                        .reopen(&namespace.open(&target.path, HANDLE)?, flags | OFlags::NONBLOCK)?,
                    created => created?,
                };
                exact_mode.iter().try_for_each(|mode| fchmod(&file, *mode)).map(|()| reply(file))
            }
            Some((handle, stat))
                if kind_of(&stat) == FileType::Fifo
                    && !target.is_nameless
                    && !flags.contains(OFlags::NONBLOCK) =>
            {
                caller.answer_later(move |caller| open_fifo(caller, &handle, flags).map(reply))
            }
            Some((handle, _)) => namespace.reopen(&handle, flags).map(reply),
        }
    }

    /// Refuses what the wall would. The mediator is outside of that.
    fn check_reach(&self, target: &Target, writes: bool) -> Result<()> {
        let (path, namespace) = (&*target.path, &self.context.namespace);
        namespace.check_process_file(path)?;
        let is_special = target
            .kind()
            .is_some_and(|it| !matches!(it, FileType::RegularFile | FileType::Directory));
        let is_within = match self.context.setup.view.rule_for(path) {
            _ if path.as_os_str().is_empty() => true,
            _ if path.starts_with("/proc") => !writes || process_of(path).is_some(),
            Some(Rule::Write | Rule::Temporary) => true,
            // A deleted file that it was given for writing may be opened again.
            Some(Rule::Guard) => {
                !writes
                    || is_special
                    || target.is_nameless
                        && target.found.as_ref().is_some_and(|it| it.1.st_nlink == 0)
            }
            _ if !self.lacks_mounts() => true,
            Some(Rule::Read) => !writes,
            _ if path.starts_with("/dev/pts") => {
                target.found.as_ref().is_some_and(|(_, stat)| namespace.is_own_terminal(stat))
            }
            _ => {
                DEVICES.iter().any(|it| path == Path::new(it))
                    || !writes && SYSTEM_FACTS.iter().any(|it| path.starts_with(it))
            }
        };
        if is_within { Ok(()) } else { Err(Errno::ACCESS) }
    }
}

/// Waits for the other end, for as long as the caller does.
fn open_fifo(caller: &Caller, handle: &OwnedFd, flags: OFlags) -> Result<OwnedFd> {
    let open = |flags| rustix::fs::open(by_proc(handle), flags | OFlags::CLOEXEC, Mode::empty());
    let (done, outcome) = mpsc::channel();
    thread::scope(|scope| {
        let opening = thread::Builder::new().spawn_scoped(scope, move || {
            done.send(open(flags - OFlags::NOFOLLOW - OFlags::CREATE))
        });
        opening.map_err(|it| errno(&it))?;
        loop {
            match outcome.recv_timeout(Duration::from_millis(20)) {
                Err(RecvTimeoutError::Timeout) if caller.is_waiting() => {}
                // This is both ends at once, which ends the wait.
                Err(RecvTimeoutError::Timeout) => drop(open(OFlags::RDWR | OFlags::NONBLOCK)),
                opened => return opened.unwrap_or(Err(Errno::IO)),
            }
        }
    })
}
