//! The tree's values and errors, as WASI's.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use holdall_base::Error;
use holdall_tree::Stat;
use wasmtime_wasi::p2::FsError;
use wasmtime_wasi::p2::bindings::filesystem::types::{self, MetadataHashValue};

holdall_tree::convert_to_wasi!(types);

/// A guest's C library takes this for the inode number.
pub(super) fn identity_hash(stat: &Stat) -> MetadataHashValue {
    let hash = |half: u8| {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((half, stat.stamp.identity))
    };
    MetadataHashValue { lower: hash(0), upper: hash(1) }
}

pub(super) fn code(error: Error) -> FsError {
    wasi_code(&error).into()
}
