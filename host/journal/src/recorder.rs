//! Recording reads behind the reader's back, so that a read does not wait for the store.

use std::collections::BTreeMap;
use std::mem;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use holdall_base::clock::Instant;
use holdall_base::{Error, Result, Stamp, locked};
use holdall_store::{Content, Reading, SeenVersion, version_of};
use holdall_text::may_embed;
use holdall_tree::{FileHandle, file_clock};

use crate::journal::Journal;
use crate::watched::watching_alone;

/// Reads within this time share one transaction.
const GATHER: Duration = Duration::from_millis(50);
/// The thread ends after this long with nothing to do, so that an idle session has none.
const LINGER: Duration = Duration::from_millis(200);
/// For a workspace. A session that gets no thread writes at the end of its call.
const MAX_WRITERS: usize = 16;
/// A file up to this size is copied at once. A larger one is held open and copied later.
const COPY_NOW_BYTES: u64 = 1 << 20;
/// Past either bound on the queue, the reader does the writing.
const MAX_QUEUED_BYTES: u64 = 64 << 20;
/// A copy counts this many times towards that, since it takes memory.
const COPY_WEIGHT: u64 = 8;
const MAX_QUEUED_READS: usize = 256;

pub(crate) struct Recorder {
    shared: Arc<Shared>,
}

struct Shared {
    journal: Arc<Journal>,
    session: String,
    queue: Mutex<Queue>,
    wake: Condvar,
    /// Held from taking a batch until it is stored, so that batches land in order.
    writing: Mutex<()>,
}

#[derive(Default)]
struct Queue {
    reads: Vec<Read>,
    bytes: u64,
    is_dirty: bool,
    is_closed: bool,
    /// The first reading of each file that the store has failed to take. Each flush tries these
    /// again, so no change is checked without them.
    unrecorded: BTreeMap<PathBuf, Reading>,
    /// When the store last failed to take reads, and why.
    loss: Option<(Instant, Error)>,
    writer: Option<JoinHandle<()>>,
}

struct Read {
    reading: Reading,
    snapshot: Snapshot,
    /// None if a change just before the snapshot could have left it the same.
    stamp: Option<Stamp>,
}

enum Snapshot {
    /// None if the file was changing, or is too large to change.
    Taken(Option<Vec<u8>>),
    Later(Box<FileHandle>),
}

impl Recorder {
    pub(crate) fn new(journal: Arc<Journal>, session: String) -> Self {
        Self {
            shared: Arc::new(Shared {
                journal,
                session,
                queue: Mutex::default(),
                wake: Condvar::new(),
                writing: Mutex::default(),
            }),
        }
    }

    pub(crate) fn note_activity(&self) {
        self.schedule(&mut locked(&self.shared.queue));
    }

    pub(crate) fn note_read(
        &self,
        file: &FileHandle,
        lines: Vec<(u64, u64)>,
        encoding: Option<String>,
        first_part: Option<u32>,
    ) {
        let size = file.size();
        let seen = SeenVersion { path: file.path().to_owned(), version: None, encoding, lines };
        let read = Read {
            reading: Reading { seen, first_part, replaced: None, at: file_clock() },
            stamp: Some(file.opened_as().stamp).filter(|it| it.was_settled(Duration::ZERO)),
            snapshot: if size > self.shared.journal.grants().max_file_bytes() {
                Snapshot::Taken(None)
            } else if size <= COPY_NOW_BYTES {
                Snapshot::Taken(file.snapshot().ok().flatten())
            } else {
                Snapshot::Later(Box::new(file.clone()))
            },
        };
        let mut queue = locked(&self.shared.queue);
        if !queue.reads.last_mut().is_some_and(|last| last.absorb(&read)) {
            queue.bytes += match &read.snapshot {
                Snapshot::Taken(bytes) => bytes.as_ref().map_or(0, |_| size * COPY_WEIGHT),
                Snapshot::Later(_) => size,
            };
            queue.reads.push(read);
        }
        self.schedule(&mut queue);
        if queue.bytes > MAX_QUEUED_BYTES || queue.reads.len() > MAX_QUEUED_READS {
            drop(queue);
            self.shared.flush_or_warn();
        }
    }

    /// Returns once every read so far is in the store.
    pub(crate) fn flush(&self) -> Result<()> {
        self.shared.flush(Activity::CanWait)
    }

    /// Writes what no thread will.
    pub(crate) fn flush_if_unattended(&self) {
        if locked(&self.shared.queue).writer.is_none() {
            self.shared.flush_or_warn();
        }
    }

    /// As `flush`, and fails too if another thread has failed to record reads since then. The
    /// caller then withholds what was read, so it is not tried again.
    pub(crate) fn flush_since(&self, start: Instant) -> Result<()> {
        let flushed = self.flush();
        let mut queue = locked(&self.shared.queue);
        let loss = queue.loss.clone().filter(|(at, _)| *at >= start);
        flushed
            .and(loss.map_or(Ok(()), |(_, error)| Err(error)))
            .inspect_err(|_| queue.unrecorded.clear())
    }

