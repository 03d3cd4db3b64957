//! One commit at a time in a state folder.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use holdall_base::clock::Instant;
use holdall_base::{Code, Interrupt, Result};
use holdall_store::{Change, Dropped, Lock};
use holdall_system::{create_private_file, is_present, remove_file};

use crate::journal::Journal;

const PATIENCE: Duration = Duration::from_secs(30);

/// The system releases it when its holder dies.
pub(crate) struct CommitLock {
    among_machines: Option<Box<dyn Lock>>,
    _held: Box<dyn Send + Sync>,
    /// None if no later process could have anything to settle.
    marker: Option<PathBuf>,
    /// An interrupted change waits for a process with wider grants.
    has_leftovers: bool,
}

impl CommitLock {
    pub(crate) fn acquire(journal: &Journal, interrupt: Interrupt<'_>) -> Result<Self> {
        let patient = patiently(interrupt, "the commit lock");
        let held = Box::new(lock_state(journal, &patient)?);
        let among_machines = journal.lock_among_machines("commit", &patient)?;
        Ok(Self { among_machines, _held: held, marker: marker(journal), has_leftovers: false })
    }

    /// A database that restarts forgets its locks.
    pub(super) fn check(&self) -> Result<()> {
        Ok(self.among_machines.iter().try_for_each(|lock| lock.check())?)
    }

    /// Leaves a sign that the journal needs a look, for calls that would not otherwise open it.
    pub(super) fn mark_unsettled(&self) -> io::Result<()> {
        self.marker.iter().try_for_each(|it| create_private_file(it))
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
        let _ = self.marker.iter().filter(|_| !self.has_leftovers).try_for_each(remove_file);
    }
}

#[cfg(unix)]
fn lock_state(journal: &Journal, interrupt: Interrupt<'_>) -> Result<std::fs::File> {
    use std::fs::File;

    // A folder, like all else of ours that the shell may have to make in order to hide it.
    let path = journal.state_dir.join("commit.lock");
    // A network file system shares the lock only of a file that is open for writing.
    let open = |()| match journal.is_shared() {
        true => File::options().append(true).create(true).open(path.join("shared")),
        false => File::open(&path),
    };
    let opened = holdall_system::create_private_folder(&path).and_then(open);
    let file = opened.map_err(|error| journal.state_failed(&error))?;
    holdall_tree::wait_for_lock(&file, |error| journal.state_failed(error), interrupt)
        .map(|()| file)
}

#[cfg(target_family = "wasm")]
fn lock_state(journal: &Journal, _: Interrupt<'_>) -> Result<holdall_system::Lease> {
    holdall_system::Lease::take().map_err(|error| journal.state_failed(&error))
}

pub(super) fn patiently(interrupt: Interrupt<'_>, lock: &str) -> impl Fn() -> Result<()> + Sync {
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
    marker(journal).is_some_and(|it| is_present(&it))
}

fn marker(journal: &Journal) -> Option<PathBuf> {
    journal.is_lasting.then(|| journal.own_dir().join("unsettled"))
}
