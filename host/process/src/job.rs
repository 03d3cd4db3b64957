//! What the host tells a supervisor, and how that travels as its arguments.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::view::{Rule, View};
use crate::{Limits, Mechanism};

pub(crate) const ROLE: &str = "--holdall-supervise";

const RULES: [(Rule, &str); 4] =
    [(Rule::Read, "read"), (Rule::Write, "write"), (Rule::Hide, "hide"), (Rule::Link, "link")];

pub(crate) struct Job {
    /// The command's own folder.
    pub(crate) folder: PathBuf,
    pub(crate) scratch: PathBuf,
    pub(crate) cwd: PathBuf,
    pub(crate) mechanism: Mechanism,
    pub(crate) network: bool,
    pub(crate) limits: Limits,
    pub(crate) view: View,
    /// The program, then its arguments.
    pub(crate) command: Vec<OsString>,
}

impl Job {
    pub(crate) fn into_arguments(self) -> Vec<OsString> {
        let mechanism = match self.mechanism {
            Mechanism::Bubblewrap(program) => program,
            Mechanism::Landlock => "landlock".into(),
            Mechanism::None => "none".into(),
        };
        let Limits { processes, memory_bytes, file_bytes, .. } = self.limits;
        let numbers = [self.network.into(), processes, memory_bytes, file_bytes];
        let mut arguments = vec![ROLE.into()];
        arguments.extend([self.folder, self.scratch, self.cwd, mechanism].map(OsString::from));
        arguments.extend(numbers.map(|number| number.to_string().into()));
        for (path, rule) in self.view.0 {
            let name = RULES.iter().filter(|(it, _)| *it == rule).map(|(_, name)| name.into());
            arguments.extend(name.chain([path.into()]));
        }
        arguments.push("--".into());
        arguments.extend(self.command);
        arguments
    }

    /// `arguments` are those after [`ROLE`].
    pub(crate) fn parse(mut arguments: impl Iterator<Item = OsString>) -> Option<Self> {
        let mut path = || arguments.next().map(PathBuf::from);
        let (folder, scratch, cwd, mechanism) = (path()?, path()?, path()?, path()?);
        let mechanism = match mechanism.to_str() {
            Some("landlock") => Mechanism::Landlock,
            Some("none") => Mechanism::None,
            _ => Mechanism::Bubblewrap(mechanism),
        };
        let mut number = || arguments.next()?.to_str()?.parse::<u64>().ok();
        let network = number()? > 0;
        let mut limits = Limits::default();
        (limits.processes, limits.memory_bytes, limits.file_bytes) =
            (number()?, number()?, number()?);
        let mut view = View::default();
        while let Some(name) = arguments.next().filter(|name| name != "--") {
            let (rule, _) = RULES.iter().find(|(_, it)| name == *it)?;
            view.0.insert(arguments.next()?.into(), *rule);
        }
        Some(Self {
            folder,
            scratch,
            cwd,
            mechanism,
            network,
            limits,
            view,
            command: arguments.collect(),
        })
    }
}
