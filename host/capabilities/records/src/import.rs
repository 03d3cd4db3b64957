//! `holdall:host/records`.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use holdall_addresses::Addresses;
use holdall_base::{Code, Patience, Result, Stamp};
use holdall_engine::{CallState, Capability, Import, import};
use holdall_journal::{ReadDocument, Records};
use holdall_render::Renderer;
use holdall_search::Finder;
use holdall_tree::{FileHandle, Follow, Kind};

use crate::wit;
use crate::wit::records::{Document, Failure, Host, Reader, Reading, Stored};
use holdall_engine::State;

const MAX_FOUND: usize = 500;
const MAX_WATCHED: usize = 1000;

type Answer<T> = std::result::Result<T, Failure>;

/// The capability, with the others that it builds on.
pub struct ReadRecords {
    pub addresses: Arc<Addresses>,
    pub finder: Arc<Finder>,
    pub renderer: Arc<Renderer>,
}

/// Documents that a reader has read and that have since been deleted. They are loaded on first use, to
/// follow renames.
#[derive(Default)]
struct Deleted(Option<(Reader, Vec<Document>)>);

impl CallState for Deleted {}

impl Capability for ReadRecords {
    fn imports(&self) -> Vec<Import> {
        vec![import!(wit::records)]
    }
}

impl Host for State {
    fn is_paused(&mut self) -> Answer<bool> {
        Ok(is_withheld(self)?)
    }

    fn documents(&mut self, reader: Reader, all: bool) -> Answer<Vec<Document>> {
        self.capability::<ReadRecords>().addresses.mount_writable(self, None);
        let documents = records_of(self, reader)?.documents()?.into_iter();
        Ok(documents
            .filter(|it| all || it.marked != Some(0))
            .filter_map(|it| shown(self, it))
            .collect())
    }

    fn lost(&mut self, reader: Reader) -> Answer<Vec<Document>> {
        if self.states.of::<Deleted>().0.as_ref().is_none_or(|it| it.0 != reader) {
            let lost = records_of(self, reader)?.documents()?.into_iter().filter(|it| it.is_gone);
            let lost = lost.filter_map(|it| shown(self, it)).collect();
            self.states.of::<Deleted>().0 = Some((reader, lost));
        }
        Ok(self.states.of::<Deleted>().0.iter().flat_map(|it| it.1.clone()).collect())
    }

    fn open(&mut self, reader: Reader, path: String) -> Answer<Option<Stored>> {
        // What is on no disk has no record.
        let path = match real_path(self, &path) {
            Err(error) if error.code == Code::Unsupported => return Ok(None),
            path => path?,
        };
        let reading = |it: holdall_store::Reading| Reading {
            version: it.seen.version.unwrap_or_default(),
            encoding: it.seen.encoding,
            lines: it.seen.lines,
            first_part: it.first_part,
            replaced: it.replaced,
            at: millis(it.at),
        };
        let record = records_of(self, reader)?.get(&path)?;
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
        let path = real_path(self, &path)?;
        let watched: Vec<_> =
            watched.iter().take(MAX_WATCHED).filter_map(|it| real_path(self, it).ok()).collect();
        Ok(records_to_change(self, reader)?.save(
            (&path, revision),
            bytes.as_deref(),
            marked,
            (&watched, self.call.age()),
        )?)
    }

    fn rename(&mut self, reader: Reader, from: String, to: String) -> Answer<()> {
        let (from, to) = (real_path(self, &from)?, real_path(self, &to)?);
        self.states.of::<Deleted>().0 = None;
        Ok(records_to_change(self, reader)?.rename(&from, &to)?)
    }

    fn arrivals(&mut self, since: u64, names: Vec<String>) -> Answer<Vec<String>> {
        let names: HashSet<&OsStr> = names.iter().map(AsRef::as_ref).collect();
        let mut all = files_of_roots(self, |path, stamp| {
            let is_named = path.file_name().is_some_and(|it| names.contains(it));
            (is_named || stamp.changed / 1_000_000 >= since).then_some((is_named, stamp.changed))
        })?;
        all.sort_unstable_by(|a, b| b.cmp(a));
        Ok(all.iter().take(MAX_FOUND).map(|it| self.call.grants().shown(&it.1)).collect())
    }

