//! Following one command, from its start until nothing of it is left.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::mem;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use holdall_base::locked;
use holdall_journal::SEAL_REQUEST;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};

use super::input::Input;
use super::log::Log;
use super::sandbox::Sandbox;
use super::{advice, overlay, tree};
use crate::channel;
use crate::launcher::KeeperReport;
use crate::mediator::{self, Notices, Tracer};
use crate::messages::{Assignment, Report, Wall};
use crate::process::INPUT_REQUEST;
use crate::record::Status;
use crate::summary::Summary;

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// What is still running this long after the shell has ended counts as a job.
const LINGERING: Duration = Duration::from_millis(40);
/// How often memory is looked at, and the summary brought up to date.
const TICK: Duration = Duration::from_millis(500);
/// What a shell gives for a command that it cannot run, and for one that was killed.
const CANNOT_RUN: u8 = 126;
const KILLED: u8 = 137;
const MAX_NAMED_JOBS: usize = 10;
/// How much of the end of a stream is searched for failures that the sandbox caused.
const SEARCHED_BYTES: u64 = 16 << 10;

pub(super) fn refuse(folder: &Path, error: &io::Error) {
    let mut log = Log::new(folder);
    log.append(1, format!("holdall: cannot run the command: {error}\n").as_bytes());
    log.set_status(Status::Exited(CANNOT_RUN));
}

/// It is cancelled when `stopping` ends.
pub(super) fn run(
    sandbox: &Sandbox,
    mut assignment: Assignment,
    control: File,
    stopping: &PipeReader,
) {
    let folder = assignment.folder.clone();
    let tracer = match Command::start(sandbox, &mut assignment, &folder) {
        Ok(mut command) => {
            command.follow(&control, stopping);
            command.finish()
        }
        Err(error) => {
            refuse(&folder, &error);
            None
        }
    };
    // Waiters wake now. Letting go of the tracer's watches takes the kernel some milliseconds.
    drop(control);
    sandbox.context.reporter.send(&Report::Ended(folder));
    drop(tracer);
}

struct Command<'a> {
    sandbox: &'a Sandbox,
    assignment: &'a Assignment,
    keeper: Option<Pid>,
    line: UnixStream,
    log: Log<'a>,
    input: Input,
    notices: Arc<Notices>,
    tracer: Option<Arc<Mutex<Tracer>>>,
    /// As it was last written.
    summary: Summary,
    /// How its shell has ended, and when.
    ending: Option<(Status, Instant)>,
    is_reported: bool,
    times_out_at: Option<Instant>,
    kill_at: Option<Instant>,
}

impl<'a> Command<'a> {
    fn start(
        sandbox: &'a Sandbox,
        assignment: &'a mut Assignment,
        folder: &'a Path,
    ) -> io::Result<Self> {
        let (context, mut log, program) =
            (&sandbox.context, Log::new(folder), &mut assignment.program);
        context.refresh_loans();
        overlay::refresh(&context.setup.layers)?;
        let (input, streams) = match program.has_terminal {
            true => Input::with_terminal(mem::take(&mut program.input), folder, context, &mut log)?,
            false => Input::with_pipes(mem::take(&mut program.input), context, &mut log)?,
        };
        program.variables.splice(0..0, sandbox.variables.iter().cloned());
        let notices = context.reporter.new_notices();
        let (keeper, line) = sandbox.launch(program, streams)?;
        let owner = assignment.owner.clone().filter(|_| !matches!(context.setup.wall, Wall::None));
        Ok(Self {
            sandbox,
            keeper,
            line,
            log,
            input,
            notices,
            tracer: owner.map(|owner| Mutex::new(Tracer::new(Arc::clone(context), owner)).into()),
            summary: Summary::default(),
            ending: None,
            is_reported: false,
            times_out_at: assignment
                .timeout_ms
                .map(|it| Instant::now() + Duration::from_millis(it.into())),
            kill_at: None,
            assignment,
        })
    }

    /// Returns once it has ended with all its jobs, or is due to be killed.
    fn follow(&mut self, mut control: &File, stopping: &PipeReader) {
        let mut next_tick = Instant::now() + TICK;
        loop {
            let report_at = self
                .ending
                .filter(|_| !self.is_reported && self.kill_at.is_none())
                .map(|(_, at)| at + LINGERING);
            let wake_at = [self.times_out_at, self.kill_at, report_at]
                .into_iter()
                .flatten()
                .fold(next_tick, Instant::min);
            let [has_report, has_request, is_stopping] = self.wait(control, stopping, wake_at);
            self.log.pump();
            self.input.feed();
            if has_report && !self.take_report() {
                return;
            }
            let mut request = [0];
            if has_request && control.read_exact(&mut request).is_ok() {
                match request[0] {
                    INPUT_REQUEST => self.input.take_typed(),
                    SEAL_REQUEST => self.seal(),
                    _ => self.cancel(),
                }
            }
            let is_past = |time: Option<Instant>| time.is_some_and(|it| it <= Instant::now());
            if let Some(limit) = self.assignment.timeout_ms.filter(|_| is_past(self.times_out_at)) {
                self.notices
                    .add(format!("It timed out, and was ended after {limit} ms (`timeout_ms`)."));
            }
            if is_past(self.kill_at) || is_past(report_at) && self.assignment.owner.is_none() {
                return;
            } else if is_stopping || is_past(self.times_out_at) {
                self.cancel();
            } else if is_past(report_at) {
                self.report(true);
            } else if is_past(Some(next_tick)) {
                self.tick();
                next_tick = Instant::now() + TICK;
            }
        }
    }

