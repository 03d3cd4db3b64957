//! Following one command, from its start until nothing of it is left.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::mem;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use holdall_journal::SEAL_REQUEST;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Signal, kill_process};

use super::advice;
use super::input::Input;
use super::log::Log;
use super::sandbox::{Launched, News, Sandbox};
use crate::messages::{Assignment, Report, Setup};
use crate::notices::{Notices, Reporter};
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
    sandbox: &dyn Sandbox,
    reporter: &Reporter,
    mut assignment: Assignment,
    control: File,
    stopping: &PipeReader,
) {
    let folder = assignment.folder.clone();
    let launched = match Command::start(sandbox, reporter.new_notices(), &mut assignment, &folder) {
        Ok(mut command) => {
            command.follow(&control, stopping);
            command.launched.end();
            command.report(false);
            Some(command.launched)
        }
        Err(error) => {
            refuse(&folder, &error);
            None
        }
    };
    // Waiters wake now. Letting go of a tracer's watches takes the kernel some milliseconds.
    drop(control);
    reporter.send(&Report::Ended(folder.clone()));
    drop(launched);
}

struct Command<'a> {
    setup: &'a Setup,
    assignment: &'a Assignment,
    launched: Box<dyn Launched + 'a>,
    log: Log<'a>,
    input: Input,
    notices: Arc<Notices>,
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
        sandbox: &'a dyn Sandbox,
        notices: Arc<Notices>,
        assignment: &'a mut Assignment,
        folder: &'a Path,
    ) -> io::Result<Self> {
        let (mut log, text) = (Log::new(folder), mem::take(&mut assignment.program.input));
        let (input, streams) = match assignment.program.has_terminal {
            true => Input::with_terminal(text, folder, sandbox, &mut log)?,
            false => Input::with_pipes(text, sandbox, &mut log)?,
        };
        Ok(Self {
            setup: sandbox.setup(),
            launched: sandbox.launch(assignment, streams, Arc::clone(&notices))?,
            log,
            input,
            notices,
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
            let [has_news, has_request, is_stopping] = self.wait(control, stopping, wake_at);
            self.log.pump();
            self.input.feed();
            if has_news && !self.take_news() {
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

    /// Says whether the command, the FIFO and `stopping` have news.
    fn wait(&self, control: &File, stopping: &PipeReader, until: Instant) -> [bool; 3] {
        let signals = [self.launched.news(), control.as_fd()]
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

    /// False once nothing of it is left.
    fn take_news(&mut self) -> bool {
        let news = self.launched.take_news();
        if let News::Exited(code) = news {
            self.ending.get_or_insert((Status::Exited(code), Instant::now()));
            self.times_out_at = None;
        }
        !matches!(news, News::NothingLeft)
    }

    fn cancel(&mut self) {
        if self.kill_at.is_none() {
            self.ending.get_or_insert((Status::Cancelled, Instant::now()));
            (self.kill_at, self.times_out_at) = (Some(Instant::now() + GRACE), None);
            self.launched
                .processes()
                .into_iter()
                .for_each(|pid| _ = kill_process(pid, Signal::TERM));
        }
    }

    fn tick(&mut self) {
        let limit = self.setup.limits.resident_bytes;
        for (pid, described) in self.launched.larger_than(limit) {
            self.notices.add(format!(
                "The process {described} used more than {} MiB, and was killed. To allow more, the user can raise `shell.max_resident_bytes`.",
                limit >> 20
            ));
            let _ = kill_process(pid, Signal::KILL);
        }
        self.launched.renew_trace();
        self.write_summary(self.is_reported);
    }

    fn seal(&mut self) {
        self.launched.seal_trace();
        self.write_summary(self.is_reported);
    }

    /// Makes the end of the shell known, with all that it has printed and changed.
    fn report(&mut self, has_jobs: bool) {
        let status = self.ending.map_or(Status::Exited(KILLED), |(status, _)| status);
        self.log.drain();
        self.launched.seal_trace();
        if !mem::replace(&mut self.is_reported, true) && self.launched.outcome().is_some() {
            let has_failed = status != Status::Exited(0);
            let output = self.log.tail(1, SEARCHED_BYTES)
                + "\n"
                + &self.log.tail(0, if has_failed { SEARCHED_BYTES } else { 0 });
            advice::on(&output, &self.assignment.program.cwd, self.setup)
                .into_iter()
                .for_each(|it| self.notices.add(it));
        }
        self.write_summary(has_jobs);
        self.log.set_status(status);
    }

    fn write_summary(&mut self, has_jobs: bool) {
        let (has_changes, left_out) = self.launched.outcome().unwrap_or_default();
        let jobs = if has_jobs { self.launched.jobs() } else { Vec::new() };
        let summary = Summary {
            jobs: jobs.into_iter().take(MAX_NAMED_JOBS).collect(),
            notices: self.notices.all(),
            left_out,
            has_changes,
        };
        if summary != self.summary && summary.write(&self.assignment.folder).is_ok() {
            self.summary = summary;
        }
    }
}
