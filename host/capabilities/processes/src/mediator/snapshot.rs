//! What is at a path in a guarded folder.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use holdall_journal::version_of;
use holdall_store::{Attributes, FileKind, FileState};
use holdall_tree::read_attributes;
use rustix::fs::{FileType, OFlags, Stat, fstat};
use rustix::io::Errno;

use super::namespace::{HANDLE, kind_of, on_host, read_link};

pub(super) struct Snapshot {
    /// None if nothing is there, or only a FIFO or a socket.
    pub(super) state: Option<FileState>,
    pub(super) content: Vec<u8>,
}

pub(super) fn stat_at(path: &Path) -> Option<Stat> {
    on_host(path, HANDLE).and_then(fstat).ok()
}

impl Snapshot {
    /// Fails with `FileTooLarge` past `max_bytes`.
    pub(super) fn take(path: &Path, max_bytes: u64) -> io::Result<Self> {
        let nothing = Self { state: None, content: Vec::new() };
        let handle = match on_host(path, HANDLE) {
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => return Ok(nothing),
            handle => handle?,
        };
        let (stat, mut content) = (fstat(&handle)?, Vec::new());
        let (kind, attributes) = match kind_of(&stat) {
            FileType::Directory => {
                let attributes = Attributes {
                    mode: stat.st_mode & 0o7777,
                    user: 0,
                    group: 0,
                    extended: Vec::new(),
                };
                return Ok(Self { state: Some(FileState::folder(Some(attributes))), content });
            }
            FileType::Symlink => {
                content = read_link(&handle, "".as_ref())?.into_os_string().into_vec();
                (FileKind::Link, None)
            }
            FileType::RegularFile if stat.st_size as u64 > max_bytes => {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            FileType::RegularFile => {
                let file = File::from(on_host(path, OFlags::RDONLY | OFlags::NONBLOCK)?);
                content.reserve(stat.st_size as usize + 1);
                (&file).take(max_bytes).read_to_end(&mut content)?;
                (FileKind::File, Some(read_attributes(&file)?))
            }
            _ => return Ok(nothing),
        };
        Ok(Self {
            state: Some(FileState { version: version_of(&content), kind, attributes }),
            content,
        })
    }
}
