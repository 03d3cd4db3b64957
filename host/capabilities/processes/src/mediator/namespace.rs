//! The file system as commands see it, and where their paths lead in it.
//!
//! A path is first made real, with its links followed here. It is then opened with all links refused, so what is
//! opened is what the policy was asked about.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use holdall_base::locked;
use rustix::fs::{
    CWD, FileType, Mode, OFlags, ResolveFlags, Stat, fstat, openat, openat2, readlinkat,
};
use rustix::io::Errno;

use super::caller::Caller;
use super::listener::{Result, errno};
use crate::messages::{Setup, Wall};
use crate::syscalls::Named;
use crate::view::{Rule, TMP, View};

const MAX_LINKS: usize = 40;
const SHARED_MEMORY: &str = "/dev/shm";
/// All that can be read about a launcher or a keeper.
const HARMLESS_FACTS: &[&str] = &["cmdline", "comm", "stat", "statm", "status"];
pub(super) const HANDLE: OFlags = OFlags::PATH.union(OFlags::NOFOLLOW);

pub(crate) struct Namespace {
    view: View,
    /// The sandbox's root folder, in which guarded folders are read-only.
    inside: OwnedFd,
    /// Its `/tmp`, if it has its own.
    tmp: Option<OwnedFd>,
    /// Our own `/proc/self/fd`.
    descriptors: OwnedFd,
    /// The launcher's id inside.
    launcher: i32,
    /// Without mounts: the folder that stands for `/dev/shm`.
    shared_memory: Option<PathBuf>,
    /// The far ends of the terminals that commands have made.
    terminals: Mutex<Vec<OwnedFd>>,
}

/// What a call says, with its folder in front.
pub(super) struct Spelt {
    pub(super) path: PathBuf,
    /// It ends in a slash.
    wants_folder: bool,
    /// It ends in `.` or `..`, and so names no entry.
    ends_in_dot: bool,
    follows: bool,
    /// It is a descriptor, whose file is this.
    pinned: Option<OwnedFd>,
}

/// Where a path leads.
pub(super) struct Target {
    /// It has no link in it, unless one that ends it is not followed.
    pub(super) path: PathBuf,
    /// What is there, by a handle that neither reads nor writes.
    pub(super) found: Option<(OwnedFd, Stat)>,
    /// The links that led there.
    pub(super) links: Vec<PathBuf>,
    pub(super) wants_folder: bool,
    pub(super) ends_in_dot: bool,
    /// It is a pipe or a deleted file. `path` is then what it had, if anything.
    pub(super) is_nameless: bool,
    /// The kernel would go elsewhere.
    pub(super) is_redirected: bool,
    /// The last name as the call has it, if `path` has been given the disk's spelling.
    pub(super) spelt_name: Option<OsString>,
}

impl Target {
    pub(super) fn kind(&self) -> Option<FileType> {
        self.found.as_ref().map(|(_, stat)| kind_of(stat))
    }

    pub(super) fn handle(&self) -> Result<&OwnedFd> {
        self.found.as_ref().map(|(handle, _)| handle).ok_or(Errno::NOENT)
    }
}

