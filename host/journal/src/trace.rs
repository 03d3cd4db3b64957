//! Traces: what a command has changed, on its way into the journal.
//!
//! A supervisor cannot wait for a store before each change, and may outlive its host. So it appends to a
//! folder of its own, and *seals* that when the command ends or when it is asked to. Any process of the
//! workspace then makes a change of it.
//!
//! The folder has `entries`, which are [`Entry`] values in postcard, one after another, and `contents`, which
//! is the replaced content. Its writer holds a lock on `entries`, and at the end adds an empty `sealed`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use holdall_store::FileState;
use holdall_tree::{create_private_folder, remove_folder};
use serde::{Deserialize, Serialize};

use crate::contested::contested;

/// In a workspace's folder. The number is the version of the format.
pub(crate) const FOLDER: &str = "traces-1";
const ENTRIES: &str = "entries";
const CONTENTS: &str = "contents";
const SEALED: &str = "sealed";
/// On a volume that machines share, a lock may not be seen by all. A trace is then live for this long after
/// its last [`TraceWriter::renew`].
const SILENCE: Duration = Duration::from_secs(30);
/// Written to a command's FIFO, it asks for the trace to be sealed.
pub const SEAL_REQUEST: u8 = b's';

/// Whose changes a trace has.
#[derive(Clone, Serialize, Deserialize)]
pub struct TraceOwner {
    pub session: String,
    /// The tool that started the command.
    pub tool: String,
    pub command: String,
    /// The FIFO that takes [`SEAL_REQUEST`].
    pub control: OsString,
}

#[derive(Serialize, Deserialize)]
enum Entry {
    Owner(TraceOwner),
    /// What was at a path before the command first changed it, and where in `contents` its content is.
    Before(OsString, Option<FileState>, Extent),
    After(OsString, Option<FileState>),
    /// The path is to be no part of the change.
    Dropped(OsString),
    /// The trace will have every change since this time, whoever has made it.
    ComparesSince(SystemTime),
}

/// An offset and a length.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Extent(u64, usize);

/// Contents, one after another in a file.
pub struct Pack {
    file: File,
    length: u64,
}

impl Pack {
    pub fn new(file: File) -> Self {
        Self { file, length: 0 }
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Extent> {
        self.file.write_all_at(bytes, self.length)?;
        self.length += bytes.len() as u64;
        Ok(Extent(self.length - bytes.len() as u64, bytes.len()))
    }

    pub fn get(&self, Extent(offset, length): Extent) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, offset).map(|()| bytes)
    }
}

pub struct TraceWriter {
    folder: PathBuf,
    entries: File,
    entries_length: u64,
    contents: Pack,
}

impl TraceWriter {
    /// `state` is the workspace's own folder.
    pub fn create(state: &Path, owner: &TraceOwner) -> io::Result<Self> {
        let all = state.join(FOLDER);
        create_private_folder(&all)?;
        let folder = tempfile::Builder::new().prefix(&owner.command).tempdir_in(all)?.keep();
        let create = |name| {
            File::options()
                .read(true)
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(folder.join(name))
        };
        let (contents, entries) = (Pack::new(create(CONTENTS)?), create(ENTRIES)?);
        // Some network file systems have no locks.
        let _ = entries.lock();
        let mut writer = Self { folder, entries, entries_length: 0, contents };
        writer.append(&[Entry::Owner(owner.clone())]).map(|()| writer)
    }

    /// For a supervisor that does not hear a command's calls, and compares the roots with how they were `since`.
    pub fn for_comparison(state: &Path, owner: &TraceOwner, since: SystemTime) -> io::Result<Self> {
        let mut writer = Self::create(state, owner)?;
        writer.append(&[Entry::ComparesSince(since)]).map(|()| writer)
    }

    pub fn note_before(
        &mut self,
        path: &Path,
        state: Option<FileState>,
        content: &[u8],
    ) -> io::Result<()> {
        let extent = self.contents.add(content)?;
        self.append(&[Entry::Before(path.into(), state, extent)])
    }

    /// Shows other machines that its writer lives.
    pub fn renew(&self) {
        let _ = self.entries.set_modified(SystemTime::now());
    }

