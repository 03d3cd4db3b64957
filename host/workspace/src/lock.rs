//! Waiting for a file's lock, in a way that can be cancelled.

use std::fs::{File, TryLockError};
use std::thread;
use std::time::Duration;

use crate::{Interrupt, Result, Workspace};

const LONGEST_PAUSE: Duration = Duration::from_millis(4);

pub(crate) fn wait_for(file: &File, workspace: &Workspace, interrupt: Interrupt<'_>) -> Result<()> {
    let mut pause = Duration::from_micros(100);
    while let Err(refusal) = file.try_lock() {
        if let TryLockError::Error(error) = refusal {
            return Err(workspace.state_failed(&error));
        }
        interrupt()?;
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    Ok(())
}
