//! Bringing the index up to a corpus.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use holdall_base::{Code, Stamp};
use holdall_text::signature::is_named_like_a_document;
use holdall_tree::create_private_folder;
use tantivy::directory::MmapDirectory;
use tantivy::{Index, IndexWriter, TantivyDocument, Term};

use crate::definitions::Definition;
use crate::fault::Fault;
use crate::ranker::FORMAT;
use crate::view::{Chosen, Fields, Outcome, View, key};
use crate::{Corpus, Effort, Pace, Ranker, Section, Stage, Standing, passages, words};

/// Work is committed at least this often, so that little is lost and others get a turn.
const SLICE: Duration = Duration::from_secs(15);
/// A file that has used up this much time by itself counts as unreadable, so that it does not hold
/// up every search. `holdall index` tries it again.
const PATIENCE: Duration = Duration::from_secs(15);
const MAX_THREADS: usize = 4;
const BYTES_A_THREAD: usize = 40 << 20;
const FILES_A_THREAD: usize = 32;

impl Ranker {
    pub(crate) fn catch_up(
        &self,
        corpus: Corpus<'_>,
        effort: Effort<'_>,
    ) -> Result<(Chosen, Standing), Fault> {
        let mut chosen = self.view()?.choose(corpus);
        let mut retries = effort.pace == Pace::Thorough && !chosen.unreadable.is_empty();
        let mut is_due =
            retries || !chosen.missing.is_empty() || !gone(&chosen.view, corpus).is_empty();
        while is_due && let Some(_turn) = self.wait_for_turn(effort)? {
            let mut before = self.view()?.choose(corpus);
            if std::mem::take(&mut retries) {
                before.missing.extend(before.unreadable.iter().map(|it| it.1));
            }
            self.write(&before, corpus, effort)?;
            chosen = self.view()?.choose(corpus);
            is_due = (1..before.missing.len()).contains(&chosen.missing.len());
        }
        (effort.interrupt)()?;
        let unembedded =
            corpus.model.map(|it| self.embed_missing(&chosen, it, effort)).transpose()?;
        let reasons =
            chosen.unreadable.iter().map(|&(it, file)| Ok((file, chosen.view.stored(it)?.1)));
        let standing = Standing {
            files: corpus.files.len() as u64,
            unindexed: chosen.missing.len() as u64,
            passages: chosen.passages.len() as u64,
            unembedded,
            unreadable: reasons.collect::<Result<_, Fault>>()?,
        };
        Ok((chosen, standing))
    }

    /// None at the deadline.
    pub(crate) fn wait_for_turn(&self, effort: Effort<'_>) -> Result<Option<std::fs::File>, Fault> {
        let check = || match Instant::now() < effort.deadline {
            true => (effort.interrupt)(),
            false => Err(Code::Timeout.because("")),
        };
        let weight = usize::from(effort.pace != Pace::Background);
        while self.must_give_way(effort) && check().is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
        self.waiting.fetch_add(weight, Relaxed);
        let turn = check().and_then(|()| self.take_turn(&check));
        self.waiting.fetch_sub(weight, Relaxed);
        match turn {
            Err(error) if error.code == Code::Timeout => Ok(None),
            turn => Ok(Some(turn?)),
        }
    }

    fn must_give_way(&self, effort: Effort<'_>) -> bool {
        effort.pace == Pace::Background && self.waiting.load(Relaxed) > 0
    }

    /// Indexes missing files for one slice of time, and commits.
    fn write(&self, chosen: &Chosen, corpus: Corpus<'_>, effort: Effort<'_>) -> Result<(), Fault> {
        let (view, mut missing) = (&chosen.view, chosen.missing.clone());
        let gone = gone(view, corpus);
        if missing.is_empty() && gone.is_empty() {
            return Ok(());
        }
        // Text is quick, so a partial answer has all of it.
        missing.sort_by_cached_key(|it| {
            is_named_like_a_document(&corpus.files[*it].0.to_string_lossy())
        });
        let cores = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        let threads = missing.len().div_ceil(FILES_A_THREAD).clamp(1, cores);
        let mut writer = self.writer(threads)?;
        let forget = |path: &[u8]| {
            if let Some(old) = view.records.get(path) {
                writer.delete_term(Term::from_field_bytes(
                    view.fields.key,
                    &key(path, old.stamp, old.outcome),
                ));
            }
        };
        gone.into_iter().for_each(forget);

        let (next, end) = (AtomicUsize::new(0), effort.deadline.min(Instant::now() + SLICE));
        let interrupt = || match self.must_give_way(effort) {
            true => Err(Code::Cancelled.because("")),
            false => (effort.interrupt)(),
        };
        let work = || {
            while Instant::now() < end && interrupt().is_ok() {
                let number = next.fetch_add(1, Relaxed);
                let Some((path, stamp)) = missing.get(number).map(|it| &corpus.files[*it]) else {
                    break;
                };
                let total = corpus.files.len();
                (effort.progress)(
                    Stage::Words,
                    (total - missing.len() + number) as u64,
                    total as u64,
                );
                let Some(read) =
                    read(corpus, path, *stamp, Effort { interrupt: &interrupt, ..effort })
                else {
                    continue;
                };
                forget(path.as_os_str().as_bytes());
                for document in documents(&view.fields, path, *stamp, read) {
                    writer.add_document(document)?;
                }
            }
            tantivy::Result::Ok(())
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..cores.min(missing.len())).map(|_| scope.spawn(work)).collect();
            let join = |it: thread::ScopedJoinHandle<'_, _>| {
                it.join().unwrap_or_else(|it| std::panic::resume_unwind(it))
            };
            others.into_iter().fold(work(), |outcome, other| outcome.and(join(other)))
        })?;
        writer.commit()?;
        Ok(writer.wait_merging_threads()?)
    }

    fn writer(&self, threads: usize) -> Result<IndexWriter, Fault> {
        let folder = self.folder.join(FORMAT);
        if !folder.exists() {
            let entries = std::fs::read_dir(&self.folder)?.flatten();
            for older in entries.filter(|it| it.file_name().as_bytes().starts_with(b"words-")) {
                holdall_tree::remove_folder(&older.path())?;
            }
            create_private_folder(&folder)?;
        }
        let directory = MmapDirectory::open(folder).map_err(tantivy::TantivyError::from)?;
        let index = Index::open_or_create(directory, Fields::new().1)?;
        index.tokenizers().register(words::NAME, words::analyser());
        Ok(index.writer_with_num_threads(threads, threads * BYTES_A_THREAD)?)
    }
}

