//! Failures.

use std::{fmt, io};

use wasip2::filesystem::types::ErrorCode;

pub type Result<T> = std::result::Result<T, Error>;
pub type Interrupt<'a> = &'a (dyn Fn() -> Result<()> + Sync);

#[derive(Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

/// The codes of `holdall:host/types` that can arise here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    InvalidArgument,
    NotFound,
    OutsideGrant,
    Denied,
    Exists,
    Stale,
    Unsupported,
    TooLarge,
    Io,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }
}

impl Error {
    pub fn io(subject: impl fmt::Display, error: &io::Error) -> Self {
        let (code, advice) = match error.kind() {
            io::ErrorKind::NotFound => (Code::NotFound, "Check the path."),
            io::ErrorKind::PermissionDenied => {
                (Code::Denied, "Check its permissions and its folder's.")
            }
            _ => (Code::Io, "Try again once that is put right."),
        };
        code.because(format!("{subject}: {error}. {advice}"))
    }

    pub fn wasi(subject: impl fmt::Display, code: ErrorCode) -> Self {
        Self::io(subject, &io_error(code))
    }
}

pub(crate) fn io_error(code: ErrorCode) -> io::Error {
    let kind = match code {
        ErrorCode::NoEntry | ErrorCode::NotDirectory => io::ErrorKind::NotFound,
        ErrorCode::Access | ErrorCode::NotPermitted => io::ErrorKind::PermissionDenied,
        _ => io::ErrorKind::Other,
    };
    io::Error::new(kind, code.name())
}
