//! A running sandbox, as its supervisor holds it.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use holdall_base::locked;
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, pidfd_send_signal};

use super::{bubblewrap, proxy, tree};
use crate::channel;
use crate::environment::Variables;
use crate::launcher::{self, KeeperReport, Ready, drop_capabilities};
use crate::mediator::{Context, Reporter};
use crate::messages::{Network, Program, Setup, Wall};

/// For a keeper to answer.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Sandbox {
    pub(super) context: Arc<Context>,
    /// Those that lead programs to the proxy.
    pub(super) variables: Variables,
    launcher: Pid,
    launcher_pidfd: OwnedFd,
    /// The line to the launcher, and the keepers of the commands that are still wanted.
    keepers: Mutex<(UnixStream, HashSet<Pid>)>,
}

impl Sandbox {
    pub(super) fn start(setup: Setup, host: UnixStream) -> io::Result<Self> {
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
        let context = Arc::new(Context::new(setup, grants, root, pid, Reporter::new(host))?);
        Ok(Self {
            variables: proxy::start(&context, entrances.into_iter().zip(descriptors))?,
            context,
            launcher: tree::pid_of(&launcher_pidfd).ok_or(ErrorKind::NotFound)?,
            launcher_pidfd,
            keepers: Mutex::new((line, HashSet::new())),
        })
    }

    /// It becomes readable when the launcher has ended.
    pub(super) fn end_of_launcher(&self) -> BorrowedFd<'_> {
        self.launcher_pidfd.as_fd()
    }

    /// Starts a program on three streams, and gives its keeper with the line to that. A keeper that
    /// has ended already has no id.
    pub(super) fn launch(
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

    /// Kills what is left of a command, and whatever else has lost its keeper.
    pub(super) fn end(&self, keeper: Option<Pid>) {
        let (_, keepers) = &mut *locked(&self.keepers);
        keepers.retain(|it| Some(*it) != keeper);
        tree::kill_children(self.launcher, |pid| keepers.contains(&pid));
    }
}
