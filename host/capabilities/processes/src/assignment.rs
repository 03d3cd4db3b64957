//! What the host tells a supervisor, and how that travels: its length, and then the value in postcard.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use holdall_tree::ProgramLimits;
use serde::{Deserialize, Serialize};

use crate::mechanism::Mechanism;
use crate::view::{Rule, View};

pub(crate) const ROLE: &str = "--holdall-supervise";

pub(crate) struct Assignment {
    pub(crate) scratch: PathBuf,
    pub(crate) cwd: PathBuf,
    pub(crate) mechanism: Mechanism,
    pub(crate) network: bool,
    pub(crate) limits: ProgramLimits,
    pub(crate) view: View,
    pub(crate) variables: Vec<(OsString, OsString)>,
    /// The program, then its arguments.
    pub(crate) command: Vec<OsString>,
}

/// An [`Assignment`] with its paths as `OsString`s, since serde refuses a path that is not UTF-8.
#[derive(Serialize, Deserialize)]
struct Message {
    scratch: OsString,
    cwd: OsString,
    bubblewrap: Option<OsString>,
    is_landlock: bool,
    network: bool,
    /// Processes, bytes of memory, and bytes of a file.
    limits: (u64, u64, u64),
    view: Vec<(OsString, Rule)>,
    variables: Vec<(OsString, OsString)>,
    command: Vec<OsString>,
}

impl Assignment {
    pub(crate) fn send(self, mut output: impl Write) -> io::Result<()> {
        let Self { scratch, cwd, mechanism, network, limits, view, variables, command } = self;
        let message = Message {
            scratch: scratch.into(),
            cwd: cwd.into(),
            is_landlock: mechanism == Mechanism::Landlock,
            bubblewrap: match mechanism {
                Mechanism::Bubblewrap(program) => Some(program.into()),
                _ => None,
            },
            network,
            limits: (limits.processes, limits.memory_bytes, limits.file_bytes),
            view: view.0.into_iter().map(|(path, rule)| (path.into(), rule)).collect(),
            variables,
            command,
        };
        let body = postcard::to_stdvec(&message).map_err(io::Error::other)?;
        output.write_all(&[&body.len().to_ne_bytes()[..], &body].concat())
    }

    /// None if the input ends first.
    pub(crate) fn receive(mut input: impl Read) -> Option<Self> {
        let mut length = [0; size_of::<usize>()];
        input.read_exact(&mut length).ok()?;
        let mut body = vec![0; usize::from_ne_bytes(length)];
        input.read_exact(&mut body).ok()?;
        let message: Message = postcard::from_bytes(&body).ok()?;
        let mut limits = ProgramLimits::default();
        (limits.processes, limits.memory_bytes, limits.file_bytes) = message.limits;
        Some(Self {
            scratch: message.scratch.into(),
            cwd: message.cwd.into(),
            mechanism: match message.bubblewrap {
                Some(program) => Mechanism::Bubblewrap(program.into()),
                None if message.is_landlock => Mechanism::Landlock,
                None => Mechanism::None,
            },
            network: message.network,
            limits,
            view: View(message.view.into_iter().map(|(path, rule)| (path.into(), rule)).collect()),
            variables: message.variables,
            command: message.command,
        })
    }
}
