//! One workspace's index, as it is held open.

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use holdall_base::{Code, Error, Interrupt, Result, locked};
use holdall_tree::{folder_size, lock_file, remove_folder};

use crate::fault::Fault;
use crate::meaning::Vectors;
use crate::view::{View, files_in};

/// Another process may be replacing files just as they are opened.
const ATTEMPTS: usize = 4;
/// Raise the number whenever the same files would be indexed differently.
pub(crate) const FORMAT: &str = "words-2";

/// One workspace's index. Several processes may share its folder.
pub struct Ranker {
    pub(crate) folder: PathBuf,
    pub(crate) view: Mutex<Option<Arc<View>>>,
    pub(crate) vectors: Mutex<Vectors>,
    /// How many calls wait to write. Work in the background gives way to them.
    pub(crate) waiting: AtomicUsize,
}

impl Ranker {
    pub fn new(folder: PathBuf) -> Self {
        let (view, vectors, waiting) = Default::default();
        Self { folder, view, vectors, waiting }
    }

    /// The bytes that it takes on disk.
    pub fn size(&self) -> u64 {
        folder_size(&self.folder)
    }

    pub fn purge(&self, interrupt: Interrupt<'_>) -> Result<()> {
        let _turn = self.take_turn(interrupt)?;
        *locked(&self.view) = None;
        *locked(&self.vectors) = Vectors::default();
        // The lock stays, since others may be waiting for it.
        let mut entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .try_for_each(|it| if it.path().is_dir() { remove_folder(&it.path()) } else { Ok(()) })
            .map_err(|error| self.failed(&error))
    }

    pub(crate) fn view(&self) -> std::result::Result<Arc<View>, Fault> {
        let (folder, mut held) = (self.folder.join(FORMAT), locked(&self.view));
        for attempt in 1.. {
            let files = files_in(&folder);
            let known = held.take();
            let view = match known.clone().filter(|it| it.files == files) {
                Some(same) => Ok(same),
                None => View::open(&folder, files.clone(), known.as_deref()).map(Arc::new),
            };
            match view {
                Err(_) if attempt < ATTEMPTS && files != files_in(&folder) => {}
                view => return Ok(Arc::clone(held.insert(view?))),
            }
        }
        unreachable!("the last attempt returns")
    }

    /// One writer at a time, in any process.
    pub(crate) fn take_turn(&self, interrupt: Interrupt<'_>) -> Result<std::fs::File> {
        lock_file(&self.folder.join("lock"), interrupt)
    }

    pub(crate) fn failed(&self, cause: &dyn std::fmt::Display) -> Error {
        Code::Io.because(format!(
            "cannot keep the search index in {}: {cause}. Make room there, choose another --cache-dir, or use grep.",
            self.folder.display()
        ))
    }
}
