//! What the host and a supervisor tell each other. Both are the same program, so none of it has a version.

use std::ffi::OsString;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use holdall_journal::TraceOwner;
use holdall_tree::{Description, Layer, ProgramLimits};
use serde::{Deserialize, Serialize};

use crate::hosts::AllowedHosts;
use crate::view::View;

/// The first argument of a helper that is to be a supervisor.
pub(crate) const ROLE: &str = "--holdall-supervise";

/// A path that serde takes even if it is not UTF-8.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RawPath(OsString);

impl Deref for RawPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl From<PathBuf> for RawPath {
    fn from(path: PathBuf) -> Self {
        Self(path.into())
    }
}

/// One sandbox. It is a supervisor's first message.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) wall: Wall,
    pub(crate) view: View,
    pub(crate) network: Network,
    pub(crate) limits: ProgramLimits,
    pub(crate) rules: Description,
    /// Those of the fork that it is in.
    pub(crate) layers: Vec<Layer>,
    /// Something that the view shows must not be read, so every open goes through the mediator.
    pub(crate) has_secrets: bool,
    /// The workspace's own folder, which commands cannot reach.
    pub(crate) state: RawPath,
    /// The session's folder for temporary files.
    pub(crate) scratch: RawPath,
    /// What programs have for `TMPDIR`. It leads to `tmp` in that folder.
    pub(crate) tmp: RawPath,
    /// Under Seatbelt: the folder for copies of the roots' files as they were before a command.
    pub(crate) copies: Option<RawPath>,
    /// A `git` that no tool could have written.
    pub(crate) git: Option<RawPath>,
    /// The repository of a root that is a linked worktree or a submodule.
    pub(crate) outer_git_dir: Option<RawPath>,
    pub(crate) allow_denied_in_git: bool,
    pub(crate) home: Option<PrivateHome>,
    /// How much replaced content one command may add to history.
    pub(crate) history_bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Wall {
    Bubblewrap(RawPath),
    Landlock,
    Seatbelt(RawPath),
    None,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Network {
    /// The host's own.
    Open,
    /// A loopback for the session, and a proxy.
    Proxied(AllowedHosts),
    None,
}

/// The folder that commands have for a home.
#[derive(Serialize, Deserialize)]
pub(crate) struct PrivateHome {
    pub(crate) path: RawPath,
    /// The user's, which it stands for.
    pub(crate) real: RawPath,
    pub(crate) loans: Vec<Loan>,
}

/// A link in the private home to something of the user's. Writing through it changes a private copy.
#[derive(Serialize, Deserialize)]
pub(crate) struct Loan {
    pub(crate) link: RawPath,
    pub(crate) real: RawPath,
    /// Programs write in it all the time.
    pub(crate) is_cache: bool,
}

/// One command. The supervisor's end of its FIFO comes with it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub(crate) folder: RawPath,
    pub(crate) program: Program,
    /// None for an errand, whose changes are not journalled and whose jobs end with it.
    pub(crate) owner: Option<TraceOwner>,
    pub(crate) timeout_ms: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Program {
    /// Its path, then its arguments.
    pub(crate) words: Vec<OsString>,
    pub(crate) cwd: RawPath,
    /// Later ones override earlier ones.
    pub(crate) variables: Vec<(OsString, OsString)>,
    pub(crate) input: Vec<u8>,
    pub(crate) has_terminal: bool,
}

/// From a supervisor.
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    /// Nothing of the command in this folder runs any more.
    Ended(RawPath),
    Connection(Connection),
}

/// A command has asked for a connection to a host.
#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Connection {
    /// As `host:port`.
    pub target: String,
    pub is_allowed: bool,
}

impl Setup {
    /// Whether the mediator hears of the opens that only read. Under Landlock it supplies `/proc` and terminals.
    pub(crate) fn mediates_reads(&self) -> bool {
        self.has_secrets || matches!(self.wall, Wall::Landlock)
    }

    /// Whether the mediator makes TCP connections, since the sandbox has no network of its own.
    pub(crate) fn mediates_sockets(&self) -> bool {
        matches!((&self.wall, &self.network), (Wall::Landlock, Network::Proxied(_)))
    }
}
