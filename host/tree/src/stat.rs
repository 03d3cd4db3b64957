//! What is known of a file without reading it, whatever is behind its mount.

use std::io;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use holdall_base::Stamp;
use holdall_system::File;
#[cfg(target_family = "wasm")]
use holdall_system::types::{DescriptorStat, DescriptorType, MetadataHashValue};
#[cfg(unix)]
use rustix::fs::FileType;

use crate::tree::{Kind, Metadata};

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    pub mode: u32,
    /// How many hard links it has.
    pub links: u64,
    pub accessed: SystemTime,
    pub modified: SystemTime,
    /// It holds the size too.
    pub stamp: Stamp,
    /// None unless it is on a disk.
    inode: Option<u64>,
}

#[cfg(target_family = "wasm")]
impl Stat {
    pub(crate) fn of_file(file: &File) -> io::Result<Self> {
        let Ok(descriptor) = file.descriptor() else {
            return Ok(Self::in_tree(
                Metadata::new(Kind::File, file.size()?, 0o444, UNIX_EPOCH),
                (0, 0),
            ));
        };
        let about =
            descriptor.stat().and_then(|it| Ok(Self::in_wasi(&it, descriptor.metadata_hash()?)));
        about.map_err(holdall_system::io_error)
    }

    pub(crate) fn in_wasi(it: &DescriptorStat, hash: MetadataHashValue) -> Self {
        let kind = kind_of(it.type_);
        Self {
            kind,
            // WASI does not show the real one.
            mode: if kind == Kind::File { 0o644 } else { 0o755 },
            links: it.link_count,
            accessed: holdall_system::time_of(it.data_access_timestamp),
            modified: holdall_system::time_of(it.data_modification_timestamp),
            stamp: holdall_system::stamp_of(it, hash),
            inode: Some(hash.lower),
        }
    }
}

#[cfg(unix)]
impl Stat {
    pub(crate) fn of_file(file: &File) -> io::Result<Self> {
        Ok(Self::on_disk(rustix::fs::fstat(file)?))
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
    pub(crate) fn on_disk(it: rustix::fs::Stat) -> Self {
        let changed = (it.st_ctime as i64, it.st_ctime_nsec as i64);
        Self {
            kind: kind_of(FileType::from_raw_mode(it.st_mode)),
            mode: it.st_mode as u32 & 0o7777,
            links: it.st_nlink as u64,
            accessed: time(it.st_atime as i64, it.st_atime_nsec as u64),
            modified: time(it.st_mtime as i64, it.st_mtime_nsec as u64),
            stamp: Stamp::new((it.st_dev as u64, it.st_ino as u64), it.st_size as u64, changed),
            inode: Some(it.st_ino as u64),
        }
    }
}

impl Stat {
    /// A [`Tree`](crate::tree::Tree) has no inodes, so `identity` is made from the path.
    pub(crate) fn in_tree(
        Metadata { kind, size, mode, modified }: Metadata,
        identity: (u64, u64),
    ) -> Self {
        let changed = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        let stamp = Stamp { identity, size, changed };
        Self { kind, mode, links: 1, accessed: modified, modified, stamp, inode: None }
    }

    pub fn size(&self) -> u64 {
        self.stamp.size
    }

    /// Equal for the same file with the same content. Unlike its stamp, this survives a rename.
    pub fn fingerprint(&self) -> impl PartialEq + use<> {
        (self.inode, self.size(), self.modified)
    }

    /// A text that differs once the file has changed, as an HTTP entity tag does.
    pub fn tag(&self) -> String {
        // A device has another number on each machine that mounts it.
        let stamp = Stamp { identity: (0, self.stamp.identity.1), ..self.stamp };
        stamp
            .to_bytes()
            .as_chunks()
            .0
            .iter()
            .map(|it| format!("{:x}", u64::from_le_bytes(*it)))
            .collect::<Vec<_>>()
            .join("-")
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        self.inode.is_some()
    }
}

#[cfg(target_family = "wasm")]
pub(crate) fn kind_of(file_type: DescriptorType) -> Kind {
    match file_type {
        DescriptorType::RegularFile => Kind::File,
        DescriptorType::Directory => Kind::Folder,
        DescriptorType::SymbolicLink => Kind::Link,
        DescriptorType::Socket => Kind::Socket,
        DescriptorType::BlockDevice | DescriptorType::CharacterDevice => Kind::Device,
        // wasmtime calls a FIFO unknown.
        DescriptorType::Fifo | DescriptorType::Unknown => Kind::Fifo,
    }
}

#[cfg(unix)]
pub(crate) fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Folder,
        FileType::Symlink => Kind::Link,
        FileType::Fifo => Kind::Fifo,
        FileType::Socket => Kind::Socket,
        _ => Kind::Device,
    }
}

fn time(seconds: i64, nanos: u64) -> SystemTime {
    let whole = Duration::from_secs(seconds.unsigned_abs());
    let time =
        if seconds < 0 { UNIX_EPOCH.checked_sub(whole) } else { UNIX_EPOCH.checked_add(whole) };
    time.and_then(|it| it.checked_add(Duration::from_nanos(nanos))).unwrap_or(UNIX_EPOCH)
}
