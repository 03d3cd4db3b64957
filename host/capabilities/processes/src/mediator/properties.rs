//! Setting a file's length, mode, owner, times and extended attributes.

use rustix::fs::{
    AtFlags, CWD, FileType, Gid, Mode, OFlags, Timespec, Timestamps, UTIME_NOW, Uid, XattrFlags,
    chmod, chown, ftruncate, removexattr, setxattr, utimensat,
};
use rustix::io::Errno;

use super::borrowing::Need;
use super::caller::Caller;
use super::guard::Act;
use super::listener::{Answer, Reply, Result};
use super::namespace::{HANDLE, by_proc, on_host};
use super::state::Mediator;
use crate::syscalls::{Named, Property};
use crate::view::Rule;

const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

/// It takes the path of a handle.
type Setter = Box<dyn FnOnce(&str) -> Result<()>>;

impl Mediator {
    pub(super) fn set(&mut self, caller: &Caller, file: Named, property: Property) -> Answer {
        let set = setter(caller, property, self.context.setup.limits.file_bytes)?;
        let (target, turn) = self.locate(caller, file, Need::Content)?;
        let (handle, kind) = (target.handle()?, target.kind().ok_or(Errno::NOENT)?);
        if turn.is_some() {
            self.allow_freely(
                caller,
                &target,
                kind,
                if let Property::Length(_) = property { Act::Write } else { Act::Adjust },
            )?;
            self.keep_base(&target.path)?;
            let handle = on_host(&target.path, HANDLE)?;
            let paths = [(&*target.path, kind == FileType::Directory)];
            // The journal keeps no times, so `touch` need not cost a copy.
            let is_traced = !matches!(property, Property::Times { .. })
                || self.tracer.iter().any(|it| holdall_base::locked(it).has(&target.path));
            return self
                .change(caller, if is_traced { &paths } else { &[] }, || set(&by_proc(&handle)))
                .map(|()| Reply::Done);
        } else if !self.lacks_mounts() {
            return Ok(Reply::LetThrough);
        }
        // Landlock does not cover these calls, so none may go through.
        let is_deleted =
            target.is_nameless && target.found.as_ref().is_some_and(|it| it.1.st_nlink == 0);
        let is_terminal =
            target.found.as_ref().is_some_and(|it| self.context.namespace.is_own_terminal(&it.1));
        let is_own = target.path.as_os_str().is_empty()
            || self.context.setup.view.rule_for(&target.path) == Some(Rule::Write);
        if is_own || is_deleted || is_terminal {
            set(&by_proc(handle)).map(|()| Reply::Done)
        } else {
            Err(Errno::ROFS)
        }
    }
}

/// Reads the new value out of the caller's memory.
fn setter(caller: &Caller, property: Property, max_file_bytes: u64) -> Result<Setter> {
    Ok(match property {
        Property::Length(length) if length > max_file_bytes => return Err(Errno::FBIG),
        Property::Length(length) => Box::new(move |path| {
            ftruncate(
                rustix::fs::open(
                    path,
                    OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
                    Mode::empty(),
                )?,
                length,
            )
        }),
        Property::Mode(mode) => Box::new(move |path| chmod(path, Mode::from_raw_mode(mode))),
        Property::Owner { user, group } => {
            let [user, group] = [user, group].map(|id| (id != u32::MAX).then_some(id));
            Box::new(move |path| chown(path, user.map(Uid::from_raw), group.map(Gid::from_raw)))
        }
        Property::Times { address, unit } => {
            let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
            let width = if unit == 0 { 8 } else { 16 };
            let bytes =
                if address == 0 { Vec::new() } else { caller.bytes_at(address, 2 * width)? };
            let mut times = bytes.chunks(width).map(|time| {
                let mut fields = time.as_chunks().0.iter().map(|it| i64::from_ne_bytes(*it));
                Timespec {
                    tv_sec: fields.next().unwrap_or(0),
                    tv_nsec: fields.next().unwrap_or(0).saturating_mul(unit),
                }
            });
            let times = Timestamps {
                last_access: times.next().unwrap_or(now),
                last_modification: times.next().unwrap_or(now),
            };
            Box::new(move |path| utimensat(CWD, path, &times, AtFlags::empty()))
        }
        Property::Attribute { length, .. } if length > MAX_ATTRIBUTE_BYTES => {
            return Err(Errno::TOOBIG);
        }
        Property::Attribute { name, value, length, flags } => {
            let (name, value) = (caller.path_at(name)?, caller.bytes_at(value, length)?);
            Box::new(move |path| setxattr(path, &name, &value, XattrFlags::from_bits_retain(flags)))
        }
        Property::NoAttribute { name } => {
            let name = caller.path_at(name)?;
            Box::new(move |path| removexattr(path, &name))
        }
    })
}
