//! Keeping read records for the component that understands them.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use holdall_base::{Code, Result};
use holdall_store::{
    Content, Document, PERSON, Read, Reading, Record, SeenVersion, Standing, Store, version_of,
};
use holdall_tree::{FileHandle, Grants, file_clock};

use crate::journal::Journal;
use crate::session::Session;
use crate::watched::{is_unchanged, watching};

const MAX_RECORD_BYTES: usize = 64 << 20;
const PAUSE: &str = "pause-sharing";
/// Fewer documents than this are not worth a thread.
const SHARE: usize = 1000;

/// One reader's records.
pub struct Records<'a> {
    grants: &'a Grants,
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
        Ok(Records {
            grants: self.journal.grants(),
            store: self.journal.store()?,
            reader: &self.name,
        })
    }
}

impl Journal {
    pub fn person_records(&self) -> Result<Records<'_>> {
        Ok(Records { grants: self.grants(), store: self.store()?, reader: PERSON })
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
        let seen = SeenVersion {
            path: file.path().into(),
            version: Some(version.into()),
            encoding: None,
            lines,
        };
        let reading = Reading { seen, first_part: Some(0), replaced: None, at: file_clock() };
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
                let own = self.grants.stamp_at(&document.path);
                document.is_gone = own.is_none();
                document.marked =
                    document.marked.filter(|_| is_unchanged(self.grants, own, watched));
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
        let stamps = watching(self.grants, path, watched, age);
        let standing = stamps.as_deref().map(|watched| Standing { marked, watched });
        Ok(self.store.save_record((self.reader, path, revision), bytes, standing)?)
    }

    /// The record of `to` is replaced, and its readings follow on.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        Ok(self.store.rename_record(self.reader, from, to)?)
    }
}