pub(super) fn kind_of(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

/// The path by which calls that take no descriptor reach the file of a handle.
pub(super) fn by_proc(handle: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", handle.as_raw_fd())
}

/// Opens a real path where the mediator can change it.
pub(super) fn on_host(path: &Path, flags: OFlags) -> Result<OwnedFd> {
    openat2(CWD, path, flags | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

/// The folder of a real path, as [`on_host`], and its name there.
pub(super) fn entry_on_host(path: &Path) -> Result<(OwnedFd, &OsStr)> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(Errno::BUSY)?;
    Ok((on_host(folder, OFlags::PATH | OFlags::DIRECTORY)?, name))
}

impl Namespace {
    pub(super) fn new(setup: &Setup, inside: OwnedFd, launcher: i32) -> io::Result<Self> {
        let has_tmp = setup.view.rule_for(TMP.as_ref()) == Some(Rule::Temporary);
        let namespace = Self {
            view: setup.view.clone(),
            tmp: has_tmp
                .then(|| openat(&inside, "tmp", HANDLE | OFlags::CLOEXEC, Mode::empty()))
                .transpose()?,
            inside,
            descriptors: File::open("/proc/self/fd")?.into(),
            launcher,
            shared_memory: matches!(setup.wall, Wall::Landlock).then(|| setup.scratch.join("shm")),
            terminals: Mutex::default(),
        };
        // The rules go by path, so a link that misled bubblewrap would be a way around them.
        for (path, _) in setup.view.0.iter().filter(|(path, rule)| {
            path.starts_with(TMP) && matches!(rule, Rule::Read | Rule::Guard)
        }) {
            if !namespace.is_at(path, &fstat(on_host(path, HANDLE)?)?) {
                return Err(io::Error::other(format!(
                    "{} moved while the sandbox was made",
                    path.display()
                )));
            }
        }
        Ok(namespace)
    }

    pub(super) fn hides(&self, path: &Path) -> bool {
        self.view.rule_for(path) == Some(Rule::Hide)
    }

    /// Opens a real path as a command would.
    pub(crate) fn open(&self, path: &Path, flags: OFlags) -> Result<OwnedFd> {
        self.create(path, flags, Mode::empty())
    }

    pub(super) fn create(&self, path: &Path, flags: OFlags, mode: Mode) -> Result<OwnedFd> {
        let (start, rest, more) = match (&self.tmp, path.strip_prefix(TMP)) {
            // Another sandbox of the session could rename a folder that leads to a mount.
            (Some(tmp), Ok(rest)) if self.view.rule_for(path) == Some(Rule::Temporary) => {
                (tmp, rest, ResolveFlags::NO_XDEV)
            }
            _ => (&self.inside, path.strip_prefix("/").unwrap_or(path), ResolveFlags::empty()),
        };
        let rest = if rest.as_os_str().is_empty() { Path::new(".") } else { rest };
        openat2(start, rest, flags | OFlags::CLOEXEC, mode, ResolveFlags::NO_SYMLINKS | more)
    }

    /// Opens the file of a handle.
    pub(super) fn reopen(&self, handle: &OwnedFd, flags: OFlags) -> Result<OwnedFd> {
        let flags = flags - OFlags::NOFOLLOW - OFlags::CREATE - OFlags::EXCL;
        openat(
            &self.descriptors,
            handle.as_raw_fd().to_string(),
            flags | OFlags::CLOEXEC | OFlags::NOCTTY,
            Mode::empty(),
        )
    }

    pub(super) fn spell(&self, caller: &Caller, file: Named) -> Result<Spelt> {
        let written = file.path.map(|it| caller.path_at(it)).transpose()?;
        let Some(written) = written.filter(|it| !it.is_empty() || !file.may_be_empty) else {
            let pinned = rustix::fs::open(
                caller.link_to(file.folder),
                OFlags::PATH | OFlags::CLOEXEC,
                Mode::empty(),
            );
            let pinned = Some(pinned.map_err(|_| Errno::BADF)?);
            return Ok(Spelt {
                path: PathBuf::new(),
                wants_folder: false,
                ends_in_dot: false,
                follows: false,
                pinned,
            });
        };
        self.spell_path(caller, file.folder, &written, file.follows)
    }

    pub(super) fn spell_path(
        &self,
        caller: &Caller,
        folder: i32,
        written: &OsStr,
        follows: bool,
    ) -> Result<Spelt> {
        let bytes = written.as_encoded_bytes();
        let last = bytes.rsplit(|it| *it == b'/').find(|it| !it.is_empty());
        let start = match bytes.first().ok_or(Errno::NOENT)? {
            b'/' => PathBuf::new(),
            _ => caller
                .link_to(folder)
                .read_link()
                .map_err(|_| Errno::BADF)
                .and_then(|it| it.is_absolute().then_some(it).ok_or(Errno::NOTDIR))?,
        };
        let ends_in_dot = matches!(last, Some(b"." | b".."));
        let path = start.join(written).components().collect();
        Ok(Spelt {
            path,
            wants_folder: bytes.ends_with(b"/") || ends_in_dot,
            ends_in_dot,
            follows: follows || ends_in_dot,
            pinned: None,
        })
    }

    pub(super) fn resolve(&self, caller: &Caller, spelt: Spelt) -> Result<Target> {
        let Spelt { path, wants_folder, ends_in_dot, follows, pinned } = spelt;
        let mut target = Target {
            path,
            found: None,
            links: Vec::new(),
            wants_folder,
            ends_in_dot,
            is_nameless: false,
            is_redirected: false,
            spelt_name: None,
        };
        if let Some(pinned) = pinned {
            self.name_pinned(&mut target, pinned)?;
            return Ok(target);
        }
        // Most paths have no link in them.
        let is_plain = !target.path.components().any(|it| it == Component::ParentDir);
        match if is_plain { self.look(&mut target) } else { Err(Errno::LOOP) } {
            Ok(()) if !follows || target.kind() != Some(FileType::Symlink) => {}
            Ok(()) | Err(Errno::LOOP) => self.walk(caller, &mut target, follows)?,
            Err(error) => return Err(error),
        }
        Ok(target)
    }

    /// Finds what is at a path that has no link on its way.
    pub(super) fn look(&self, target: &mut Target) -> Result<()> {
        if let (Some(folder), Ok(rest)) =
            (&self.shared_memory, target.path.strip_prefix(SHARED_MEMORY))
        {
            (target.path, target.is_redirected) =
                (folder.components().chain(rest.components()).collect(), true);
        }
        target.found = match self.open(&target.path, HANDLE) {
            Ok(handle) => Some(fstat(&handle).map(|stat| (handle, stat))?),
            Err(Errno::NOENT) => None,
            Err(error) => return Err(error),
        };
        Ok(())
    }

    fn walk(&self, caller: &Caller, target: &mut Target, follows: bool) -> Result<()> {
        let mut ahead: VecDeque<OsString> =
            std::mem::take(&mut target.path).iter().map(OsString::from).collect();
        while let Some(name) = ahead.pop_front() {
            if name == ".." {
                target.path.pop();
                continue;
            } else if name == "." {
                continue;
            }
            target.path.push(name);
            if target.path.parent().is_none() || ahead.is_empty() && !follows {
                continue;
            }
            let text = match self.link_text(caller, &target.path) {
                Err(Errno::INVAL) => continue,
                Err(Errno::NOENT) if ahead.is_empty() => break,
                text => text?,
            };
            target.links.push(target.path.clone());
            if target.links.len() > MAX_LINKS {
                return Err(Errno::LOOP);
            } else if process_of(&target.path).is_none() {
                target.path.pop();
                text.iter().rev().for_each(|it| ahead.push_front(it.into()));
                continue;
            }
            // This is no link to a path, but to the very file that a process has open.
            self.check_process_file(&target.path)?;
            let folder = self.open(target.path.parent().unwrap_or(&target.path), OFlags::PATH)?;
            let pinned = openat(
                folder,
                target.path.file_name().unwrap_or_default(),
                OFlags::PATH | OFlags::CLOEXEC,
                Mode::empty(),
            )?;
            self.name_pinned(target, pinned)?;
            if target.is_nameless {
                return if ahead.is_empty() { Ok(()) } else { Err(Errno::NOENT) };
            }
        }
        self.look(target)
    }

    fn link_text(&self, caller: &Caller, path: &Path) -> Result<PathBuf> {
        match path.to_str() {
            Some("/proc/self") => caller.inner_ids().map(|(process, _)| process.to_string().into()),
            Some("/proc/thread-self") => caller
                .inner_ids()
                .map(|(process, thread)| format!("{process}/task/{thread}").into()),
            _ => read_link(&self.inside, path.strip_prefix("/").unwrap_or(path)),
        }
    }

    fn name_pinned(&self, target: &mut Target, pinned: OwnedFd) -> Result<()> {
        let (stat, name) = (
            fstat(&pinned)?,
            read_link(&self.descriptors, pinned.as_raw_fd().to_string().as_ref())?,
        );
        target.is_nameless = !name.is_absolute() || !self.is_at(&name, &stat);
        let text = name.as_os_str().as_encoded_bytes();
        let former =
            text.strip_suffix(b" (deleted)").filter(|_| target.is_nameless).unwrap_or(text);
        let is_a_path = former.starts_with(b"/") && !former.starts_with(b"/memfd:");
        target.path =
            if is_a_path { OsString::from_vec(former.into()).into() } else { PathBuf::new() };
        target.found = Some((pinned, stat));
        Ok(())
    }

    fn is_at(&self, path: &Path, stat: &Stat) -> bool {
        self.open(path, HANDLE)
            .and_then(fstat)
            .is_ok_and(|it| (it.st_dev, it.st_ino) == (stat.st_dev, stat.st_ino))
    }

    /// Refuses a path in `/proc` that is about any process but a command's. The mediator has more access to them.
    pub(super) fn check_process_file(&self, path: &Path) -> Result<()> {
        let Some(mut process) = process_of(path) else { return Ok(()) };
        for generation in 0.. {
            if process == self.launcher {
                let is_harmless = path
                    .iter()
                    .nth(3)
                    .is_none_or(|name| HARMLESS_FACTS.iter().any(|it| name == *it));
                return if generation > 1 || is_harmless { Ok(()) } else { Err(Errno::ACCESS) };
            }
            let mut stat = Vec::new();
            let file = self.open(format!("/proc/{process}/stat").as_ref(), OFlags::RDONLY)?;
            File::from(file).read_to_end(&mut stat).map_err(|it| errno(&it))?;
            let parent = String::from_utf8_lossy(&stat)
                .rsplit(") ")
                .next()
                .and_then(|it| it.split(' ').nth(1)?.parse().ok());
            process = parent.ok_or(Errno::NOENT)?;
        }
        Err(Errno::NOENT)
    }

    /// A new terminal: our end, and the program's.
    #[expect(unsafe_code)]
    pub(crate) fn open_terminal(&self) -> Result<(OwnedFd, OwnedFd)> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let ours = self
            .open("/dev/ptmx".as_ref(), flags)
            .or_else(|_| self.open("/dev/pts/ptmx".as_ref(), flags))?;
        let unlocked: libc::c_int = 0;
        // SAFETY: the first request reads an `int`. The second takes flags, and makes a descriptor that nothing owns.
        let theirs = unsafe {
            libc::ioctl(ours.as_raw_fd(), libc::TIOCSPTLCK, &raw const unlocked);
            match libc::ioctl(ours.as_raw_fd(), libc::TIOCGPTPEER, flags.bits()) {
                ..0 => return Err(errno(&io::Error::last_os_error())),
                descriptor => OwnedFd::from_raw_fd(descriptor),
            }
        };
        let mut terminals = locked(&self.terminals);
        terminals.retain(|it| fstat(it).is_ok_and(|it| it.st_nlink > 0));
        terminals.push(self.reopen(&theirs, OFlags::PATH)?);
        Ok((ours, theirs))
    }

    /// A terminal's number passes to the next that anyone makes, but its file is then unlinked.
    pub(super) fn is_own_terminal(&self, stat: &Stat) -> bool {
        let is_it =
            |it: Stat| it.st_nlink > 0 && (it.st_dev, it.st_ino) == (stat.st_dev, stat.st_ino);
        locked(&self.terminals).iter().any(|it| fstat(it).is_ok_and(is_it))
    }
}

/// The process that a path in `/proc` is about.
pub(super) fn process_of(path: &Path) -> Option<i32> {
    path.strip_prefix("/proc").ok()?.iter().next()?.to_str()?.parse().ok()
}

pub(super) fn read_link(folder: impl AsFd, name: &Path) -> Result<PathBuf> {
    Ok(OsString::from_vec(readlinkat(folder, name, Vec::new())?.into_bytes()).into())
}
