//! One commit at a time: in a state folder, and in each folder whose files change.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use holdall_store::Lock;

use crate::folder::reopen;
use crate::{
    Change, Code, Follow, Grants, Interrupt, Place, Result, Workspace, create_private_folder, lock,
};

const PATIENCE: Duration = Duration::from_secs(30);

/// The system releases it when its holder dies.
pub(super) struct CommitLock {
    among_machines: Option<Box<dyn Lock>>,
    _held: File,
    marker: PathBuf,
}

impl CommitLock {
    pub(super) fn acquire(workspace: &Workspace, interrupt: Interrupt<'_>) -> Result<Self> {
        let failed = |error| workspace.state_failed(&error);
        // A folder, like all else of ours that the shell may have to make in order to hide it.
        let path = workspace.state_dir.join("commit.lock");
        // A network file system shares the lock only of a file that is open for writing.
        let open = |()| match workspace.is_shared() {
            true => File::options().append(true).create(true).open(path.join("shared")),
            false => File::open(&path),
        };
        let file = create_private_folder(&path).and_then(open).map_err(failed)?;
        let patient = patiently(interrupt, "the commit lock");
        lock::wait_for(&file, |error| workspace.state_failed(error), &patient)?;
        let among_machines = workspace.lock_among_machines("commit", &patient)?;
        Ok(Self { among_machines, _held: file, marker: marker(workspace) })
    }

    /// A database that restarts forgets its locks.
    pub(super) fn check(&self) -> Result<()> {
        Ok(self.among_machines.iter().try_for_each(|lock| lock.check())?)
    }

    /// Leaves a sign that the journal needs a look, for calls that would not otherwise open it.
    pub(super) fn mark_unsettled(&self) -> io::Result<()> {
        OpenOptions::new().append(true).create(true).mode(0o600).open(&self.marker).map(drop)
    }

    pub(super) fn mark_settled(&self) {
        // A sign left behind costs the next call one look at the journal.
        let _ = fs::remove_file(&self.marker);
    }
}

/// Servers with different state folders may share a root, and have only its folders in common.
pub(super) struct FolderLocks {
    _held: Vec<File>,
}

impl FolderLocks {
    /// Takes them in the order of their inodes, so that no two commits wait for each other.
    pub(super) fn of(places: &[Place], interrupt: Interrupt<'_>) -> Result<Self> {
        // A drop box cannot be opened, and some network file systems lock no folder.
        let opened = places.iter().filter_map(|place| {
            let folder = reopen(&place.dir).ok()?;
            folder.metadata().ok().map(|it| ((it.dev(), it.ino()), folder))
        });
        let held: Vec<File> = opened.collect::<BTreeMap<_, _>>().into_values().collect();
        let patient = patiently(interrupt, "the lock of a file's folder");
        for folder in &held {
            let is_taken = || matches!(folder.try_lock(), Err(TryLockError::WouldBlock));
            lock::poll(&patient, || Ok((!is_taken()).then_some(())))?;
        }
        Ok(Self { _held: held })
    }

    /// A path that cannot be reached is left for the caller to report.
    pub(super) fn of_change(
        grants: &Grants,
        change: &Change,
        interrupt: Interrupt<'_>,
    ) -> Result<Self> {
        let places = change.steps.iter().filter_map(|it| grants.locate(&it.path, Follow::No).ok());
        Self::of(&places.collect::<Vec<_>>(), interrupt)
    }
}

fn patiently(interrupt: Interrupt<'_>, lock: &str) -> impl Fn() -> Result<()> + Sync {
    let started = Instant::now();
    move || {
        interrupt()?;
        if started.elapsed() > PATIENCE {
            let seconds = PATIENCE.as_secs();
            return Err(
                Code::Busy.because(format!("others have held {lock} for {seconds} s. Try again."))
            );
        }
        Ok(())
    }
}

pub(super) fn is_unsettled(workspace: &Workspace) -> bool {
    marker(workspace).exists()
}

fn marker(workspace: &Workspace) -> PathBuf {
    workspace.own_dir().join("unsettled")
}
