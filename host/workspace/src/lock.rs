//! Taking turns, among threads and among processes.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::Duration;

use holdall_store::Lock;

use crate::{Error, Interrupt, Result, Workspace, create_private_folder};

const LONGEST_PAUSE: Duration = Duration::from_millis(4);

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
    poll(interrupt, || match file.try_lock() {
        Ok(()) => Ok(Some(())),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(failed(&error)),
    })
}

impl Workspace {
    /// Takes a turn among machines, if there are several. The caller holds a file's lock already,
    /// which a shared volume may or may not extend to them.
    pub(crate) fn lock_among_machines(
        &self,
        name: &str,
        interrupt: Interrupt<'_>,
    ) -> Result<Option<Box<dyn Lock>>> {
        let Some((backend, key)) = self.backend() else { return Ok(None) };
        let name = format!("{}\0{name}", key.tenant);
        poll(interrupt, || Ok(backend.try_lock(&name)?)).map(Some)
    }
}

pub(crate) fn poll<T>(
    interrupt: Interrupt<'_>,
    attempt: impl Fn() -> Result<Option<T>>,
) -> Result<T> {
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
