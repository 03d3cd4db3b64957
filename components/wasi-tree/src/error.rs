//! WASI's failures, as Holdall's.

use std::{fmt, io};

use holdall_base::Error;
use wasip2::filesystem::types::ErrorCode;

/// A WASI call on `subject` failed.
pub fn failed(subject: impl fmt::Display, code: ErrorCode) -> Error {
    Error::io(subject, &io_error(code))
}

pub(crate) fn io_error(code: ErrorCode) -> io::Error {
    let kind = match code {
        ErrorCode::NoEntry | ErrorCode::NotDirectory => io::ErrorKind::NotFound,
        ErrorCode::Access | ErrorCode::NotPermitted => io::ErrorKind::PermissionDenied,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, code.name())
}
