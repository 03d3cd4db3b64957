//! The ways to confine a program.

use std::fmt;
use std::path::PathBuf;

use holdall_base::{Code, Error};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mechanism {
    /// With the path of the program.
    Bubblewrap(PathBuf),
    Landlock,
    /// With the path of `sandbox-exec`.
    Seatbelt(PathBuf),
    None,
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bubblewrap(program) => write!(f, "bubblewrap ({})", program.display()),
            Self::Landlock => f.write_str("Landlock and seccomp"),
            Self::Seatbelt(program) => write!(f, "Seatbelt ({})", program.display()),
            Self::None => f.write_str("none"),
        }
    }
}

pub(crate) fn unconfined(cause: &str) -> Error {
    Code::Unsupported.because(format!("programs cannot be confined here. {cause} To run them unconfined, set `shell.confinement` to \"none\"."))
}
