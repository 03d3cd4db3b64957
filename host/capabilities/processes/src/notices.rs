//! Telling a command's caller, and the host, where the sandbox was in the way.

use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, Weak};

use holdall_base::locked;

use crate::channel;
use crate::messages::{Connection, Report};

const MAX_NOTICES: usize = 6;
const MAX_NOTICE_BYTES: usize = 600;

/// The first few sentences about one command.
#[derive(Default)]
pub(crate) struct Notices(Mutex<Vec<String>>);

impl Notices {
    pub(crate) fn add(&self, mut notice: String) {
        notice.truncate(notice.floor_char_boundary(MAX_NOTICE_BYTES));
        let mut all = locked(&self.0);
        if all.len() < MAX_NOTICES && !all.contains(&notice) {
            all.push(notice);
        }
    }

    pub(crate) fn all(&self) -> Vec<String> {
        locked(&self.0).clone()
    }
}

pub(crate) struct Reporter {
    host: Mutex<UnixStream>,
    /// Those of the commands that are running.
    notices: Mutex<Vec<Weak<Notices>>>,
}

impl Reporter {
    pub(crate) fn new(host: UnixStream) -> Self {
        Self { host: Mutex::new(host), notices: Mutex::default() }
    }

    pub(crate) fn send(&self, report: &Report) {
        // If the host has gone, its commands are being cancelled.
        let _ = channel::send(&locked(&self.host), report, &[]);
    }

    pub(crate) fn new_notices(&self) -> Arc<Notices> {
        let (notices, mut all) = (Arc::default(), locked(&self.notices));
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(&notices));
        notices
    }

    /// The proxy cannot tell which of a session's commands has called, so all hear of a refusal.
    pub(crate) fn connection(&self, target: String, refusal: Option<&str>) {
        if let Some(refusal) = refusal {
            locked(&self.notices)
                .iter()
                .filter_map(Weak::upgrade)
                .for_each(|it| it.add(refusal.into()));
        }
        self.send(&Report::Connection(Connection { target, is_allowed: refusal.is_none() }));
    }
}
