//! One commit at a time, across threads, processes and workspaces that overlap.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use holdall_store::Lock;

use crate::{Code, Interrupt, Result, Workspace, create_private_folder, lock};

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
        let started = Instant::now();
        let patient = || {
            interrupt()?;
            if started.elapsed() > PATIENCE {
                return Err(Code::Busy.because(format!(
                    "other changes have held the commit lock for {} s. Try again.",
                    PATIENCE.as_secs()
                )));
            }
            Ok(())
        };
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

pub(super) fn is_unsettled(workspace: &Workspace) -> bool {
    marker(workspace).exists()
}

fn marker(workspace: &Workspace) -> PathBuf {
    workspace.own_dir().join("unsettled")
}
