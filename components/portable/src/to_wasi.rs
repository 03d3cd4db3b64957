//! The tree's values and errors, as those of the `wasi:filesystem` that families are given.

use std::io::{self, ErrorKind};

use holdall_tree::Stat;

use crate::exports::wasi::filesystem::types::{self, ErrorCode, MetadataHashValue};

holdall_tree::convert_to_wasi!(types);

impl From<Stat> for types::DescriptorStat {
    fn from(stat: Stat) -> Self {
        wasi_stat(&stat)
    }
}

impl From<Stat> for MetadataHashValue {
    fn from(stat: Stat) -> Self {
        Self { lower: stat.stamp.identity.0, upper: stat.stamp.identity.1 }
    }
}

impl From<holdall_tree::Kind> for types::DescriptorType {
    fn from(kind: holdall_tree::Kind) -> Self {
        wasi_type(kind)
    }
}

impl From<holdall_base::Error> for ErrorCode {
    fn from(error: holdall_base::Error) -> Self {
        wasi_code(&error)
    }
}

impl From<io::Error> for ErrorCode {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::NoEntry,
            ErrorKind::PermissionDenied => Self::Access,
            ErrorKind::InvalidInput => Self::Invalid,
            ErrorKind::Unsupported => Self::Unsupported,
            _ => Self::Io,
        }
    }
}
