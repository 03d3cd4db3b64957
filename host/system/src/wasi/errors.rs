//! WASI's failures, as the standard library's.

use std::io::{self, ErrorKind};

use wasip2::filesystem::types::ErrorCode;

pub fn io_error(code: ErrorCode) -> io::Error {
    io::Error::from(match code {
        ErrorCode::NoEntry => ErrorKind::NotFound,
        ErrorCode::NotDirectory => ErrorKind::NotADirectory,
        ErrorCode::IsDirectory => ErrorKind::IsADirectory,
        ErrorCode::Access | ErrorCode::NotPermitted => ErrorKind::PermissionDenied,
        ErrorCode::Exist => ErrorKind::AlreadyExists,
        ErrorCode::NotEmpty => ErrorKind::DirectoryNotEmpty,
        ErrorCode::ReadOnly => ErrorKind::ReadOnlyFilesystem,
        ErrorCode::InsufficientSpace => ErrorKind::StorageFull,
        ErrorCode::Quota => ErrorKind::QuotaExceeded,
        ErrorCode::NameTooLong => ErrorKind::InvalidFilename,
        ErrorCode::Invalid => ErrorKind::InvalidInput,
        ErrorCode::Unsupported => ErrorKind::Unsupported,
        other => return io::Error::other(other.name()),
    })
}
