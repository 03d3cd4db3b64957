//! The ways to confine a program.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mechanism {
    /// With the path of the program.
    Bubblewrap(PathBuf),
    Landlock,
    None,
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bubblewrap(program) => write!(f, "bubblewrap ({})", program.display()),
            Self::Landlock => f.write_str("Landlock and seccomp"),
            Self::None => f.write_str("none"),
        }
    }
}
