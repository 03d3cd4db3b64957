//! A file that two writers have changed at once.

use holdall_store::{FileKind, FileState};

/// Stands for the state of a file that a command and someone else have both changed. No file ever has it.
pub(crate) fn contested() -> FileState {
    FileState { version: "contested".into(), kind: FileKind::File, attributes: None }
}
