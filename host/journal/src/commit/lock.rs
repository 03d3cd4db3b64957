//! One commit at a time: in a state folder, and in each folder whose files change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use holdall_base::{Code, Interrupt, Result};
use holdall_store::{Change, Dropped, Lock, Step};
use holdall_tree::{Follow, Grants, Place, create_private_folder, poll, wait_for_lock};

use crate::journal::Journal;

const PATIENCE: Duration = Duration::from_secs(30);
/// Each is held open. A file in any other folder is still looked at again as it is replaced.
const MAX_LOCKED_FOLDERS: usize = 500;

/// The system releases it when its holder dies.
pub(crate) struct CommitLock {
    among_machines: Option<Box<dyn Lock>>,
    _held: File,
    /// None if no later process could have anything to settle.
    marker: Option<PathBuf>,
    /// An interrupted change waits for a process with wider grants.
    has_leftovers: bool,
}

impl CommitLock {
    pub(crate) fn acquire(journal: &Journal, interrupt: Interrupt<'_>) -> Result<Self> {
        let failed = |error| journal.state_failed(&error);
        // A folder, like all else of ours that the shell may have to make in order to hide it.
        let path = journal.state_dir.join("commit.lock");
        // A network file system shares the lock only of a file that is open for writing.
        let open = |()| match journal.is_shared() {
            true => File::options().append(true).create(true).open(path.join("shared")),
            false => File::open(&path),
        };
        let file = create_private_folder(&path).and_then(open).map_err(failed)?;
        let patient = patiently(interrupt, "the commit lock");
        wait_for_lock(&file, |error| journal.state_failed(error), &patient)?;
        let among_machines = journal.lock_among_machines("commit", &patient)?;
        Ok(Self { among_machines, _held: file, marker: marker(journal), has_leftovers: false })
    }

    /// A database that restarts forgets its locks.
    pub(super) fn check(&self) -> Result<()> {
        Ok(self.among_machines.iter().try_for_each(|lock| lock.check())?)
    }

    /// Leaves a sign that the journal needs a look, for calls that would not otherwise open it.
    pub(super) fn mark_unsettled(&self) -> io::Result<()> {
        let create =
            |it| OpenOptions::new().append(true).create(true).mode(0o600).open(it).map(drop);
        self.marker.iter().try_for_each(create)
    }

    /// Ends a change, given whether it was settled and history is now over its size.
    pub(super) fn end(&self, journal: &Journal, change: &Change, settled: Result<bool>) -> Dropped {
        // If this fails nothing is dropped, and the next commit tries again.
        let dropped =
            (settled == Ok(true)).then(|| journal.store().ok()?.make_room().ok()).flatten();
        match settled {
            Ok(_) => self.mark_settled(),
            Err(error) => {
                tracing::warn!("change {} is left for the next call to settle: {error}", change.id)
            }
        }
        let _ = journal.sweep_large(change.at);
        dropped.unwrap_or_default()
    }

    pub(super) fn leave_unsettled(&mut self) {
        self.has_leftovers = true;
    }

    pub(super) fn mark_settled(&self) {
        // A sign left behind costs the next call one look at the journal.
        let _ = self.marker.iter().filter(|_| !self.has_leftovers).try_for_each(fs::remove_file);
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
            let folder = place.last_folder().0.open_to_lock()?;
            folder.metadata().ok().map(|it| ((it.dev(), it.ino()), folder))
        });
        let held: Vec<File> = opened.collect::<BTreeMap<_, _>>().into_values().collect();
        let patient = patiently(interrupt, "the lock of a file's folder");
        for folder in &held {
            let is_taken = || matches!(folder.try_lock(), Err(TryLockError::WouldBlock));
            poll(&patient, || Ok((!is_taken()).then_some(())))?;
        }
        Ok(Self { _held: held })
    }

    /// A path that cannot be reached is left for the caller to report.
    pub(super) fn of_steps(
        grants: &Grants,
        steps: &[Step],
        interrupt: Interrupt<'_>,
    ) -> Result<Self> {
        let folders: BTreeSet<_> = steps.iter().filter_map(|it| it.path.parent()).collect();
        let places = folders
            .into_iter()
            .take(MAX_LOCKED_FOLDERS)
            .filter_map(|it| grants.locate(it, Follow::No).ok());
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

pub(super) fn is_unsettled(journal: &Journal) -> bool {
    marker(journal).is_some_and(|it| it.exists())
}

fn marker(journal: &Journal) -> Option<PathBuf> {
    journal.grants().is_lasting().then(|| journal.own_dir().join("unsettled"))
}
