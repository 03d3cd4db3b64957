//! What programs may do, beyond the workspace's grants.

use std::path::PathBuf;

/// The default confines programs to the roots, the system's folders and the user's toolchains, with no network.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProgramPolicy {
    pub confinement: Confinement,
    pub network: bool,
    /// Hosts that commands may reach without `network`: `example.com`, `*.example.com` or `host:port`.
    pub allow_hosts: Vec<String>,
    /// Commands see nothing of the user's home folder, not even the toolchains in it.
    pub hides_toolchains: bool,
    /// Commands may use a git repository whose history holds a denied file, and so can read that file.
    pub allow_denied_in_git: bool,
    /// More that programs may read, such as a toolchain. The file tools do not see it.
    pub read: Vec<PathBuf>,
    /// More that programs may change, such as a package cache.
    pub write: Vec<PathBuf>,
    /// More variables: `NAME` passes the host's own on, and `NAME=value` sets one.
    pub env: Vec<String>,
    pub limits: ProgramLimits,
    /// Tried in order, before the built-in ones.
    pub checkers: Vec<Checker>,
    /// The `holdall` command, which shell commands then find on their path.
    pub holdall: Option<PathBuf>,
}

impl ProgramPolicy {
    /// What every confined program may read.
    pub const SYSTEM_FOLDERS: &[&str] = cfg_select! {
        // Not all of /System, which has the user's files under /System/Volumes/Data.
        target_os = "macos" => &[
            "/usr", "/bin", "/sbin", "/etc", "/opt", "/nix/store", "/Applications/Xcode.app", "/Library/Apple",
            "/Library/Developer", "/Library/Frameworks", "/Library/Java",
            "/Library/Preferences/com.apple.dt.Xcode.plist", "/System/Cryptexes", "/System/Library",
            "/System/Volumes/Preboot/Cryptexes", "/var/db/dyld", "/var/db/timezone", "/var/select",
        ],
        _ => &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store"],
    };
}

/// A program that checks a file without running it. A condition that is `None` always holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checker {
    pub language: Option<String>,
    /// How the file's name ends.
    pub suffix: Option<String>,
    /// A file that must lie in the file's folder or above. The program then runs there.
    pub project: Option<String>,
    /// The program and its arguments, in which `{file}`, `{folder}`, `{root}` and `{ancestors}` are
    /// those of the copy, `{out}` is an empty folder, and `{cache}` is kept for the session.
    pub command: Vec<String>,
}

impl Checker {
    /// One for every file, until a condition is set.
    pub fn new(command: Vec<String>) -> Self {
        Self { language: None, suffix: None, project: None, command }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confinement {
    /// bubblewrap where it works, else Landlock, and on macOS Seatbelt. With none of them, nothing runs.
    #[default]
    Auto,
    Bubblewrap,
    Landlock,
    Seatbelt,
    /// Programs have all the rights of the user.
    None,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct ProgramLimits {
    /// How many may run at once in a workspace, of those that this process started.
    pub commands: u32,
    /// Processes and threads that one command may add. The kernel exempts root.
    pub processes: u64,
    /// Writable memory that each process may map, used or not. Sanitizers map terabytes.
    pub memory_bytes: u64,
    /// Memory that each process may use. One that uses more is killed.
    pub resident_bytes: u64,
    /// The largest file that can be written.
    pub file_bytes: u64,
}

impl Default for ProgramLimits {
    fn default() -> Self {
        Self {
            commands: 32,
            processes: 2048,
            memory_bytes: u64::MAX,
            resident_bytes: 8 << 30,
            file_bytes: 8 << 30,
        }
    }
}
