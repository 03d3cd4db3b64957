//! A workspace's providers, and the folders that they keep.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use holdall_base::{Code, Error, Result};
use holdall_journal::Journal;
use holdall_store::{Blob, Blobs};
use holdall_tree::{Mount, Sources, remove_folder, save_file};

use crate::{Address, Context, Provider, Resource};

/// Files that are built into something, by their relative paths.
pub type Packed = BTreeMap<String, String>;
type Resolve = fn(&Schemes, &Address, &Context<'_>) -> Result<Resource>;

const TIDY_EVERY: Duration = Duration::from_secs(3600);

/// Each scheme, whether any of it can be written, and what resolves it.
const SCHEMES: &[(&str, bool, Resolve)] = &[
    ("work", true, crate::work::resolve),
    ("artifact", false, crate::artifacts::resolve),
    ("skill", false, crate::skills::resolve),
    ("agent", false, crate::agents::resolve),
    ("history", false, crate::history::resolve),
    ("memory", true, crate::memory::resolve),
    ("shared", false, crate::boards::resolve),
    ("holdall", false, crate::built_in::resolve),
];

/// Making one touches no file.
pub struct Schemes {
    pub(crate) journal: Arc<Journal>,
    pub(crate) blobs: Option<Box<dyn Blobs>>,
    pub(crate) sources: Sources,
    pub(crate) cache: PathBuf,
    pub(crate) plugins: Box<PluginSkills>,
    /// A session's commands, each with its log if that has begun.
    pub(crate) logs: Box<Logs>,
    max_age: Duration,
    tidied: Mutex<Option<Instant>>,
}

/// The `skills` folder of each plugin that has one now.
type PluginSkills = dyn Fn() -> Vec<(String, Packed)> + Send + Sync;
type Logs = dyn Fn(&str) -> Vec<(String, Option<PathBuf>)> + Send + Sync;

struct Scheme {
    schemes: Arc<Schemes>,
    takes_changes: bool,
    resolve: Resolve,
}

impl Provider for Scheme {
    fn resolve(&self, address: &Address, context: &Context<'_>) -> Result<Resource> {
        if address.fragment().is_some() && address.scheme() != "agent" {
            return Err(Code::InvalidArgument.because(format!(
                "{address} has a `#`, which only agent:// takes. In a name, write it as %23."
            )));
        }
        (self.resolve)(&self.schemes, address, context)
    }

    fn takes_changes(&self) -> bool {
        self.takes_changes
    }
}

impl Schemes {
    /// `cache` is for the files that are built in. A session's files go once it has been idle for `max_age`.
    pub fn new(
        journal: Arc<Journal>,
        sources: Sources,
        cache: PathBuf,
        plugins: Box<PluginSkills>,
        logs: Box<Logs>,
        max_age: Duration,
    ) -> Self {
        Self {
            blobs: journal.artifact_blobs(),
            journal,
            sources,
            cache,
            plugins,
            logs,
            max_age,
            tidied: Mutex::default(),
        }
    }

    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The default for each scheme.
    pub fn providers(self: &Arc<Self>) -> impl Iterator<Item = (String, Arc<dyn Provider>)> {
        SCHEMES.iter().map(|&(name, takes_changes, resolve)| {
            (
                name.into(),
                Arc::new(Scheme { schemes: Arc::clone(self), takes_changes, resolve }) as _,
            )
        })
    }

    /// All that a session may have changed.
    pub fn writable_mounts(&self, session: &str) -> Vec<Mount> {
        self.work(session).into_iter().chain(self.memory_folders()).collect()
    }

    /// Erases all that sessions have stored. The user's own folders stay.
    pub fn purge(&self) -> Result<()> {
        // A fork's are its workspace's.
        if self.journal.fork_name().is_some() {
            return Ok(());
        }
        self.blobs.iter().try_for_each(|blobs| blobs.clear(""))?;
        remove_folder(&self.journal.files_dir())
            .and_then(|()| remove_folder(&self.artifact_copies()))
            .map_err(|error| Error::io("cannot erase the sessions' files", &error))
    }

    /// One of the workspace's own folders.
    pub(crate) fn folder(&self, name: &str) -> PathBuf {
        self.journal.files_dir().join(name)
    }

    pub(crate) fn session_folder(&self, session: &str, name: &str) -> PathBuf {
        self.folder("sessions").join(session_key(session)).join(name)
    }

    /// Holds each session's copy of what it has in the bucket.
    pub(crate) fn artifact_copies(&self) -> PathBuf {
        self.cache.join("artifacts").join(self.journal.key())
    }

    /// Marks a session as in use. Now and then, those that have been idle too long are dropped.
    pub(crate) fn touch(&self, session: &str) {
        let _ = File::open(self.session_folder(session, ""))
            .and_then(|it| it.set_modified(SystemTime::now()));
        let mut tidied = holdall_base::locked(&self.tidied);
        if tidied.is_none_or(|at| at.elapsed() > TIDY_EVERY) {
            *tidied = Some(Instant::now());
            drop(tidied);
            let is_idle = |entry: &fs::DirEntry| {
                entry
                    .metadata()
                    .and_then(|it| it.modified())
                    .is_ok_and(|it| it.elapsed().is_ok_and(|age| age > self.max_age))
            };
            for idle in fs::read_dir(self.folder("sessions"))
                .into_iter()
                .flatten()
                .flatten()
                .filter(is_idle)
            {
                let key = idle.file_name();
                if self.blobs.iter().all(|blobs| blobs.clear(&key.to_string_lossy()).is_ok()) {
                    let _ = remove_folder(&idle.path())
                        .and(remove_folder(&self.artifact_copies().join(key)));
                }
            }
        }
    }
}

pub(crate) fn session_key(session: &str) -> String {
    blake3::hash(session.as_bytes()).to_hex()[..32].into()
}

/// The files at or under a path in one of the host's own folders, named from that folder.
pub(crate) fn files_in(folder: &Path, relative: &Path) -> Vec<Blob> {
    let path = folder.join(relative);
    match fs::metadata(&path) {
        Ok(about) if about.is_file() => {
            let modified = about.modified().unwrap_or(SystemTime::UNIX_EPOCH);
            vec![Blob { name: relative.to_string_lossy().into(), bytes: about.len(), modified }]
        }
        _ => {
            names_in(&path).iter().flat_map(|name| files_in(folder, &relative.join(name))).collect()
        }
    }
}

/// Writes a file whole or not at all.
pub(crate) fn store(path: &Path, bytes: &[u8]) -> Result<()> {
    save_file(path, bytes).map_err(|error| Error::io("cannot write to the state folder", &error))
}

/// The names in one of the host's own folders, in order.
pub(crate) fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .map(|it| it.file_name().to_string_lossy().into())
        .filter(|it: &String| !it.starts_with(".holdall-"))
        .collect();
    names.sort();
    names
}

/// For a name that becomes that of a file, and a part of an address.
pub fn check_name(name: &str, of: &str) -> Result<()> {
    let is_plain = name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
    if is_plain && (1..=100).contains(&name.len()) && !name.starts_with('.') {
        return Ok(());
    }
    Err(Code::InvalidArgument.because(format!("the name of {of} must be 1 to 100 letters, digits, `-`, `_` or `.`, and not start with a dot.")))
}
