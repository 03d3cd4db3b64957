//! Taking turns, among threads and among processes.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::Duration;

use holdall_base::{Error, Interrupt, Result};

use super::folders::create_private_folder;

const LONGEST_PAUSE: Duration = Duration::from_millis(4);

/// Waits for the lock of a file, which it creates. Closing the file releases it.
pub fn lock_file(path: &Path, interrupt: Interrupt<'_>) -> Result<File> {
    let failed = |error: &_| Error::io(format!("cannot lock {}", path.display()), error);
    let created = create_private_folder(path.parent().unwrap_or(path))
        .and_then(|()| File::options().append(true).create(true).open(path));
    let file = created.map_err(|error| failed(&error))?;
    wait_for_lock(&file, failed, interrupt).map(|()| file)
}

/// Waits until this handle holds its file's lock.
pub fn wait_for_lock(
    file: &File,
    failed: impl Fn(&std::io::Error) -> Error,
    interrupt: Interrupt<'_>,
) -> Result<()> {
    poll(interrupt, || match file.try_lock() {
        Ok(()) => Ok(Some(())),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(failed(&error)),
    })
}

/// Makes an attempt again and again, until it gives something.
pub fn poll<T>(interrupt: Interrupt<'_>, attempt: impl Fn() -> Result<Option<T>>) -> Result<T> {
    let mut pause = Duration::from_micros(100);
    loop {
        if let Some(won) = attempt()? {
            return Ok(won);
        }
        interrupt()?;
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
