//! Starting a session, or joining one.

use std::process;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use holdall_journal::SUBAGENT;

use crate::{Code, Result, Session, Workspace};

const MAX_SESSION_NAME_BYTES: usize = 200;

impl Workspace {
    /// Joins the session of that name, or starts it.
    pub fn session(&self, name: &str) -> Result<Session> {
        if !(1..=MAX_SESSION_NAME_BYTES).contains(&name.len())
            || name.contains(|it: char| it.is_control() || SUBAGENT.trim().contains(it))
        {
            return Err(Code::InvalidArgument.because(format!(
                "a session's name must have 1 to {MAX_SESSION_NAME_BYTES} bytes, and no control character or ›."
            )));
        }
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
