//! Starting a session, or joining one.

use std::process;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Result, Session, Workspace};

impl Workspace {
    /// Joins the session of that name, or starts it.
    pub fn session(&self, name: &str) -> Result<Session> {
        holdall_journal::check_session_name(name)?;
        Ok(Session::new(self.clone(), name.into()))
    }

    /// Starts a session with a name of its own.
    pub fn new_session(&self) -> Session {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let now = jiff::Timestamp::now();
        let unique = format!("{now} {} {}", process::id(), STARTED.fetch_add(1, Relaxed));
        let tag = blake3::hash(unique.as_bytes()).to_hex();
        Session::new(self.clone(), format!("{}-{}", now.strftime("%Y%m%d-%H%M%S"), &tag[..8]))
    }
}
