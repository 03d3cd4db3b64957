//! The record of every call. It names paths, and never holds arguments or content.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::time::Duration;

use holdall_base::locked;
use holdall_tree::create_private_folder;
use serde::Serialize;

use crate::{Code, Touch};

const FORMAT: u32 = 1;
/// At this size the log is set aside under a dated name. Holdall deletes none.
const ROTATE_BYTES: u64 = 32 << 20;

pub(crate) struct AuditLog {
    folder: PathBuf,
    path: PathBuf,
    file: Mutex<Option<File>>,
    warning: Once,
}

/// One call that has ended, or one connection that a shell command has asked for.
#[derive(Debug)]
#[non_exhaustive]
pub struct AuditEvent<'a> {
    pub tenant: Option<&'a str>,
    /// Its first root.
    pub workspace: Option<&'a Path>,
    /// The fork of that workspace, if it was in one.
    pub fork: Option<&'a str>,
    pub session: &'a str,
    /// As it was asked for, so it may be no tool's.
    pub tool: &'a str,
    pub paths: &'a [Touch],
    /// It asked for more paths than are listed.
    pub more_paths: bool,
    pub failure: Option<Code>,
    pub duration: Duration,
}

#[derive(Serialize)]
struct Line<'a> {
    format: u32,
    at: String,
    user: u32,
    process: u32,
    workspace: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fork: Option<&'a str>,
    session: &'a str,
    tool: &'a str,
    paths: &'a [Touch],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    more_paths: bool,
    outcome: &'static str,
    duration_us: u128,
}

impl AuditLog {
    /// On a shared volume each machine has a file of its own, since appends there can collide.
    pub(crate) fn new(folder: PathBuf, is_shared: bool) -> Self {
        let machine = || rustix::system::uname().nodename().to_string_lossy().into_owned();
        let folder =
            if is_shared { folder.join(holdall_addresses::encode(&machine())) } else { folder };
        let path = folder.join("audit.jsonl");
        Self { folder, path, file: Mutex::default(), warning: Once::new() }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The call has happened by now, so a failure here is only logged.
    pub(crate) fn write(&self, record: &AuditEvent<'_>) {
        if let Err(error) = self.append(record) {
            let warn = || tracing::warn!("cannot write {}: {error}", self.path.display());
            self.warning.call_once(warn);
        }
    }

    fn append(&self, record: &AuditEvent<'_>) -> io::Result<()> {
        let mut line = serde_json::to_vec(&Line {
            format: FORMAT,
            at: format!("{:.3}", jiff::Timestamp::now()),
            user: rustix::process::getuid().as_raw(),
            process: std::process::id(),
            workspace: record.workspace.map(Path::to_string_lossy).as_deref(),
            fork: record.fork,
            session: record.session,
            tool: record.tool,
            paths: record.paths,
            more_paths: record.more_paths,
            outcome: record.failure.map_or("ok", Code::name),
            duration_us: record.duration.as_micros(),
        })?;
        line.push(b'\n');
        let mut held = locked(&self.file);
        let is_usable =
            |file: &File| file.metadata().is_ok_and(|it| it.nlink() > 0 && it.len() < ROTATE_BYTES);
        let file = match held.take().filter(is_usable) {
            Some(file) => file,
            None => self.open()?,
        };
        // One appending write, so that lines from several processes do not mix.
        held.insert(file).write_all(&line)
    }

    fn open(&self) -> io::Result<File> {
        create_private_folder(&self.folder)?;
        if fs::metadata(&self.path).is_ok_and(|it| it.len() >= ROTATE_BYTES) {
            let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.fZ");
            // Another process may have got there first.
            let _ = fs::rename(&self.path, self.folder.join(format!("audit-{now}.jsonl")));
        }
        OpenOptions::new().append(true).create(true).mode(0o600).open(&self.path)
    }
}
