//! Filters by their files' stamps: in memory, so that a moved file is not read again, and on disk,
//! so that the next process need not read any.
//!
//! The file is [`MAGIC`], a 64-bit count, that many records, and the BLAKE3 hash of all before it.
//! A record is a stamp, a 32-bit number of words (0 for a binary file) and the words. Numbers are
//! little-endian. It holds no paths.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use holdall_base::{Error, Result, Stamp};
use holdall_matching::Visit;
use holdall_matching::indexed::IndexedFile;
use holdall_matching::trigrams::TrigramFilter;
use holdall_tree::lock_file;

/// Raise the number whenever a filter would come out differently, as it does if decoding changes.
const MAGIC: &[u8; 16] = b"holdall-sieves 2";
/// The file is written again once one filter in this many is new.
const DUE_SHARE: usize = 20;
const BUFFER_BYTES: usize = 1 << 18;
const WORD_BYTES: usize = size_of::<u64>();
pub(super) const MAX_FILTER_WORDS: usize = 1 << 18;

#[derive(Default)]
pub(super) struct FilterCache {
    files: HashMap<(u64, u64), Arc<IndexedFile>>,
    pub(super) bytes: usize,
    pub(super) is_loaded: bool,
    /// How many have been made or retired since they were stored.
    changes: usize,
}

impl FilterCache {
    pub(super) fn get(&self, stamp: Stamp) -> Option<Arc<IndexedFile>> {
        self.files.get(&stamp.identity).filter(|it| it.stamp == stamp).cloned()
    }

    pub(super) fn add(&mut self, indexed: Arc<IndexedFile>) {
        if self.get(indexed.stamp).is_none() {
            self.changes += 1;
            self.retire_if_changed(indexed.stamp);
            self.put(indexed);
        }
    }

    pub(super) fn retire(&mut self, indexed: &IndexedFile) {
        indexed.is_stale.store(true, Relaxed);
        if let Some(gone) = self.files.remove(&indexed.stamp.identity) {
            gone.is_stale.store(true, Relaxed);
            self.bytes -= size_of_indexed(&gone);
            self.changes += 1;
        }
    }

    pub(super) fn retire_if_changed(&mut self, now: Stamp) {
        if let Some(old) = self.files.get(&now.identity).filter(|it| it.stamp != now).cloned() {
            self.retire(&old);
        }
    }

    pub(super) fn take_stored(&mut self, files: Vec<Arc<IndexedFile>>) {
        self.changes += usize::from(files.is_empty());
        files.into_iter().for_each(|indexed| self.put(indexed));
    }

    pub(super) fn keep_only(&mut self, files: Vec<Arc<IndexedFile>>) {
        (self.files, self.bytes) = Default::default();
        files.into_iter().for_each(|indexed| self.put(indexed));
    }

    pub(super) fn has_changed(&self) -> bool {
        self.changes > 0
    }

    pub(super) fn is_due(&self) -> bool {
        self.changes > self.files.len() / DUE_SHARE
    }

    pub(super) fn begin_storing(&mut self) -> Vec<Arc<IndexedFile>> {
        self.changes = 0;
        let mut files: Vec<_> = self.files.values().cloned().collect();
        // A grep that reads them puts them in this order.
        files.sort_unstable_by_key(|it| it.stamp.identity);
        files
    }

    fn put(&mut self, indexed: Arc<IndexedFile>) {
        self.bytes += size_of_indexed(&indexed);
        let replaced = self.files.insert(indexed.stamp.identity, indexed);
        self.bytes -= replaced.map_or(0, |it| size_of_indexed(&it));
    }
}

fn size_of_indexed(indexed: &IndexedFile) -> usize {
    size_of::<IndexedFile>() + indexed.filter_bytes().len()
}

pub(super) fn path_in(folder: &Path) -> PathBuf {
    folder.join("sieves")
}

/// None if the file is missing, damaged or of another format. Filters past `max_bytes` are left.
pub(super) fn load(folder: &Path, max_bytes: usize) -> Option<Vec<Arc<IndexedFile>>> {
    let (mut files, mut held) = (Vec::new(), 0);
    each(folder, &mut |stamp, bytes| {
        let filter = (!bytes.is_empty()).then(|| TrigramFilter { bytes: bytes.into() });
        let indexed = IndexedFile { stamp, filter, is_stale: false.into() };
        held += size_of_indexed(&indexed);
        files.extend((held <= max_bytes).then(|| Arc::new(indexed)));
    })?;
    Some(files)
}

/// Visits the stored filters. None if the file is missing or of another format, or at its end proves to be damaged.
pub(super) fn each(folder: &Path, visit: Visit<'_>) -> Option<()> {
    let file = File::open(path_in(folder)).ok()?;
    let length = file.metadata().ok()?.len().checked_sub(32)?;
    let hashed = Hashed { inner: (&file).take(length), hasher: blake3::Hasher::new() };
    let mut source = BufReader::with_capacity(BUFFER_BYTES, hashed);
    take(&mut source).filter(|magic| magic == MAGIC)?;
    let mut buffer = vec![0; MAX_FILTER_WORDS * WORD_BYTES];
    for _ in 0..u64::from_le_bytes(take(&mut source)?) {
        let stamp = Stamp::from_bytes(take(&mut source)?);
        let words = u32::from_le_bytes(take(&mut source)?) as usize;
        let filter = buffer.get_mut(..words * WORD_BYTES)?;
        source.read_exact(filter).ok()?;
        visit(stamp, filter);
    }
    (source.get_ref().hasher.finalize() == take::<32>(&mut &file)?).then_some(())
}

/// A process that is killed meanwhile leaves the old file, and a draft that the next one replaces.
pub(super) fn save(folder: &Path, files: &[Arc<IndexedFile>]) -> Result<()> {
    let (_turn, draft) = (lock_file(&folder.join("lock"), &|| Ok(()))?, folder.join("draft"));
    let write = || {
        let hashed = Hashed { inner: File::create(&draft)?, hasher: blake3::Hasher::new() };
        let mut sink = BufWriter::with_capacity(BUFFER_BYTES, hashed);
        sink.write_all(MAGIC)?;
        sink.write_all(&(files.len() as u64).to_le_bytes())?;
        for indexed in files {
            sink.write_all(&indexed.stamp.to_bytes())?;
            let words = indexed.filter_bytes().len() / WORD_BYTES;
            sink.write_all(&(words as u32).to_le_bytes())?;
            sink.write_all(indexed.filter_bytes())?;
        }
        let Hashed { mut inner, hasher } = sink.into_inner()?;
        inner.write_all(hasher.finalize().as_bytes())?;
        fs::rename(&draft, path_in(folder))
    };
    write().map_err(|error| Error::io(format!("cannot store {}", draft.display()), &error))
}

fn take<const N: usize>(source: &mut impl Read) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).ok().map(|()| bytes)
}

/// Hashes what passes through.
struct Hashed<T> {
    inner: T,
    hasher: blake3::Hasher,
}

impl<T: Read> Read for Hashed<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        self.hasher.update(&buffer[..read]);
        Ok(read)
    }
}

impl<T: Write> Write for Hashed<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