    fn schedule(&self, queue: &mut Queue) {
        if mem::replace(&mut queue.is_dirty, true) {
            return;
        }
        let writers = &self.shared.journal.recorders.writers;
        let one_more = |count| (count < MAX_WRITERS).then_some(count + 1);
        if queue.writer.is_none() && writers.fetch_update(Relaxed, Relaxed, one_more).is_ok() {
            let shared = Arc::clone(&self.shared);
            let started = thread::Builder::new().name("holdall-seen".into()).spawn(move || {
                shared.write_behind();
                shared.journal.recorders.writers.fetch_sub(1, Relaxed);
            });
            queue.writer = started.inspect_err(|_| _ = writers.fetch_sub(1, Relaxed)).ok();
        }
        self.shared.wake.notify_one();
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let mut queue = locked(&self.shared.queue);
        queue.is_closed = true;
        let writer = queue.writer.take();
        drop(queue);
        self.shared.wake.notify_one();
        if let Some(writer) = writer {
            let _ = writer.join();
        }
        self.shared.flush_or_warn();
    }
}

#[derive(PartialEq)]
enum Activity {
    CanWait,
    IsDue,
}

impl Shared {
    fn write_behind(&self) {
        loop {
            let idle = |queue: &mut Queue| !queue.is_dirty && !queue.is_closed;
            let waited = self.wake.wait_timeout_while(locked(&self.queue), LINGER, idle);
            let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
            if idle(&mut queue) {
                queue.writer = None;
                return;
            }
            let waited = self.wake.wait_timeout_while(queue, GATHER, |queue| !queue.is_closed);
            if waited.unwrap_or_else(PoisonError::into_inner).0.is_closed {
                return;
            }
            self.flush_or_warn();
        }
    }

    fn flush_or_warn(&self) {
        if let Err(error) = self.flush(Activity::IsDue) {
            tracing::warn!(
                "reads are not recorded yet, and no file can change until they are: {error}"
            );
        }
    }

    fn flush(&self, activity: Activity) -> Result<()> {
        let _in_order = locked(&self.writing);
        let mut queue = locked(&self.queue);
        let has_reads = !queue.reads.is_empty() || !queue.unrecorded.is_empty();
        let has_activity = queue.is_dirty && activity == Activity::IsDue;
        if !has_reads && !has_activity {
            return Ok(());
        }
        (queue.is_dirty, queue.bytes) = (false, 0);
        let (reads, earlier) = (mem::take(&mut queue.reads), mem::take(&mut queue.unrecorded));
        drop(queue);

        let is_large = reads.iter().any(|it| matches!(it.snapshot, Snapshot::Later(_)));
        let _loading = is_large.then(|| locked(&self.journal.recorders.loading));
        let earlier = earlier.into_values().map(|reading| (reading, None, None));
        let reads: Vec<_> = earlier.chain(reads.into_iter().map(Read::settle)).collect();
        let records: Vec<_> = reads
            .iter()
            .map(|(reading, bytes, stamp)| {
                let content = reading.seen.version.as_deref().zip(bytes.as_deref());
                let content = content.map(|(version, bytes)| Content { version, bytes });
                // This spares `changes` a look inside each file that has only been read.
                let stamp = stamp.filter(|_| content.is_some_and(|it| !may_embed(it.bytes)));
                holdall_store::Read {
                    reading: reading.clone(),
                    content,
                    watched: stamp.map(watching_alone),
                    catches_up: false,
                }
            })
            .collect();
        let recorded = self.journal.store().and_then(|it| Ok(it.record(&self.session, &records)?));
        if let (Err(error), [_, ..]) = (&recorded, &records[..]) {
            let mut queue = locked(&self.queue);
            queue.loss = Some((Instant::now(), error.clone()));
            for holdall_store::Read { reading, .. } in records {
                queue.unrecorded.entry(reading.seen.path.clone()).or_insert(reading);
            }
        }
        recorded
    }
}

impl Read {
    /// Takes in the next page of the same content.
    fn absorb(&mut self, next: &Self) -> bool {
        let (mine, theirs) = (&mut self.reading.seen, &next.reading.seen);
        let same = (&mine.path, &mine.encoding) == (&theirs.path, &theirs.encoding)
            && self.reading.first_part == next.reading.first_part
            && matches!((&self.snapshot, &next.snapshot), (Snapshot::Taken(a), Snapshot::Taken(b)) if a == b);
        if same {
            mine.lines.extend(&theirs.lines);
            self.reading.at = next.reading.at;
        }
        same
    }

    fn settle(mut self) -> (Reading, Option<Vec<u8>>, Option<Stamp>) {
        let bytes = match self.snapshot {
            Snapshot::Taken(bytes) => bytes,
            Snapshot::Later(file) => file.snapshot().ok().flatten(),
        };
        self.reading.seen.version = bytes.as_deref().map(version_of);
        (self.reading, bytes, self.stamp)
    }
}
