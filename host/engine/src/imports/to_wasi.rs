//! The tree's values and errors, as WASI's.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use holdall_base::{Code, Error};
use holdall_tree::{Kind, Stat};
use wasmtime_wasi::p2::FsError;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Datetime, DescriptorStat, DescriptorType, ErrorCode, MetadataHashValue,
};

pub(super) fn wasi_stat(stat: &Stat) -> DescriptorStat {
    let datetime =
        |it: Duration| Datetime { seconds: it.as_secs(), nanoseconds: it.subsec_nanos() };
    // WASI has no time before 1970.
    let since_1970 = |time: SystemTime| time.duration_since(UNIX_EPOCH).ok().map(datetime);
    DescriptorStat {
        type_: wasi_type(stat.kind),
        link_count: stat.links,
        size: stat.size(),
        data_access_timestamp: since_1970(stat.accessed),
        data_modification_timestamp: since_1970(stat.modified),
        status_change_timestamp: Some(datetime(Duration::from_nanos(stat.stamp.changed))),
    }
}

/// A guest's C library takes this for the inode number.
pub(super) fn identity_hash(stat: &Stat) -> MetadataHashValue {
    let hash = |half: u8| {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((half, stat.stamp.identity))
    };
    MetadataHashValue { lower: hash(0), upper: hash(1) }
}

pub(super) fn wasi_type(kind: Kind) -> DescriptorType {
    match kind {
        Kind::File => DescriptorType::RegularFile,
        Kind::Folder => DescriptorType::Directory,
        Kind::Link => DescriptorType::SymbolicLink,
        Kind::Fifo => DescriptorType::Fifo,
        Kind::Socket => DescriptorType::Socket,
        Kind::Device => DescriptorType::CharacterDevice,
    }
}

pub(super) fn code(error: Error) -> FsError {
    FsError::from(match error.code {
        Code::NotFound => ErrorCode::NoEntry,
        Code::Denied => ErrorCode::Access,
        Code::OutsideGrant => ErrorCode::NotPermitted,
        Code::ReadOnly => ErrorCode::ReadOnly,
        Code::Unsupported => ErrorCode::Unsupported,
        Code::InvalidArgument => ErrorCode::Invalid,
        Code::TooLarge => ErrorCode::Quota,
        _ => ErrorCode::Io,
    })
}
