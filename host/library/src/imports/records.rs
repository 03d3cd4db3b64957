//! `holdall:host/records`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use holdall_render::Job;
use holdall_workspace::{FileHandle, Follow, Handle, ReadDocument, Records};

use super::State;
use super::wit::records::{Document, Failure, Host, Reader, Reading, Stored};
use crate::{Code, Result};

const MAX_ARRIVALS: usize = 500;
const MAX_WATCHED: usize = 1000;

type Answer<T> = std::result::Result<T, Failure>;

impl Host for State {
    fn is_paused(&mut self) -> Answer<bool> {
        Ok(self.is_withheld()?)
    }

    fn documents(&mut self, reader: Reader, all: bool) -> Answer<Vec<Document>> {
        self.mount_all_writable();
        let documents = self.records(reader)?.documents()?.into_iter();
        Ok(documents
            .filter(|it| all || it.marked != Some(0))
            .filter_map(|it| self.document(it))
            .collect())
    }

    fn lost(&mut self, reader: Reader) -> Answer<Vec<Document>> {
        if self.lost.as_ref().is_none_or(|it| it.0 != reader) {
            let lost = self.records(reader)?.documents()?.into_iter().filter(|it| it.is_gone);
            self.lost = Some((reader, lost.filter_map(|it| self.document(it)).collect()));
        }
        Ok(self.lost.iter().flat_map(|it| it.1.clone()).collect())
    }

    fn open(&mut self, reader: Reader, path: String) -> Answer<Option<Stored>> {
        // What is on no disk has no record.
        let path = match self.real_path(&path) {
            Err(error) if error.code == Code::Unsupported => return Ok(None),
            path => path?,
        };
        let reading = |it: holdall_workspace::Reading| Reading {
            version: it.sighting.version.unwrap_or_default(),
            encoding: it.sighting.encoding,
            lines: it.sighting.lines,
            first_part: it.first_part,
            replaced: it.replaced,
            at: millis(it.at),
        };
        let record = self.records(reader)?.get(&path)?;
        Ok(record.map(|it| Stored {
            revision: it.revision,
            bytes: it.bytes,
            readings: it.readings.into_iter().map(reading).collect(),
        }))
    }

    fn save(
        &mut self,
        reader: Reader,
        path: String,
        revision: u64,
        bytes: Option<Vec<u8>>,
        marked: u32,
        watched: Vec<String>,
    ) -> Answer<()> {
        let path = self.real_path(&path)?;
        let watched: Vec<_> =
            watched.iter().take(MAX_WATCHED).filter_map(|it| self.real_path(it).ok()).collect();
        Ok(self.own_records(reader)?.save(
            (&path, revision),
            bytes.as_deref(),
            marked,
            (&watched, self.call.age()),
        )?)
    }

    fn rename(&mut self, reader: Reader, from: String, to: String) -> Answer<()> {
        let (from, to) = (self.real_path(&from)?, self.real_path(&to)?);
        self.lost = None;
        Ok(self.own_records(reader)?.rename(&from, &to)?)
    }

    fn arrivals(&mut self, since: u64, names: Vec<String>) -> Answer<Vec<String>> {
        let (started, names): (_, HashSet<_>) =
            (Instant::now(), names.iter().map(AsRef::as_ref).collect());
        let mut all = Vec::new();
        for (root, _) in self.call.grants().roots() {
            let Some(root) =
                self.locate_to_read(root, Follow::No).ok().and_then(|it| it.as_folder())
            else {
                continue;
            };
            let (files, _) =
                self.search(started, &Handle::Folder(root.clone()), |it, grants| {
                    it.files(&holdall_search::Searched::new(grants, root.clone()), None)
                })?;
            for (path, stamp) in files {
                let is_named = path.file_name().is_some_and(|it| names.contains(it));
                all.extend(
                    (is_named || stamp.changed / 1_000_000 >= since)
                        .then(|| (is_named, stamp.changed, root.path().join(path))),
                );
            }
        }
        all.sort_unstable_by(|a, b| b.cmp(a));
        Ok(all.iter().take(MAX_ARRIVALS).map(|it| self.call.grants().shown(&it.2)).collect())
    }

    fn content(&mut self, version: String) -> Answer<Option<Vec<u8>>> {
        Ok(self.call.session.workspace().inner.content(&version)?)
    }

    fn convert(&mut self, name: String, content: Vec<u8>) -> Answer<Vec<String>> {
        let (renderer, file) = (
            &self.call.session.workspace().renderer,
            FileHandle::in_memory("a document".into(), &content)?,
        );
        let job = Job { deadline: self.call.early_deadline(), interrupt: &self.call.interrupt() };
        let mut document = renderer.open(file.file(), &name)?;
        let parts = 0..renderer.parts(&mut document, job)?.count();
        parts.map(|part| Ok(renderer.part(&mut document, part, job)?.markdown.clone())).collect()
    }
}

impl State {
    fn is_withheld(&self) -> Result<bool> {
        Ok(!self.call.options.is_for_the_person
            && self.call.session.workspace().inner.is_sharing_paused()?)
    }

    fn records(&self, reader: Reader) -> Result<Records<'_>> {
        match reader {
            Reader::Agent => self.call.session.inner.records(),
            Reader::Person if self.is_withheld()? => {
                Err(Code::Denied.because("the person has paused sharing."))
            }
            Reader::Person => self.call.session.workspace().inner.person_records(),
        }
    }

    /// A plugin must not be able to say that the person has read something.
    fn own_records(&self, reader: Reader) -> Result<Records<'_>> {
        match self.is_built_in {
            true => self.records(reader),
            false => Err(Code::Denied.because("only the built-in tools may change a read record.")),
        }
    }

    /// It need not exist.
    fn real_path(&mut self, path: &str) -> Result<PathBuf> {
        let path = self.path_to_read(path)?;
        Ok(self.locate_to_read(&path, Follow::Yes)?.path().into())
    }

    /// None if this call may not see it.
    fn document(&self, document: ReadDocument) -> Option<Document> {
        let place = self.locate_to_read(Path::new(&document.path), Follow::No).ok()?;
        let modified = place.in_folder().and_then(|(folder, name)| folder.metadata(name).ok());
        let modified = modified.filter(|it| it.is_file()).and_then(|it| it.modified().ok());
        Some(Document {
            path: self.call.grants().shown(&document.path),
            read_at: millis(document.read_at),
            modified_at: modified.map(|it| millis(it.into_std())),
            marked: document.marked,
        })
    }
}

fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).as_ref().map_or(0, Duration::as_millis) as u64
}
