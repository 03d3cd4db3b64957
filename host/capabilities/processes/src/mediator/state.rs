//! What the mediator of one command keeps.

use std::collections::HashMap;
use std::fs::File;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::checkouts::Checkouts;
use super::context::Context;
use super::git_rules::Vetted;
use super::guard::Guard;
use super::tracer::Tracer;
use crate::notices::Notices;

pub(super) struct Mediator {
    pub(super) context: Arc<Context>,
    pub(super) notices: Arc<Notices>,
    pub(super) tracer: Option<Arc<Mutex<Tracer>>>,
    pub(super) guard: Guard,
    pub(super) checkouts: Checkouts,
    /// By the thread that has opened each.
    pub(super) drafts: HashMap<i32, Draft>,
    /// The workspace's folder, whose lock keeps other commands' changes out of a check.
    pub(super) lock: Option<Arc<File>>,
}

/// A file in memory, which a command takes for the file at `path`.
pub(super) struct Draft {
    pub(super) file: OwnedFd,
    pub(super) path: PathBuf,
    pub(super) kind: Vetted,
    pub(super) mode: u32,
}

impl Mediator {
    pub(super) fn new(
        context: Arc<Context>,
        notices: Arc<Notices>,
        tracer: Option<Arc<Mutex<Tracer>>>,
    ) -> Self {
        Self {
            guard: Guard::new(Arc::clone(&context)),
            lock: File::open(&*context.setup.state).ok().map(Arc::new),
            context,
            notices,
            tracer,
            checkouts: Checkouts::default(),
            drafts: HashMap::new(),
        }
    }
}
