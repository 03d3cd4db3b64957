//! Keeping read records for the component that understands them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use holdall_store::{Content, Document, PERSON, Read, Reading, Record, Sighting, Standing, Store};

use crate::stamp::file_clock;
use crate::{Code, FileHandle, Result, Session, Stamp, Workspace, version_of};

const MAX_RECORD_BYTES: usize = 64 << 20;
const PAUSE: &str = "pause-sharing";
/// Stands for a file that is not there.
const NO_STAMP: [u8; 32] = [0; 32];
/// Fewer documents than this are not worth a thread.
const SHARE: usize = 1000;

/// One reader's records.
pub struct Records<'a> {
    store: &'a dyn Store,
    reader: &'a str,
}

/// A document that has been read.
pub struct ReadDocument {
    pub path: PathBuf,
    pub read_at: SystemTime,
    /// As last saved, if none of the files that it depends on has changed since.
    pub marked: Option<u32>,
    pub is_gone: bool,
}

impl Session {
    /// The agent's.
    pub fn records(&self) -> Result<Records<'_>> {
        self.recorder.flush()?;
        Ok(Records { store: self.workspace.store()?, reader: &self.name })
    }
}

impl Workspace {
    pub fn person_records(&self) -> Result<Records<'_>> {
        Ok(Records { store: self.store()?, reader: PERSON })
    }

    /// Records that the person has read some lines of a file, if it still has that version. For a
    /// document, they are lines of its Markdown.
    pub fn note_person_read(
        &self,
        file: &FileHandle,
        version: &str,
        lines: Vec<(u64, u64)>,
    ) -> Result<()> {
        let bytes =
            (file.size() <= self.grants().max_file_bytes()).then(|| file.snapshot().ok()).flatten();
        let Some(bytes) = bytes.flatten().filter(|bytes| version_of(bytes) == version) else {
            return Err(
                Code::Stale.because("the file has changed since it was shown. Show it again.")
            );
        };
        let sighting = Sighting {
            path: file.path().into(),
            version: Some(version.into()),
            encoding: None,
            lines,
        };
        let reading = Reading { sighting, first_part: Some(0), replaced: None, at: file_clock() };
        let content = Some(Content { version, bytes: &bytes });
        Ok(self
            .store()?
            .record(PERSON, &[Read { reading, content, watched: None, catches_up: false }])?)
    }

    /// Whether the person has stopped sharing what they have read.
    pub fn is_sharing_paused(&self) -> Result<bool> {
        Ok(self.store()?.is_on(PAUSE)?)
    }

    pub fn pause_sharing(&self, is_paused: bool) -> Result<()> {
        Ok(self.store()?.switch(PAUSE, is_paused)?)
    }
}

impl Records<'_> {
    /// By path.
    pub fn documents(&self) -> Result<Vec<ReadDocument>> {
        let mut all = Vec::new();
        self.store.documents(self.reader, &mut |Document { path, read_at, standing }| {
            let (marked, watched) = standing.map(|it| (it.marked, it.watched.to_vec())).unzip();
            all.push((
                ReadDocument { path: path.into(), read_at, marked, is_gone: false },
                watched.unwrap_or_default(),
            ));
        })?;
        let check = |share: &mut [(ReadDocument, Vec<u8>)]| {
            for (document, watched) in share {
                let own = stamp_at(&document.path);
                document.is_gone = own.is_none();
                document.marked = document.marked.filter(|_| is_unchanged(own, watched));
            }
        };
        let cores = thread::available_parallelism().map_or(1, |it| it.get().min(8));
        let size = all.len().div_ceil(cores).max(SHARE);
        thread::scope(|scope| {
            let mut shares = all.chunks_mut(size);
            let own = shares.next();
            shares.for_each(|share| drop(scope.spawn(move || check(share))));
            own.map(check);
        });
        Ok(all.into_iter().map(|it| it.0).collect())
    }

    /// None if the document has never been read.
    pub fn get(&self, path: &Path) -> Result<Option<Record>> {
        Ok(self.store.read_record(self.reader, path)?)
    }

    /// Does nothing if the record is past that revision. With `bytes`, its readings are dropped.
    ///
    /// `marked` was worked out from the document and the `watched` files, none of them opened
    /// longer ago than `age`.
    pub fn save(
        &self,
        (path, revision): (&Path, u64),
        bytes: Option<&[u8]>,
        marked: u32,
        (watched, age): (&[PathBuf], Duration),
    ) -> Result<()> {
        // Without it, the readings stay, and the record is made from them each time.
        let bytes = bytes.filter(|it| it.len() <= MAX_RECORD_BYTES);
        let (mut stamps, mut is_sure) = (Vec::new(), true);
        for (index, file) in [path].into_iter().chain(watched.iter().map(AsRef::as_ref)).enumerate()
        {
            let stamp = stamp_at(file);
            is_sure &= stamp.is_none_or(|it| it.was_settled(age));
            stamps.extend(stamp.map_or(NO_STAMP, Stamp::to_bytes));
            stamps.extend(if index == 0 { &[] } else { file.as_os_str().as_bytes() });
            stamps.push(0);
        }
        let standing = is_sure.then_some(Standing { marked, watched: &stamps });
        Ok(self.store.save_record((self.reader, path, revision), bytes, standing)?)
    }

    /// The record of `to` is replaced, and its readings follow on.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        Ok(self.store.rename_record(self.reader, from, to)?)
    }
}

/// What a document that depends on no other file is watched by.
pub(crate) fn watching_alone(document: Stamp) -> Vec<u8> {
    [&document.to_bytes()[..], &[0]].concat()
}

/// `watched` is stamps, each followed by its file's path and a NUL. An empty path is the document's.
fn is_unchanged(document: Option<Stamp>, mut watched: &[u8]) -> bool {
    while let Some((stamp, rest)) = watched.split_first_chunk() {
        let name = rest.split(|it| *it == 0).next().unwrap_or_default();
        let now =
            if name.is_empty() { document } else { stamp_at(OsStr::from_bytes(name).as_ref()) };
        if now.map_or(NO_STAMP, Stamp::to_bytes) != *stamp {
            return false;
        }
        watched = rest.get(name.len() + 1..).unwrap_or_default();
    }
    true
}

/// By path and not by handle, for speed. It only decides whether the file is looked at, and that
/// goes through the grants.
fn stamp_at(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().map(|about| Stamp::of(&about))
}
