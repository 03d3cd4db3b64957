//! A sandbox made by bubblewrap or Landlock, in which a mediator makes each change.

mod bubblewrap;
mod choose;
mod kept;
mod overlay;
mod tree;

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use holdall_base::locked;
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, getpid, pidfd_send_signal, set_child_subreaper};

use self::kept::Kept;
use super::proxy;
use super::sandbox::{Launched, Sandbox};
use crate::channel;
use crate::environment::Variables;
use crate::launcher::{self, KeeperReport, Ready, drop_capabilities};
use crate::mediator::{Context, Tracer};
use crate::messages::{Assignment, Network, Program, Setup, Wall};
use crate::notices::{Notices, Reporter};

/// For a keeper to answer.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Mediated {
    context: Arc<Context>,
    /// Those that lead programs to the proxy.
    variables: Variables,
    launcher: Pid,
    launcher_pidfd: OwnedFd,
    /// The line to the launcher, and the keepers of the commands that are still wanted.
    keepers: Mutex<(UnixStream, HashSet<Pid>)>,
}

impl Mediated {
    pub(super) fn start(setup: Setup, reporter: Arc<Reporter>) -> io::Result<Self> {
        set_child_subreaper(Some(getpid()))?;
        overlay::enter(&setup.layers)?;
        let (line, theirs) = UnixStream::pair()?;
        // The sandbox need not show this program, since it is run by a descriptor.
        let own = rustix::fs::open("/proc/self/exe", OFlags::PATH, Mode::empty())?;
        let program = format!("/proc/self/fd/{}", own.as_raw_fd());
        let (mut command, held) = match &setup.wall {
            Wall::Bubblewrap(bwrap) => {
                let shares_network = matches!(setup.network, Network::Open);
                let (mut command, held) = bubblewrap::command(
                    bwrap,
                    &setup.view,
                    shares_network,
                    &setup.scratch.join("tmp"),
                )?;
                command.arg(program);
                (command, held)
            }
            _ => (Command::new(program), Vec::new()),
        };
        let child = command
            .arg(launcher::ROLE)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        drop((command, held, own));

        let entrances = proxy::entrances(&setup);
        let families: Vec<_> = entrances.iter().map(|it| it.is_ipv6()).collect();
        let sent =
            channel::send(&line, &setup, &[]).and_then(|()| channel::send(&line, &families, &[]));
        let grants = setup.rules.open().map_err(io::Error::other)?;
        let Some((Ready { pid }, descriptors)) = sent.ok().and_then(|()| channel::receive(&line))
        else {
            return Err(io::Error::other(
                String::from_utf8_lossy(&child.wait_with_output()?.stderr).trim(),
            ));
        };
        let mut descriptors = descriptors.into_iter();
        let (launcher_pidfd, root) =
            descriptors.next().zip(descriptors.next()).ok_or(ErrorKind::InvalidData)?;
        // The mediator acts for commands, so it must have no more rights than they do.
        if !matches!(setup.wall, Wall::None) {
            drop_capabilities()?;
        }
        let context = Arc::new(Context::new(setup, grants, root, pid, reporter)?);
        Ok(Self {
            variables: proxy::start(
                &context.setup,
                &context.reporter,
                entrances.into_iter().zip(descriptors),
                |it| context.ports.add(it),
            )?,
            context,
            launcher: tree::pid_of(&launcher_pidfd).ok_or(ErrorKind::NotFound)?,
            launcher_pidfd,
            keepers: Mutex::new((line, HashSet::new())),
        })
    }

    /// Starts a program on three streams, and gives its keeper with the line to that. A keeper that
    /// has ended already has no id.
    fn start_keeper(
        &self,
        program: &Program,
        [stdin, stdout, stderr]: [OwnedFd; 3],
    ) -> io::Result<(Option<Pid>, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(PATIENCE))?;
        // Until the keeper is known, another command's end would take it for an orphan.
        let (line, keepers) = &mut *locked(&self.keepers);
        // Without a namespace, a command can have stopped it.
        let _ = pidfd_send_signal(&self.launcher_pidfd, Signal::CONT);
        channel::send(
            line,
            program,
            &[theirs.as_fd(), stdin.as_fd(), stdout.as_fd(), stderr.as_fd()],
        )?;
        drop(theirs);
        let Some((KeeperReport::Started, pidfd)) = channel::receive(&ours) else {
            return Err(io::Error::other("the sandbox can start no more processes"));
        };
        let keeper = pidfd.first().and_then(tree::pid_of);
        keepers.extend(keeper);
        Ok((keeper, ours))
    }
}

impl Sandbox for Mediated {
    fn setup(&self) -> &Setup {
        &self.context.setup
    }

    fn open_null(&self) -> io::Result<OwnedFd> {
        Ok(self.context.namespace.open("/dev/null".as_ref(), OFlags::RDONLY)?)
    }

    fn open_terminal(&self) -> io::Result<(OwnedFd, OwnedFd)> {
        Ok(self.context.namespace.open_terminal()?)
    }

    fn launch(
        &self,
        Assignment { program, owner, .. }: &mut Assignment,
        streams: [OwnedFd; 3],
        notices: Arc<Notices>,
    ) -> io::Result<Box<dyn Launched + '_>> {
        let context = &self.context;
        context.refresh_loans();
        overlay::refresh(&context.setup.layers)?;
        program.variables.splice(0..0, self.variables.iter().cloned());
        let (keeper, line) = self.start_keeper(program, streams)?;
        let owner = owner.clone().filter(|_| !matches!(context.setup.wall, Wall::None));
        let tracer = owner.map(|owner| Mutex::new(Tracer::new(Arc::clone(context), owner)).into());
        // Whatever else has lost its keeper goes too.
        let kill = Box::new(move || {
            let (_, keepers) = &mut *locked(&self.keepers);
            keepers.retain(|it| Some(*it) != keeper);
            tree::kill_children(self.launcher, |pid| keepers.contains(&pid));
        });
        Ok(Box::new(Kept { context, keeper, line, notices, tracer, kill }))
    }

    fn breakdown(&self) -> Option<BorrowedFd<'_>> {
        Some(self.launcher_pidfd.as_fd())
    }

    fn close(&self) {
        tree::kill_children(getpid(), |_| false);
    }
}
