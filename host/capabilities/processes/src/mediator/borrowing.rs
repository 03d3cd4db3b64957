//! Private changes to the user's caches, with no mounts.
//!
//! In the private home, a cache starts as a link to the user's, which is read-only. Before a command writes
//! through such a link, the link is *unfolded*: it becomes a folder of links to the real folder's entries, and so on
//! down to the file. What the command then writes is private, and all else is still the user's.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use holdall_base::locked;
use holdall_tree::secret;
use rustix::fs::{
    AtFlags, Dir, FileType, Mode, OFlags, RenameFlags, fstat, mkdirat, openat, renameat,
    renameat_with, symlinkat, unlinkat,
};
use rustix::io::Errno;

use super::namespace::{HANDLE, Namespace, entry_on_host, kind_of, on_host, read_link};
use crate::messages::Setup;

/// Beside the private home: the path of each unfolded folder, ended by a NUL.
const UNFOLDED: &str = "unfolded-1";
/// Its time of modification is that of the last refresh.
const REFRESHED: &str = "refreshed";
/// Refreshing takes no more than one part in so many of a session's time.
const THRIFT: u32 = 100;

pub(super) struct Borrowed {
    /// Each link, what it leads to, and whether that is a cache.
    loans: Vec<(PathBuf, PathBuf, bool)>,
    /// Commands cannot reach it.
    records: PathBuf,
    next_refresh: Mutex<Instant>,
}

/// What a call will do to the last name of its path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// It makes, removes or renames the entry.
    Entry,
    /// It changes the file that is there.
    Content,
}

impl Borrowed {
    pub(super) fn new(setup: &Setup) -> Self {
        let loans = setup.home.iter().flat_map(|it| &it.loans);
        Self {
            loans: loans
                .map(|it| (it.link.to_path_buf(), it.real.to_path_buf(), it.is_cache))
                .collect(),
            records: setup
                .home
                .as_ref()
                .and_then(|it| it.path.parent())
                .unwrap_or(Path::new(""))
                .into(),
            next_refresh: Mutex::new(Instant::now()),
        }
    }

    pub(super) fn covers(&self, path: &Path) -> bool {
        self.real_of(path).is_some()
    }

    /// Makes a path private, if it is borrowed. If that fails, the call meets a read-only file.
    pub(super) fn make_private(&self, namespace: &Namespace, path: &Path, need: Need) {
        if !path.as_os_str().as_bytes().starts_with(self.records.as_os_str().as_bytes()) {
            return;
        }
        let mut steps: Vec<_> =
            path.ancestors().map_while(|step| Some((step, self.real_of(step)?))).collect();
        // Once its folder is private, so are all above it.
        if steps.len() > 1 && on_host(steps[1].0, OFlags::PATH).is_ok() {
            steps.truncate(1);
        }
        for (step, real) in steps.iter().rev() {
            let _ = self.unfold(namespace, step, real, *step != path || need == Need::Content);
        }
    }

    pub(super) fn refresh(&self, namespace: &Namespace) {
        let (started, mut next) = (Instant::now(), locked(&self.next_refresh));
        if self.loans.is_empty() || started < *next {
            return;
        }
        let (marker, now) = (self.records.join(REFRESHED), holdall_tree::file_clock());
        let since = marker.metadata().and_then(|it| it.modified()).unwrap_or(UNIX_EPOCH);
        let list = fs::read(self.records.join(UNFOLDED)).unwrap_or_default();
        for folder in list.split(|it| *it == 0).map(|it| Path::new(std::ffi::OsStr::from_bytes(it)))
        {
            let has_changed = |real: &PathBuf| {
                real.metadata().and_then(|it| it.modified()).is_ok_and(|it: SystemTime| it >= since)
            };
            if let Some(real) = self.real_of(folder).filter(has_changed) {
                let _ = on_host(folder, OFlags::PATH)
                    .map_err(io::Error::from)
                    .and_then(|it| link_entries(namespace, &real, &it));
            }
        }
        // A program that resolves its cache's path first must not end up in the user's.
        for (link, real, _) in self.loans.iter().filter(|(.., is_cache)| *is_cache) {
            let _ = self.unfold(namespace, link, real, true);
        }
        let _ = File::create(marker).and_then(|it| it.set_modified(now));
        *next = Instant::now()
            + started.elapsed().min(std::time::Duration::from_secs(1))
                * if list.is_empty() { 0 } else { THRIFT };
    }

    fn real_of(&self, path: &Path) -> Option<PathBuf> {
        self.loans.iter().find_map(|(link, real, _)| {
            Some(real.components().chain(path.strip_prefix(link).ok()?.components()).collect())
        })
    }

    /// Does nothing unless `path` is still the link to `real`. Without `is_needed`, only a dead link goes.
    fn unfold(
        &self,
        namespace: &Namespace,
        path: &Path,
        real: &Path,
        is_needed: bool,
    ) -> io::Result<()> {
        let (folder, name) = entry_on_host(path)?;
        let is_due = || {
            read_link(&folder, name.as_ref()).is_ok_and(|it| it == real) && !namespace.hides(real)
        };
        if !is_due() {
            return Ok(());
        }
        // Another command may be doing the same.
        let turn = File::open(&self.records)?;
        let _ = turn.lock();
        if !is_due() {
            return Ok(());
        }
        let original = match namespace.open(real, HANDLE) {
            Err(Errno::NOENT) => return Ok(unlinkat(&folder, name, AtFlags::empty())?),
            original => original?,
        };
        let (stat, staged) =
            (fstat(&original)?, format!(".borrowed-{}", secret().map_err(io::Error::other)?));
        match kind_of(&stat) {
            FileType::Directory if is_needed => {
                mkdirat(&folder, &*staged, Mode::RWXU)?;
                link_entries(
                    namespace,
                    real,
                    &openat(&folder, &*staged, HANDLE | OFlags::CLOEXEC, Mode::empty())?,
                )?;
                renameat_with(&folder, &*staged, &folder, name, RenameFlags::EXCHANGE)?;
                unlinkat(&folder, &*staged, AtFlags::empty())?;
                let mut list =
                    File::options().append(true).create(true).open(self.records.join(UNFOLDED))?;
                list.write_all(&[path.as_os_str().as_bytes(), b"\0"].concat())
            }
            FileType::RegularFile if is_needed => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let mut copy =
                    File::from(openat(&folder, &*staged, flags, Mode::RUSR | Mode::WUSR)?);
                io::copy(&mut File::from(namespace.reopen(&original, OFlags::RDONLY)?), &mut copy)?;
                copy.set_permissions(fs::Permissions::from_mode(stat.st_mode & 0o777))?;
                Ok(renameat(&folder, &*staged, &folder, name)?)
            }
            _ => Ok(()),
        }
    }
}

/// Gives `folder` a link to each entry of `real` that it lacks.
fn link_entries(namespace: &Namespace, real: &Path, folder: &OwnedFd) -> io::Result<()> {
    for entry in Dir::new(namespace.open(real, OFlags::RDONLY | OFlags::DIRECTORY)?)? {
        let name = entry?.file_name().to_owned();
        match symlinkat(real.join(std::ffi::OsStr::from_bytes(name.to_bytes())), folder, &name) {
            Ok(()) | Err(Errno::EXIST) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
