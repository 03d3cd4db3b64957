//! Failures, as a caller sees them.

use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

/// An expected way for a call to fail. It prints as `code: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub code: Code,
    /// The cause, then the next step.
    pub message: String,
    /// What the system would call it, where that says more than the code. A program can raise its own error by it.
    pub io_kind: Option<io::ErrorKind>,
}

macro_rules! codes {
    ($($variant:ident $name:literal,)*) => {
        /// The kind of a failure. Callers may branch on it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Code {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

codes! {
    InvalidArgument "invalid-argument",
    NotFound "not-found",
    OutsideGrant "outside-grant",
    Denied "denied",
    ReadOnly "read-only",
    Exists "exists",
    Stale "stale",
    Conflict "conflict",
    Unread "unread",
    NoMatch "no-match",
    Ambiguous "ambiguous",
    Unverified "unverified",
    Busy "busy",
    Unsupported "unsupported",
    Damaged "damaged",
    Locked "locked",
    TooLarge "too-large",
    Timeout "timeout",
    Cancelled "cancelled",
    Io "io",
    Internal "internal",
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), io_kind: None }
    }
}

impl Error {
    /// A system call on `subject` failed.
    pub fn io(subject: impl fmt::Display, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let (code, advice) = match error.kind() {
            NotFound | NotADirectory => (Code::NotFound, "Check the path."),
            PermissionDenied => (Code::Denied, "Check its permissions and its folder's."),
            ReadOnlyFilesystem => (Code::ReadOnly, "Write somewhere else."),
            StorageFull | QuotaExceeded => (Code::Io, "Free some space and try again."),
            InvalidFilename => (Code::InvalidArgument, "Use a shorter name."),
            _ => (Code::Io, "Try again once that is put right."),
        };
        code.because(format!("{subject}: {error}. {advice}")).of_kind(error.kind())
    }

    #[must_use]
    pub fn of_kind(self, kind: io::ErrorKind) -> Self {
        Self { io_kind: Some(kind), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.name(), self.message)
    }
}

impl std::error::Error for Error {}

/// Implements `From<Error>` for one generated copy of `holdall:host/types`. The host and the bundle each have their own.
#[macro_export]
macro_rules! convert_failure_type {
    ($types:ident) => {
        $crate::convert_failure_type!($types:
            InvalidArgument NotFound OutsideGrant Denied ReadOnly Exists Stale Unread NoMatch
            Ambiguous Unverified Busy Unsupported Damaged Locked TooLarge Timeout Cancelled Io);
    };
    ($types:ident: $($name:ident)*) => {
        impl From<$crate::Error> for $types::Failure {
            fn from($crate::Error { code, message, .. }: $crate::Error) -> Self {
                match code {
                    $($crate::Code::$name => Self { code: $types::Code::$name, message },)*
                    // The released enum cannot grow, so this code travels in the message.
                    $crate::Code::Conflict => {
                        Self { code: $types::Code::Stale, message: format!("conflict: {message}") }
                    }
                    _ => Self { code: $types::Code::Internal, message },
                }
            }
        }
    };
}
