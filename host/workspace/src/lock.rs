//! Taking turns, among threads and among processes.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::{Error, Interrupt, Result, create_private_folder};

const LONGEST_PAUSE: Duration = Duration::from_millis(4);

/// Locks a mutex even if a holder panicked: a panic costs one call, not every later one.
pub fn locked<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits for the lock of a file, which it creates. Closing the file releases it.
pub fn lock_file(path: &Path, interrupt: Interrupt<'_>) -> Result<File> {
    let failed = |error: &_| Error::io(format!("cannot lock {}", path.display()), error);
    let created = create_private_folder(path.parent().unwrap_or(path))
        .and_then(|()| File::options().append(true).create(true).open(path));
    let file = created.map_err(|error| failed(&error))?;
    wait_for(&file, failed, interrupt).map(|()| file)
}

pub(crate) fn wait_for(
    file: &File,
    failed: impl Fn(&std::io::Error) -> Error,
    interrupt: Interrupt<'_>,
) -> Result<()> {
    let mut pause = Duration::from_micros(100);
    while let Err(refusal) = file.try_lock() {
        if let TryLockError::Error(error) = refusal {
            return Err(failed(&error));
        }
        interrupt()?;
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    Ok(())
}