    /// Says whether the keeper, the FIFO and `stopping` have news.
    fn wait(&self, control: &File, stopping: &PipeReader, until: Instant) -> [bool; 3] {
        let signals = [self.line.as_fd(), control.as_fd()]
            .into_iter()
            .chain(self.kill_at.is_none().then(|| stopping.as_fd()));
        let mut watched: Vec<_> =
            signals.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)).collect();
        let count = watched.len();
        watched.extend(self.log.open_pipes().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        watched.extend(
            self.input.blocked_sink().map(|it| PollFd::from_borrowed_fd(it, PollFlags::OUT)),
        );
        let left =
            Timespec::try_from(until.saturating_duration_since(Instant::now())).unwrap_or_default();
        let _ = poll(&mut watched, Some(&left));
        [0, 1, 2].map(|index| index < count && !watched[index].revents().is_empty())
    }

    /// False once the keeper has gone.
    fn take_report(&mut self) -> bool {
        match channel::receive(&self.line) {
            Some((KeeperReport::Filtered, mut listener)) => {
                let (context, notices) =
                    (Arc::clone(&self.sandbox.context), Arc::clone(&self.notices));
                let started = listener
                    .pop()
                    .map(|it| mediator::start(context, it, notices, self.tracer.clone()));
                started.is_some_and(|it| it.is_ok())
            }
            Some((KeeperReport::Exited(code), _)) => {
                self.ending.get_or_insert((Status::Exited(code), Instant::now()));
                self.times_out_at = None;
                true
            }
            Some((KeeperReport::Started, _)) | None => false,
        }
    }

    fn processes(&self) -> Vec<Pid> {
        self.keeper.map(tree::descendants).unwrap_or_default()
    }

    fn cancel(&mut self) {
        if self.kill_at.is_none() {
            self.ending.get_or_insert((Status::Cancelled, Instant::now()));
            (self.kill_at, self.times_out_at) = (Some(Instant::now() + GRACE), None);
            self.processes().into_iter().for_each(|pid| _ = kill_process(pid, Signal::TERM));
        }
    }

    fn tick(&mut self) {
        let limit = self.sandbox.context.setup.limits.resident_bytes;
        for pid in self.processes().into_iter().filter(|it| tree::resident_bytes(*it) > Some(limit))
        {
            self.notices.add(format!(
                "The process {} used more than {} MiB, and was killed. To allow more, the user can raise `shell.max_resident_bytes`.",
                tree::describe(pid).unwrap_or_default(),
                limit >> 20
            ));
            let _ = kill_process(pid, Signal::KILL);
        }
        self.tracer.iter().filter_map(|it| it.try_lock().ok()).for_each(|it| it.renew());
        self.write_summary(self.is_reported);
    }

    fn seal(&mut self) {
        self.tracer.iter().for_each(|it| locked(it).seal());
        self.write_summary(self.is_reported);
    }

    /// Makes the end of the shell known, with all that it has printed and changed.
    fn report(&mut self, has_jobs: bool) {
        let status = self.ending.map_or(Status::Exited(KILLED), |(status, _)| status);
        self.log.drain();
        self.tracer.iter().for_each(|it| locked(it).seal());
        if !mem::replace(&mut self.is_reported, true) && self.tracer.is_some() {
            let has_failed = status != Status::Exited(0);
            let output = self.log.tail(1, SEARCHED_BYTES)
                + "\n"
                + &self.log.tail(0, if has_failed { SEARCHED_BYTES } else { 0 });
            advice::on(&output, &self.assignment.program.cwd, &self.sandbox.context.setup)
                .into_iter()
                .for_each(|it| self.notices.add(it));
        }
        self.write_summary(has_jobs);
        self.log.set_status(status);
    }

    fn write_summary(&mut self, has_jobs: bool) {
        let (has_changes, left_out) =
            self.tracer.as_ref().map(|it| locked(it).outcome()).unwrap_or_default();
        let jobs = self.keeper.filter(|_| has_jobs).map(tree::children).unwrap_or_default();
        let summary = Summary {
            jobs: jobs.into_iter().filter_map(tree::describe).take(MAX_NAMED_JOBS).collect(),
            notices: self.notices.all(),
            left_out,
            has_changes,
        };
        if summary != self.summary && summary.write(&self.assignment.folder).is_ok() {
            self.summary = summary;
        }
    }

    fn finish(mut self) -> Option<Arc<Mutex<Tracer>>> {
        self.sandbox.end(self.keeper);
        self.tracer.iter().for_each(|it| locked(it).end());
        self.report(false);
        self.tracer
    }
}
