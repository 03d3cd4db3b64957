//! A command that the supervisor has started itself.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use holdall_base::locked;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::comparison::Comparison;
use super::family::{Family, Member};
use crate::notices::Notices;
use crate::supervisor::sandbox::{Launched, News};

/// How often it is asked whether a command's jobs have ended.
const JOBS_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Running<'a> {
    family: Arc<Mutex<Family>>,
    /// It brings the shell's exit code as one byte, and ends with the last job.
    line: UnixStream,
    has_exited: bool,
    comparison: Option<Comparison<'a>>,
    notices: Arc<Notices>,
}

impl<'a> Running<'a> {
    pub(super) fn follow(
        mut shell: Child,
        comparison: Option<Comparison<'a>>,
        notices: Arc<Notices>,
    ) -> io::Result<Self> {
        let pid = Pid::from_child(&shell);
        let family = Arc::new(Mutex::new(Family::of(pid)));
        let followed = UnixStream::pair().and_then(|(line, mut waiters)| {
            let family = Arc::clone(&family);
            let wait = move || {
                let code =
                    shell.wait().ok().and_then(|it| it.code().or(it.signal().map(|it| 128 + it)));
                let _ = code.map(|it| waiters.write_all(&[it as u8]));
                while !locked(&family).look().is_empty() {
                    thread::sleep(JOBS_INTERVAL);
                }
            };
            thread::Builder::new().spawn(wait).map(|_| line)
        });
        let line = followed.inspect_err(|_| _ = kill_process_group(pid, Signal::KILL))?;
        Ok(Self { family, line, has_exited: false, comparison, notices })
    }

    fn members(&self) -> Vec<Member> {
        locked(&self.family).look()
    }
}

impl Launched for Running<'_> {
    fn news(&self) -> BorrowedFd<'_> {
        self.line.as_fd()
    }

    fn take_news(&mut self) -> News {
        let mut code = [0];
        self.has_exited = true;
        self.line.read_exact(&mut code).map_or(News::NothingLeft, |()| News::Exited(code[0]))
    }

    fn processes(&self) -> Vec<Pid> {
        self.members().into_iter().map(|it| it.pid).collect()
    }

    fn larger_than(&self, resident_bytes: u64) -> Vec<(Pid, String)> {
        self.members()
            .into_iter()
            .filter(|it| it.resident_bytes > resident_bytes)
            .map(|it| (it.pid, it.description))
            .collect()
    }

    fn jobs(&self) -> Vec<String> {
        let members = self.members();
        let is_orphan = |member: &&Member| members.iter().all(|it| Some(it.pid) != member.parent);
        members.iter().filter(is_orphan).map(|it| it.description.clone()).collect()
    }

    fn renew_trace(&self) {
        self.comparison.iter().for_each(Comparison::renew);
    }

    /// A job may run for hours, and its changes cannot be told from the user's own. So recording ends with the shell.
    fn seal_trace(&mut self) {
        let Some(comparison) = self.comparison.as_mut().filter(|it| it.is_recording()) else {
            return;
        };
        comparison.seal(!self.has_exited);
        if self.has_exited && !self.members().is_empty() {
            self.notices.add("What its jobs change from now on cannot be undone.".into());
        }
    }

    fn outcome(&self) -> Option<(bool, Vec<String>)> {
        self.comparison.as_ref().map(Comparison::outcome)
    }

    fn end(&mut self) {
        // By group too, since a fork bomb could outrun one kill at a time.
        let kill = |&pid: &Pid| {
            kill_process_group(pid, Signal::KILL).or(kill_process(pid, Signal::KILL)).is_ok()
        };
        while self.processes().into_iter().filter(kill).count() > 0 {}
        self.comparison.iter_mut().for_each(|it| it.seal(false));
    }
}