    fn named(&mut self, names: Vec<String>) -> Answer<Vec<String>> {
        let names: HashSet<_> = names.iter().map(|it| it.to_lowercase()).collect();
        let mut all = files_of_roots(self, |path, _| {
            names
                .contains(&path.file_name()?.to_str()?.to_lowercase())
                .then(|| path.components().count())
        })?;
        all.sort_unstable();
        Ok(all.iter().take(MAX_FOUND).map(|it| self.call.grants().shown(&it.1)).collect())
    }

    fn content(&mut self, version: String) -> Answer<Option<Vec<u8>>> {
        Ok(self.call.journal().content(&version)?)
    }

    fn convert(&mut self, name: String, content: Vec<u8>) -> Answer<Vec<String>> {
        let (renderer, file) = (
            &self.capability::<ReadRecords>().renderer,
            FileHandle::in_memory("a document".into(), &content)?,
        );
        let patience =
            Patience { deadline: self.call.early_deadline(), interrupt: &self.call.interrupt() };
        let mut document = renderer.open(file.file(), &name)?;
        let parts = 0..renderer.parts(&mut document, patience)?.count();
        parts
            .map(|part| Ok(renderer.part(&mut document, part, patience)?.markdown.clone()))
            .collect()
    }
}

/// Those that `rank` gives a value for, each with that value. It is given the path from the root.
fn files_of_roots<T>(
    state: &State,
    rank: impl Fn(&Path, Stamp) -> Option<T>,
) -> Result<Vec<(T, PathBuf)>> {
    let (started, mut all) = (Instant::now(), Vec::new());
    for (root, _) in state.call.grants().roots() {
        let Some(root) =
            state.scope().locate_to_read(root, Follow::No).ok().and_then(|it| it.as_folder())
        else {
            continue;
        };
        let (files, _) =
            state.capability::<ReadRecords>().finder.files(&state.call, started, &root, None)?;
        all.extend(
            files
                .into_iter()
                .filter_map(|(path, stamp)| Some((rank(&path, stamp)?, root.path().join(path)))),
        );
    }
    Ok(all)
}

fn is_withheld(state: &State) -> Result<bool> {
    Ok(!state.call.caller.is_for_the_person && state.call.journal().is_sharing_paused()?)
}

fn records_of(state: &State, reader: Reader) -> Result<Records<'_>> {
    match reader {
        Reader::Agent => state.call.session().records(),
        Reader::Person if is_withheld(state)? => {
            Err(Code::Denied.because("the person has paused sharing."))
        }
        Reader::Person => state.call.journal().person_records(),
    }
}

/// A plugin must not be able to say that the person has read something.
fn records_to_change(state: &State, reader: Reader) -> Result<Records<'_>> {
    match state.is_built_in {
        true => records_of(state, reader),
        false => Err(Code::Denied.because("only the built-in tools may change a read record.")),
    }
}

/// It need not exist.
fn real_path(state: &mut State, path: &str) -> Result<PathBuf> {
    let path = state.capability::<ReadRecords>().addresses.path_to_read(state, path)?;
    Ok(state.scope().locate_to_read(&path, Follow::Yes)?.path().into())
}

/// None if this call may not see it.
fn shown(state: &State, document: ReadDocument) -> Option<Document> {
    let place = state.scope().locate_to_read(Path::new(&document.path), Follow::No).ok()?;
    let modified = place.in_folder().and_then(|(folder, name)| folder.stat(name).ok());
    let modified = modified.filter(|it| it.kind == Kind::File);
    Some(Document {
        path: state.call.grants().shown(&document.path),
        read_at: millis(document.read_at),
        modified_at: modified.map(|it| millis(it.modified)),
        marked: document.marked,
    })
}

fn millis(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).as_ref().map_or(0, Duration::as_millis) as u64
}
