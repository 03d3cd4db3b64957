//! What is at a path, in the form that history keeps.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use holdall_journal::version_of;
use holdall_store::{Attributes, FileKind, FileState};
use holdall_tree::read_attributes;

#[derive(Default)]
pub(crate) struct Snapshot {
    /// None if nothing is there, or only a FIFO or a socket.
    pub(crate) state: Option<FileState>,
    pub(crate) content: Vec<u8>,
}

impl Snapshot {
    pub(crate) fn of_folder(mode: u32) -> Self {
        let attributes =
            Attributes { mode: mode & 0o7777, user: 0, group: 0, extended: Vec::new() };
        Self { state: Some(FileState::folder(Some(attributes))), content: Vec::new() }
    }

    pub(crate) fn of_link(target: PathBuf) -> Self {
        Self::of(FileKind::Link, target.into_os_string().into_vec(), None)
    }

    /// Fails with `FileTooLarge` past `max_bytes`.
    pub(crate) fn of_file(file: &File, max_bytes: u64) -> io::Result<Self> {
        let size = Some(file.metadata()?.len())
            .filter(|it| *it <= max_bytes)
            .ok_or(io::ErrorKind::FileTooLarge)?;
        let mut content = Vec::with_capacity(size as usize + 1);
        file.take(max_bytes).read_to_end(&mut content)?;
        Ok(Self::of(FileKind::File, content, Some(read_attributes(file)?)))
    }

    fn of(kind: FileKind, content: Vec<u8>, attributes: Option<Attributes>) -> Self {
        Self { state: Some(FileState { version: version_of(&content), kind, attributes }), content }
    }
}
