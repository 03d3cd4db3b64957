//! What the host tells a supervisor, and how that travels: a length, then words that end in NUL.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::view::{Rule, View};
use crate::{Mechanism, ProgramLimits};

pub(crate) const ROLE: &str = "--holdall-supervise";

const RULES: [(Rule, &str); 4] =
    [(Rule::Read, "read"), (Rule::Write, "write"), (Rule::Hide, "hide"), (Rule::Link, "link")];

pub(crate) struct Job {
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

impl Job {
    /// No word may hold a NUL. One that does is cut there, as the system would cut it.
    pub(crate) fn encode(self) -> Vec<u8> {
        let mechanism = match self.mechanism {
            Mechanism::Bubblewrap(program) => program,
            Mechanism::Landlock => "landlock".into(),
            Mechanism::None => "none".into(),
        };
        let ProgramLimits { processes, memory_bytes, file_bytes, .. } = self.limits;
        let numbers = [self.network.into(), processes, memory_bytes, file_bytes];
        let mut words = Vec::from([self.scratch, self.cwd, mechanism].map(OsString::from));
        words.extend(numbers.map(|number| number.to_string().into()));
        for (path, rule) in self.view.0 {
            let name = RULES.iter().filter(|(it, _)| *it == rule).map(|(_, name)| name.into());
            words.extend(name.chain([path.into()]));
        }
        words.extend(
            self.variables.into_iter().flat_map(|(name, value)| ["set".into(), name, value]),
        );
        words.push("--".into());
        words.extend(self.command);
        let ended = |word: &OsString| {
            [word.as_bytes().split(|&byte| byte == 0).next().unwrap_or_default(), &[0]].concat()
        };
        let body: Vec<u8> = words.iter().flat_map(ended).collect();
        [&body.len().to_ne_bytes()[..], &body].concat()
    }

    /// None if the input ends first.
    pub(crate) fn receive(mut input: impl Read) -> Option<Self> {
        let mut length = [0; size_of::<usize>()];
        input.read_exact(&mut length).ok()?;
        let mut body = vec![0; usize::from_ne_bytes(length)];
        input.read_exact(&mut body).ok()?;
        let words = body.strip_suffix(&[0])?.split(|&byte| byte == 0);
        let mut words = words.map(|word| OsStr::from_bytes(word).to_owned());

        let mut path = || words.next().map(PathBuf::from);
        let (scratch, cwd, mechanism) = (path()?, path()?, path()?);
        let mechanism = match mechanism.to_str() {
            Some("landlock") => Mechanism::Landlock,
            Some("none") => Mechanism::None,
            _ => Mechanism::Bubblewrap(mechanism),
        };
        let mut number = || words.next()?.to_str()?.parse::<u64>().ok();
        let (network, mut limits) = (number()? > 0, ProgramLimits::default());
        (limits.processes, limits.memory_bytes, limits.file_bytes) =
            (number()?, number()?, number()?);
        let (mut view, mut variables) = (View::default(), Vec::new());
        while let Some(kind) = words.next().filter(|word| word != "--") {
            match RULES.iter().find(|(_, name)| kind == *name) {
                Some((rule, _)) => view.0.extend([(words.next()?.into(), *rule)]),
                None => variables.push((words.next()?, words.next()?)),
            }
        }
        Some(Self {
            scratch,
            cwd,
            mechanism,
            network,
            limits,
            view,
            variables,
            command: words.collect(),
        })
    }
}