    /// Ends the trace, given how the command has left each of its paths.
    pub fn seal(mut self, outcomes: Vec<(PathBuf, Outcome)>) -> io::Result<()> {
        if outcomes.iter().all(|(_, it)| matches!(it, Outcome::Dropped)) {
            return remove_folder(&self.folder);
        }
        let entries = outcomes.into_iter().map(|(path, outcome)| match outcome {
            Outcome::Left(state) => Entry::After(path.into(), state),
            Outcome::Contested => Entry::After(path.into(), Some(contested())),
            Outcome::Dropped => Entry::Dropped(path.into()),
        });
        self.append(&entries.collect::<Vec<_>>())?;
        File::create(self.folder.join(SEALED)).map(drop)
    }

    /// What a full disk has cut short is overwritten by the next entry.
    fn append(&mut self, entries: &[Entry]) -> io::Result<()> {
        let bytes = entries.iter().try_fold(Vec::new(), |bytes, it| postcard::to_extend(it, bytes));
        let bytes = bytes.map_err(io::Error::other)?;
        self.entries.write_all_at(&bytes, self.entries_length)?;
        self.entries_length += bytes.len() as u64;
        Ok(())
    }
}

/// How a command has left a path that it touched.
pub enum Outcome {
    Left(Option<FileState>),
    /// Someone else has changed it too.
    Contested,
    /// It is as it was, or is left out.
    Dropped,
}

/// A trace as it is read back.
pub(crate) struct Trace {
    pub(crate) owner: TraceOwner,
    pub(crate) paths: BTreeMap<PathBuf, Traced>,
    pub(crate) contents: Pack,
    /// See [`TraceWriter::for_comparison`]. It has no paths until it is sealed.
    pub(crate) compares_since: Option<SystemTime>,
}

pub(crate) struct Traced {
    pub(crate) before: Option<FileState>,
    pub(crate) content: Extent,
    /// None if the supervisor died before it could tell.
    pub(crate) after: Option<Option<FileState>>,
}

impl Trace {
    /// None if it has no owner yet. An entry that was cut short ends it.
    pub(crate) fn read(folder: &Path) -> Option<Self> {
        let bytes = fs::read(folder.join(ENTRIES)).ok()?;
        let Ok((Entry::Owner(owner), mut rest)) = postcard::take_from_bytes(&bytes) else {
            return None;
        };
        let (mut paths, mut compares_since) = (BTreeMap::new(), None);
        while let Ok((entry, more)) = postcard::take_from_bytes(rest) {
            rest = more;
            match entry {
                Entry::Before(path, before, content) => {
                    paths.insert(PathBuf::from(path), Traced { before, content, after: None });
                }
                Entry::After(path, state) => {
                    paths.entry(path.into()).and_modify(|it| it.after = Some(state));
                }
                Entry::Dropped(path) => drop(paths.remove(Path::new(&path))),
                Entry::ComparesSince(time) => compares_since = Some(time),
                Entry::Owner(_) => break,
            }
        }
        Some(Self {
            owner,
            paths,
            compares_since,
            contents: Pack::new(File::open(folder.join(CONTENTS)).ok()?),
        })
    }

    /// False if its supervisor is out of reach.
    pub(crate) fn ask_to_seal(&self) -> bool {
        let fifo =
            File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&self.owner.control);
        fifo.and_then(|mut it| it.write_all(&[SEAL_REQUEST])).is_ok()
    }
}

/// Whether nothing more will be added to a trace: it is sealed, or its writer has died.
pub(crate) fn has_ended(folder: &Path, is_shared: bool) -> bool {
    let is_silent = |path: &Path| {
        let silence =
            path.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        silence.is_some_and(|it| it > SILENCE)
    };
    let entries = folder.join(ENTRIES);
    folder.join(SEALED).exists()
        || match File::open(&entries) {
            // It is locked before its first entry.
            Ok(file) if file.metadata().is_ok_and(|it| it.len() > 0) => {
                file.try_lock_shared().is_ok() && (!is_shared || is_silent(&entries))
            }
            Err(error) if error.kind() != ErrorKind::NotFound => false,
            _ => is_silent(folder),
        }
}

/// When it ended, as far as that can be told.
pub(crate) fn last_written(folder: &Path) -> SystemTime {
    let modified = folder.join(ENTRIES).metadata().and_then(|it| it.modified());
    modified.unwrap_or_else(|_| SystemTime::now())
}
