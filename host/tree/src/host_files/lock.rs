//! Taking turns, among threads and among processes.

use std::fs::{File, TryLockError};
use std::path::Path;

use holdall_base::{Error, Interrupt, Result};
use holdall_system::create_private_folder;

use crate::polling::poll;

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