/// The indexed paths under the corpus's folder that no longer exist.
fn gone<'a>(view: &'a View, corpus: Corpus<'_>) -> Vec<&'a [u8]> {
    let Some(folder) = corpus.folder.map(|it| it.as_os_str().as_bytes()) else { return Vec::new() };
    let under: Vec<_> = view.records.keys().filter(|path| path.starts_with(folder)).collect();
    let is_known = |(path, _): &&(std::path::PathBuf, _)| {
        view.records.contains_key(path.as_os_str().as_bytes())
    };
    if under.len() == corpus.files.iter().filter(is_known).count() {
        return Vec::new();
    }
    let listed: HashSet<_> = corpus.files.iter().map(|it| it.0.as_os_str().as_bytes()).collect();
    let is_gone =
        |path: &&[u8]| !listed.contains(path) && !Path::new(OsStr::from_bytes(path)).exists();
    under.into_iter().map(Vec::as_slice).filter(is_gone).collect()
}

/// The text, or why there is none. None if it should be tried another time.
fn read(
    corpus: Corpus<'_>,
    path: &Path,
    stamp: Stamp,
    effort: Effort<'_>,
) -> Option<Result<Vec<Section>, String>> {
    // After this, a further change gets another stamp.
    thread::sleep(stamp.unsettled_for());
    let started = Instant::now();
    match (corpus.read)(path, effort) {
        Ok(sections) => Some(Ok(sections)),
        Err(error) if error.code == Code::NotFound => Some(Ok(Vec::new())),
        Err(error) if error.code == Code::Timeout => (started.elapsed() > PATIENCE).then(|| {
            Err("converting it takes too long. `holdall index` has no time limit.".into())
        }),
        Err(error)
            if matches!(
                error.code,
                Code::Cancelled | Code::Stale | Code::Busy | Code::Internal
            ) =>
        {
            None
        }
        Err(error) => Some(Err(error.message)),
    }
}

fn documents(
    fields: &Fields,
    path: &Path,
    stamp: Stamp,
    read: Result<Vec<Section>, String>,
) -> Vec<TantivyDocument> {
    let keyed = |outcome, place: &str, hash| {
        let mut document = TantivyDocument::new();
        document.add_bytes(fields.key, &key(path.as_os_str().as_bytes(), stamp, outcome));
        document.add_text(fields.place, place);
        document.add_u64(fields.hash, hash);
        document
    };
    let sections = match read {
        Ok(sections) => sections,
        Err(reason) => return vec![keyed(Outcome::Unreadable, &reason, 0)],
    };
    let (title, name) =
        (passages::title(&sections), path.file_name().unwrap_or_default().to_string_lossy());
    let source = sections.first().and_then(|it| it.source.as_ref());
    let is_generated = source.is_some() && says_it_is_generated(&sections[0].text);
    let (mut waiting, mut open) =
        (source.iter().flat_map(|it| &it.definitions).peekable(), Vec::new());
    let documents = passages::cut(&sections).into_iter().enumerate().map(|(index, passage)| {
        let hash =
            u64::from_le_bytes(blake3::hash(passage.text.as_bytes()).as_bytes().as_chunks().0[0]);
        let mut document = keyed(Outcome::Text, passage.place, hash);
        document.add_text(fields.text, passage.text);
        document.add_text(fields.title, title);
        if passage.heading != title {
            document.add_text(fields.title, passage.heading);
        }
        document.add_text(fields.name, &name);
        document.add_u64(fields.line, passage.line);
        open.retain(|it: &&Definition| it.bytes.end > passage.start);
        let known = open.len();
        open.extend(std::iter::from_fn(|| {
            waiting.next_if(|it| it.bytes.start < passage.start + passage.text.len())
        }));
        for name in open[known..].iter().flat_map(|it| it.own_names()) {
            document.add_text(fields.defines, name.to_lowercase());
            document.add_text(fields.title, name);
        }
        open[..known]
            .iter()
            .flat_map(|it| it.own_names())
            .for_each(|it| document.add_text(fields.title, it));
        document.add_text(
            fields.definitions,
            open.iter().map(|it| it.stored(passage.start)).collect::<String>(),
        );
        if let Some(source) = source.filter(|_| index == 0) {
            source.uses.iter().for_each(|it| document.add_text(fields.uses, it));
            document.add_bool(fields.generated, is_generated);
        }
        document
    });
    let documents: Vec<_> = documents.collect();
    if documents.is_empty() { vec![keyed(Outcome::Empty, "", 0)] } else { documents }
}

/// Or has been minified.
fn says_it_is_generated(text: &str) -> bool {
    let head = text[..text.floor_char_boundary(600)].to_lowercase();
    let says_so = head.contains("@generated")
        || head.contains("generated")
            && (head.contains("do not edit")
                || head.contains("automatically")
                || head.contains("auto-gen"));
    says_so || text.len() > 400 * (text.lines().count() + 10)
}
