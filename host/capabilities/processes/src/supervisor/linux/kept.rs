//! A command that runs under a keeper.

use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};

use holdall_base::locked;
use rustix::process::Pid;

use super::tree;
use crate::channel;
use crate::launcher::KeeperReport;
use crate::mediator::{self, Context, Tracer};
use crate::notices::Notices;
use crate::supervisor::sandbox::{Launched, News};

pub(super) struct Kept<'a> {
    pub(super) context: &'a Arc<Context>,
    /// None if it had ended before its id could be found.
    pub(super) keeper: Option<Pid>,
    /// It brings the keeper's reports.
    pub(super) line: UnixStream,
    pub(super) notices: Arc<Notices>,
    pub(super) tracer: Option<Arc<Mutex<Tracer>>>,
    /// Kills the keeper and all below it.
    pub(super) kill: Box<dyn Fn() + 'a>,
}

impl Launched for Kept<'_> {
    fn news(&self) -> BorrowedFd<'_> {
        self.line.as_fd()
    }

    fn take_news(&mut self) -> News {
        match channel::receive(&self.line) {
            Some((KeeperReport::Filtered, mut listener)) => {
                let (context, notices) = (Arc::clone(self.context), Arc::clone(&self.notices));
                match listener
                    .pop()
                    .map(|it| mediator::start(context, it, notices, self.tracer.clone()))
                {
                    Some(Ok(())) => News::StillRunning,
                    _ => News::NothingLeft,
                }
            }
            Some((KeeperReport::Exited(code), _)) => News::Exited(code),
            Some((KeeperReport::Started, _)) | None => News::NothingLeft,
        }
    }

    fn processes(&self) -> Vec<Pid> {
        self.keeper.map(tree::descendants).unwrap_or_default()
    }

    fn larger_than(&self, resident_bytes: u64) -> Vec<(Pid, String)> {
        let large = self
            .processes()
            .into_iter()
            .filter(|it| tree::resident_bytes(*it) > Some(resident_bytes));
        large.map(|it| (it, tree::describe(it).unwrap_or_default())).collect()
    }

    fn jobs(&self) -> Vec<String> {
        self.keeper.into_iter().flat_map(tree::children).filter_map(tree::describe).collect()
    }

    fn renew_trace(&self) {
        self.tracer.iter().filter_map(|it| it.try_lock().ok()).for_each(|it| it.renew());
    }

    fn seal_trace(&mut self) {
        self.tracer.iter().for_each(|it| locked(it).seal());
    }

    fn outcome(&self) -> Option<(bool, Vec<String>)> {
        self.tracer.as_ref().map(|it| locked(it).outcome())
    }

    fn end(&mut self) {
        (self.kill)();
        self.tracer.iter().for_each(|it| locked(it).end());
    }
}
