//! The folders of a workspace's commands, and how long they are kept.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use holdall_journal::Journal;
use holdall_store::Retention;
use holdall_tree::{children, create_private_folder, remove_folder};
use rustix::fs::{CWD, Mode};

use crate::process::{Process, SESSION};
use crate::{replica, short_paths};

/// The latest this many commands are kept, within the retention's age and size.
const MAX_KEPT: usize = 1000;
const ID_BYTES: usize = 8;

/// A running command. While there is one, the workspace is not idle.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lease {
    pub process_id: String,
    pub session: String,
    pub started: SystemTime,
    /// Another replica runs it.
    pub is_elsewhere: bool,
}

#[derive(Clone)]
pub(crate) struct CommandLogs {
    commands: PathBuf,
    scratch: PathBuf,
    retention: Retention,
    is_shared: bool,
}

impl CommandLogs {
    pub(crate) fn new(state: &Path, retention: Retention, is_shared: bool) -> Self {
        Self {
            commands: std::path::absolute(state).unwrap_or_default().join("commands"),
            scratch: state.join(Journal::SCRATCH),
            retention,
            is_shared,
        }
    }

    /// Makes a command's folder, and gives the supervisor's end of its FIFO.
    pub(crate) fn add(&self, session: &str, has_terminal: bool) -> io::Result<(Process, File)> {
        create_private_folder(&self.commands)?;
        let mut builder = tempfile::Builder::new();
        let folder =
            builder.prefix("p").rand_bytes(ID_BYTES - 1).tempdir_in(&self.commands)?.keep();
        let process = self.at(folder);
        rustix::fs::mkfifoat(CWD, process.control_path(), Mode::RUSR | Mode::WUSR)?;
        let control = File::options().read(true).write(true).open(process.control_path())?;
        if self.is_shared {
            replica::announce(&process.folder)?;
        }
        process.claim(session, has_terminal).map(|()| (process, control))
    }

    pub(crate) fn find(&self, session: &str, id: &str) -> Option<Process> {
        let is_id = id.len() == ID_BYTES && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let process = is_id.then(|| self.at(self.commands.join(id)))?;
        (process.session()? == session).then_some(process)
    }

    /// A session's own folder for temporary files, as a real path.
    pub(crate) fn scratch(&self, session: &str) -> io::Result<PathBuf> {
        let folder = self.scratch.join(&blake3::hash(session.as_bytes()).to_hex()[..12]);
        create_private_folder(&folder)?;
        File::open(&folder)?.set_modified(SystemTime::now())?;
        folder.canonicalize()
    }

    pub(crate) fn errand_folder(&self) -> io::Result<ErrandFolder> {
        create_private_folder(&self.scratch)?;
        Ok(ErrandFolder(
            tempfile::Builder::new()
                .prefix("errand")
                .tempdir_in(self.scratch.canonicalize()?)?
                .keep(),
        ))
    }

    pub(crate) fn of_sessions(&self, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Process> {
        children(&self.commands)
            .map(|it| self.at(it))
            .filter(|it| it.session().is_some_and(|it| is_wanted(&it)))
            .collect()
    }

    pub(crate) fn leases(&self) -> Vec<Lease> {
        let running = self.all().into_iter().filter(|(_, process)| process.is_running());
        let lease = |(started, process): (_, Process)| {
            Some(Lease {
                is_elsewhere: process.runs_elsewhere(),
                session: process.session()?,
                process_id: process.id,
                started,
            })
        };
        running.filter_map(lease).collect()
    }

    /// Deletes what is too old or too much, but never the latest command or a running one.
    pub(crate) fn tidy(&self) {
        let is_old =
            |time: SystemTime| time.elapsed().is_ok_and(|age| age > self.retention.max_age);
        let mut bytes = 0;
        for (newer, (started, process)) in self.all().into_iter().enumerate() {
            let sizes = process.log_sizes();
            bytes += sizes.iter().sum::<u64>() * if sizes.contains(&0) { 1 } else { 2 };
            let is_surplus =
                newer >= MAX_KEPT || bytes > self.retention.max_bytes || is_old(started);
            if newer > 0 && is_surplus && !process.is_running() {
                let _ = remove_folder(&process.folder);
            }
        }
        let unused = children(&self.scratch).filter(|folder| modified(folder).is_some_and(is_old));
        if unused.filter(|folder| remove_folder(folder).is_ok()).count() > 0 {
            short_paths::sweep();
        }
    }

    /// Deletes all that no running command needs.
    pub(crate) fn purge(&self) -> io::Result<()> {
        let ended =
            children(&self.commands).map(|it| self.at(it)).filter(|process| !process.is_running());
        let is_idle = self.leases().is_empty();
        let scratch = children(&self.scratch).filter(|_| is_idle);
        ended.map(|process| process.folder).chain(scratch).try_for_each(|it| remove_folder(&it))?;
        short_paths::sweep();
        Ok(())
    }

    /// Latest first.
    fn all(&self) -> Vec<(SystemTime, Process)> {
        let dated = |folder: PathBuf| Some((modified(&folder.join(SESSION))?, self.at(folder)));
        let mut all: Vec<_> = children(&self.commands).filter_map(dated).collect();
        all.sort_by_key(|&(started, _)| std::cmp::Reverse(started));
        all
    }

    pub(crate) fn at(&self, folder: PathBuf) -> Process {
        let id = folder.file_name().unwrap_or_default().to_string_lossy().into();
        Process { id, folder, is_shared: self.is_shared }
    }
}

/// It is removed when this is dropped.
pub struct ErrandFolder(PathBuf);

impl ErrandFolder {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for ErrandFolder {
    fn drop(&mut self) {
        let _ = remove_folder(&self.0);
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|it| it.modified()).ok()
}
