//! What the mediators of one sandbox share.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use holdall_base::locked;
use holdall_tree::{AliasMap, Aliases, Grants};
use rustix::fs::Mode;

use super::borrowing::Borrowed;
use super::git_rules::has_rules_of_its_own;
use super::namespace::Namespace;
use super::ports::Ports;
use crate::messages::Setup;
use crate::notices::Reporter;

/// So many folders are searched for aliases at each command's first change. That takes about a millisecond.
const NEAR_FOLDERS: usize = 400;
/// The rest are searched beside a command, if that has not been done for this long.
const FAR_AGE: Duration = Duration::from_secs(5);

pub(crate) struct Context {
    pub(crate) setup: Setup,
    pub(crate) namespace: Namespace,
    pub(crate) reporter: Arc<Reporter>,
    pub(crate) ports: Ports,
    pub(super) grants: Grants,
    pub(super) borrowed: Borrowed,
    /// The supervisor's own.
    pub(super) umask: u32,
    near: Aliases,
    far: Aliases,
    last_far: Mutex<Option<(Instant, Arc<AliasMap>)>>,
}

impl Context {
    /// `root` is the sandbox's root folder, and `launcher` the id that its launcher has there.
    pub(crate) fn new(
        setup: Setup,
        grants: Grants,
        root: OwnedFd,
        launcher: i32,
        reporter: Arc<Reporter>,
    ) -> io::Result<Self> {
        let (namespace, umask) =
            (Namespace::new(&setup, root, launcher)?, rustix::process::umask(Mode::empty()));
        rustix::process::umask(umask);
        Ok(Self {
            borrowed: Borrowed::new(&setup),
            setup,
            namespace,
            reporter,
            ports: Ports::default(),
            grants,
            umask: umask.bits(),
            near: Aliases::default(),
            far: Aliases::default(),
            last_far: Mutex::default(),
        })
    }

    /// Brings into the private home what the user's caches have gained.
    pub(crate) fn refresh_loans(&self) {
        self.borrowed.refresh(&self.namespace);
    }

    /// The other names of protected paths: those near the roots as they are now, and all as they were lately.
    /// Only the user can make one.
    pub(super) fn aliases(self: &Arc<Self>) -> [Arc<AliasMap>; 2] {
        let mut last = locked(&self.last_far);
        let (searched_at, far) = last
            .get_or_insert_with(|| (Instant::now(), self.search(&self.far, Aliases::MAX_FOLDERS)));
        if searched_at.elapsed() > FAR_AGE {
            *searched_at = Instant::now();
            let context = Arc::clone(self);
            let _ = thread::Builder::new().spawn(move || {
                let found = context.search(&context.far, Aliases::MAX_FOLDERS);
                *locked(&context.last_far) = Some((Instant::now(), found));
            });
        }
        [self.search(&self.near, NEAR_FOLDERS), Arc::clone(far)]
    }

    fn search(&self, aliases: &Aliases, most_folders: usize) -> Arc<AliasMap> {
        let mut found = aliases.of_protected_paths(&self.grants, most_folders);
        found.retain(|real, _| !has_rules_of_its_own(real));
        found.into()
    }
}
