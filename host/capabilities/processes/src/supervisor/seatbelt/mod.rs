//! The sandbox of macOS.
//!
//! Seatbelt decides by a profile that is fixed when a program starts, and tells nobody of its calls. So before each
//! command the supervisor takes a [census] of the roots, writes a [profile] from that and the policy, and keeps
//! [copies] of the files. A [comparison] with a later census gives the command's changes.
//!
//! All of this is built on Linux too, where tests run it with a stand-in for `sandbox-exec`.

mod census;
mod comparison;
mod copies;
mod family;
mod filters;
mod profile;
mod running;

use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Arc;

use holdall_tree::{Aliases, Grants};
use rustix::fs::{Mode, OFlags};
use rustix::net::{AddressFamily, SocketType};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use self::census::Census;
use self::comparison::Comparison;
use self::profile::Findings;
use self::running::Running;
use super::proxy;
use super::sandbox::{Launched, Sandbox};
use crate::child;
use crate::environment::Variables;
use crate::git::{Git, why_closed};
use crate::messages::{Assignment, Program, Setup, Wall};
use crate::notices::{Notices, Reporter};

/// In a command's folder.
const PROFILE: &str = "profile.sb";

/// With [`Wall::None`], it runs programs as they are.
pub(super) struct Seatbelt {
    setup: Setup,
    grants: Grants,
    aliases: Aliases,
    proxy_port: Option<u16>,
    /// Those that lead programs to the proxy.
    variables: Variables,
}

impl Seatbelt {
    pub(super) fn start(setup: Setup, reporter: &Arc<Reporter>) -> io::Result<Self> {
        let socket = |address| {
            Ok((address, rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None)?))
        };
        let sockets: Vec<_> =
            proxy::entrances(&setup).into_iter().map(socket).collect::<io::Result<_>>()?;
        let mut proxy_port = None;
        let variables = proxy::start(&setup, reporter, sockets.into_iter(), |listener| {
            listener.local_addr().map(|it| proxy_port = Some(it.port()))
        })?;
        let grants = setup.rules.open().map_err(io::Error::other)?;
        Ok(Self { setup, grants, aliases: Aliases::default(), proxy_port, variables })
    }

    fn profile(&self, census: &Census, notices: &Notices) -> io::Result<String> {
        let Self { setup, grants, .. } = self;
        let guards_history = grants.has_deny_rules() && !setup.allow_denied_in_git;
        let mut closed_repositories = Vec::new();
        for repository in census.repositories.iter().filter(|_| guards_history) {
            if let Some(notice) =
                why_closed(&Git { setup, is_wanted: &|| true }, grants, repository)
            {
                notices.add(notice);
                closed_repositories.push(&**repository);
            }
        }
        let aliases = self.aliases.of_protected_paths(grants, Aliases::MAX_FOLDERS);
        profile::write(
            setup,
            grants,
            &Findings { census, aliases, closed_repositories, proxy_port: self.proxy_port },
        )
    }

    #[expect(unsafe_code)]
    fn spawn(
        &self,
        mut command: Command,
        program: &Program,
        [stdin, stdout, stderr]: [OwnedFd; 3],
    ) -> io::Result<Child> {
        let (has_terminal, mut limits) = (program.has_terminal, self.setup.limits);
        // The kernel counts all of the user's processes against a limit.
        limits.processes = limits.processes.saturating_add(family::count_all());
        let prepare = move || {
            // macOS cannot open a pipe or a socket as close-on-exec in one step, and other threads are opening some.
            for descriptor in 3..child::OPEN_FILES as i32 {
                // SAFETY: it only sets a flag, or fails if nothing is open under that number.
                unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
            }
            child::prepare(has_terminal, limits)
        };
        // SAFETY: `prepare` only makes system calls.
        unsafe { command.pre_exec(prepare) };
        command
            .current_dir(&*program.cwd)
            .env_clear()
            .envs(self.variables.iter().chain(&program.variables).cloned());
        command.stdin(stdin).stdout(stdout).stderr(stderr).spawn()
    }
}

impl Sandbox for Seatbelt {
    fn setup(&self) -> &Setup {
        &self.setup
    }

    fn open_null(&self) -> io::Result<OwnedFd> {
        File::open("/dev/null").map(OwnedFd::from)
    }

    fn open_terminal(&self) -> io::Result<(OwnedFd, OwnedFd)> {
        let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        grantpt(&ours).and_then(|()| unlockpt(&ours))?;
        let theirs = rustix::fs::open(
            ptsname(&ours, Vec::new())?,
            OFlags::RDWR | OFlags::NOCTTY,
            Mode::empty(),
        )?;
        Ok((ours, theirs))
    }

    fn launch(
        &self,
        Assignment { folder, program, owner, .. }: &mut Assignment,
        streams: [OwnedFd; 3],
        notices: Arc<Notices>,
    ) -> io::Result<Box<dyn Launched + '_>> {
        let (first, arguments) = program.words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let (mut command, mut comparison) = (Command::new(first), None);
        if let Wall::Seatbelt(sandbox_exec) = &self.setup.wall {
            let (census, profile) = (Census::take(&self.setup, &self.grants), folder.join(PROFILE));
            fs::write(&profile, self.profile(&census, &notices)?)?;
            command = Command::new(&**sandbox_exec);
            command.arg("-f").arg(profile).arg(first);
            let start = |owner| {
                Comparison::start(&self.setup, &self.grants, owner, census, Arc::clone(&notices))
            };
            comparison = owner.clone().map(start).transpose()?;
        }
        command.args(arguments);
        Ok(Box::new(Running::follow(self.spawn(command, program, streams)?, comparison, notices)?))
    }
}
