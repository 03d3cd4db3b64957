//! The values that go in and out of a store.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Ids grow, and are never used twice.
pub type ChangeId = u64;

/// A hash of a file's content.
pub type Version = String;

pub fn version_of(content: &[u8]) -> Version {
    blake3::hash(content).to_hex().as_str().into()
}

#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub version: &'a str,
    pub bytes: &'a [u8],
}

/// What one commit or one command did.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub id: ChangeId,
    pub session: String,
    pub tool: String,
    pub origin: Origin,
    pub at: SystemTime,
    /// Sets its temporary files apart from those of any other store's changes.
    pub tag: String,
    /// The change that this one undoes.
    pub reverts: Option<ChangeId>,
    /// A later change has undone this one, and that has not been undone in turn.
    pub reverted: bool,
    pub steps: Vec<Step>,
    /// The folders that it creates, parents first.
    pub new_folders: Vec<PathBuf>,
}

/// How a change came about, which decides how it is settled after a crash.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// A tool gave the new content of a few files.
    Commit,
    /// Any number of files, links and folders were set to stored states, as by a rewind.
    Restore,
    /// The command with this id made it, and it was recorded afterwards.
    Command(String),
}

/// What a change does to one path. `None` means that nothing is there.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub path: PathBuf,
    /// Set if the file is behind an address, and not in a root.
    pub address: Option<String>,
    pub before: Option<FileState>,
    pub after: Option<FileState>,
}

impl Step {
    /// Whether no file or link is on either side.
    pub fn is_of_a_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(FileState::is_folder)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    File,
    /// Its content is its target.
    Link,
    /// It has no content, and its version is empty.
    Folder,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileState {
    pub version: Version,
    pub kind: FileKind,
    /// None for a new file, which gets what the system gives it.
    pub attributes: Option<Attributes>,
}

impl FileState {
    pub fn folder(attributes: Option<Attributes>) -> Self {
        Self { version: Version::new(), kind: FileKind::Folder, attributes }
    }

    pub fn is_link(&self) -> bool {
        self.kind == FileKind::Link
    }

    pub fn is_folder(&self) -> bool {
        self.kind == FileKind::Folder
    }

    pub fn mode(&self) -> Option<u32> {
        self.attributes.as_ref().map(|it| it.mode)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: u32,
    pub user: u32,
    pub group: u32,
    /// Extended attributes, as names and values.
    pub extended: Vec<(Vec<u8>, Vec<u8>)>,
}

/// Selects changes. A field that is `None` selects all.
#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    pub id: Option<ChangeId>,
    pub before: Option<ChangeId>,
    pub after: Option<ChangeId>,
    pub session: Option<&'a str>,
    /// Sessions whose names start so count as `session` too.
    pub session_prefix: Option<&'a str>,
    pub path: Option<&'a Path>,
    pub limit: Option<u32>,
}

/// One version of a file, as a session saw it.
#[derive(Clone, Debug, PartialEq)]
pub struct SeenVersion {
    pub path: PathBuf,
    /// None if the file was changing while it was read.
    pub version: Option<Version>,
    /// The encoding that the reader asked for.
    pub encoding: Option<String>,
    /// The lines shown whole: inclusive ranges, counting from 1. One that reaches the end of the
    /// file may end at `u64::MAX`.
    pub lines: Vec<(u64, u64)>,
}

/// One time that a file was read or written.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub seen: SeenVersion,
    /// Set if the lines are those of its Markdown, from this part on.
    pub first_part: Option<u32>,
    /// Set if the reader made this version by changing that one.
    pub replaced: Option<Version>,
    pub at: SystemTime,
}

/// A reading on its way into the store.
#[derive(Clone)]
pub struct Read<'a> {
    pub reading: Reading,
    pub content: Option<Content<'a>>,
    /// If this is the reader's first, nothing is marked for as long as this [`Standing::watched`] holds.
    pub watched: Option<Vec<u8>>,
    /// The reader has been shown all that differs from the version that it knew, whatever its lines.
    pub catches_up: bool,
}

/// What one reader has read of one file.
#[derive(Debug, PartialEq)]
pub struct Record {
    pub revision: u64,
    /// A component's summary of the earlier readings.
    pub bytes: Option<Vec<u8>>,
    pub readings: Vec<Reading>,
}

pub struct Document<'a> {
    pub path: &'a Path,
    pub read_at: SystemTime,
    /// None if it has been read since that was saved.
    pub standing: Option<Standing<'a>>,
}

/// How many of a document's blocks were marked, and what that depended on.
#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub marked: u32,
    pub watched: &'a [u8],
}

impl Change {
    /// What its session has seen by making it. A file that it moves is not read by that.
    pub(crate) fn readings(&self) -> impl Iterator<Item = Reading> {
        let deleted: Vec<_> =
            self.steps.iter().filter(|it| it.after.is_none()).flat_map(|it| &it.before).collect();
        self.steps.iter().filter_map(move |Step { path, before, after, .. }| {
            let after = after.as_ref().filter(|it| it.kind == FileKind::File)?;
            // A new file that has attributes took them from the one that it was moved or copied from.
            let before = match (before, &after.attributes, &deleted[..]) {
                (None, Some(_), [moved]) if moved.version != after.version => Some(*moved),
                (None, Some(_), _) => return None,
                _ => before.as_ref(),
            };
            let is_whole = before.is_none() || self.tool == "write";
            let lines = Vec::from_iter(is_whole.then_some((1, u64::MAX)));
            let seen = SeenVersion {
                path: path.clone(),
                version: Some(after.version.clone()),
                encoding: None,
                lines,
            };
            let replaced = before.map(|it| it.version.clone());
            Some(Reading { seen, first_part: None, replaced, at: self.at })
        })
    }
}

/// Where a component keeps one value.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub session: &'a str,
    pub component: &'a str,
    pub key: &'a str,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SessionSummary {
    pub name: String,
    pub last_active: SystemTime,
    pub changes: u64,
}

/// What was dropped from history to fit [`Retention::max_bytes`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dropped {
    /// How many changes, and the id of the latest of them.
    pub changes: Option<(u64, ChangeId)>,
    /// The latest change is over the size by itself, so the next will drop it.
    pub is_still_full: bool,
}

/// How much a store keeps. The latest change stays even if it is over the size.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Retention {
    pub max_age: Duration,
    pub max_bytes: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_age: Duration::from_secs(30 * 24 * 60 * 60), max_bytes: 512 << 20 }
    }
}
