//! Conversions, by the hash of their file: the latest in memory, and more on disk.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use holdall_base::locked;
use holdall_tree::{remove_folder, replace_file};

use holdall_documents::Batch;

/// Part of every key. Raise it when a file would convert differently.
const REVISION: u32 = 3;
const MAX_BYTES_IN_MEMORY: usize = 32 << 20;

pub(crate) struct Cache {
    folder: PathBuf,
    max_bytes: u64,
    /// With their sizes, the latest first.
    recent: Mutex<VecDeque<(String, usize, Arc<Batch>)>>,
    written_since_trim: AtomicU64,
}

impl Cache {
    pub(crate) fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self { folder, max_bytes, recent: Mutex::default(), written_since_trim: max_bytes.into() }
    }

    pub(crate) fn get(&self, hash: blake3::Hash, piece: &str) -> Option<Arc<Batch>> {
        let key = key(hash, piece);
        if let Some((.., batch)) = self.recent().iter().find(|it| it.0 == key) {
            return Some(Arc::clone(batch));
        }
        let path = Some(self.folder.join(&key)).filter(|_| self.max_bytes > 0)?;
        let bytes = fs::read(&path).ok()?;
        let batch = Arc::new(postcard::from_bytes(&bytes).ok()?);
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        self.remember(key, bytes.len(), &batch);
        Some(batch)
    }

    /// A cache that cannot be written only costs time.
    pub(crate) fn put(&self, hash: blake3::Hash, piece: &str, batch: &Arc<Batch>) {
        if self.max_bytes > 0
            && let Ok(bytes) = postcard::to_stdvec(&**batch)
        {
            let _ = self.store(&key(hash, piece), &bytes);
            self.remember(key(hash, piece), bytes.len(), batch);
        }
    }

    pub(crate) fn purge(&self) -> io::Result<()> {
        self.recent().clear();
        remove_folder(&self.folder)
    }

    fn recent(&self) -> MutexGuard<'_, VecDeque<(String, usize, Arc<Batch>)>> {
        locked(&self.recent)
    }

    fn remember(&self, key: String, size: usize, batch: &Arc<Batch>) {
        let (mut recent, mut total) = (self.recent(), size);
        recent.retain(|(_, size, _)| {
            total += size.max(&(64 << 10));
            total <= MAX_BYTES_IN_MEMORY
        });
        recent.push_front((key, size, Arc::clone(batch)));
    }

    fn store(&self, key: &str, bytes: &[u8]) -> io::Result<()> {
        replace_file(&self.folder.join(key), |file| file.write_all(bytes))?;
        if self.written_since_trim.fetch_add(bytes.len() as u64, Relaxed) >= self.max_bytes / 8 {
            self.written_since_trim.store(0, Relaxed);
            self.trim()?;
        }
        Ok(())
    }

    /// Drops what was used longest ago.
    fn trim(&self) -> io::Result<()> {
        let about = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().max(4096), entry.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(about).collect();
        entries.sort();
        let mut total = 0;
        for (_, size, path) in entries.iter().rev() {
            total += size;
            if total > self.max_bytes {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn key(hash: blake3::Hash, piece: &str) -> String {
    format!("{hash}-{}.{REVISION}-{piece}", env!("CARGO_PKG_VERSION"))
}
