//! What programs may do, beyond the workspace's grants.

use std::path::PathBuf;

/// The default confines programs to the roots and the system's folders, with no network.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProgramPolicy {
    pub confinement: Confinement,
    pub network: bool,
    /// More that programs may read, such as a toolchain. The file tools do not see it.
    pub read: Vec<PathBuf>,
    /// More that programs may change, such as a package cache.
    pub write: Vec<PathBuf>,
    /// More variables: `NAME` passes the host's own on, and `NAME=value` sets one.
    pub env: Vec<String>,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confinement {
    /// bubblewrap where it works, else Landlock. With neither, nothing runs.
    #[default]
    Auto,
    Bubblewrap,
    Landlock,
    /// Programs have all the rights of the user.
    None,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Processes and threads that one command may add. The kernel exempts root.
    pub processes: u64,
    /// Writable memory for each process.
    pub memory_bytes: u64,
    /// The largest file that can be written.
    pub file_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { processes: 2048, memory_bytes: 8 << 30, file_bytes: 8 << 30 }
    }
}
