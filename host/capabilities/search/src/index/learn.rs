//! Learning what is pending, a little at a time, so that no search waits for it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{mem, thread};

use holdall_base::{Result, Stamp, locked};
use holdall_matching::indexed::IndexedFile;
use holdall_matching::trigrams::{TrigramFilter, bit_of};
use holdall_text::TextReader;
use holdall_tree::{Entry, Folder, Kind, expose_mapped_writes};

use super::filters::{self, MAX_FILTER_WORDS};
use super::state::Index;
use super::watched_tree::{Tally, WatchedTree};
use crate::searched::{Node, State};

/// A larger file is always scanned.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// A filter is halved for as long as no more than this share of its bits would be set.
const MAX_FILL: f64 = 0.45;
const FILES_A_STEP: usize = 256;

#[derive(Default)]
pub(super) struct Learner {
    pub(super) tally: Tally,
    current: Option<Visit>,
    /// Folders with a file that was still being written, and the time that it needs.
    put_off: (BTreeSet<PathBuf>, Duration),
    has_waited: bool,
    words: Vec<u64>,
}

/// A folder whose files are being looked at.
struct Visit {
    path: PathBuf,
    folder: Folder,
    node: Arc<Node>,
    next: usize,
}

impl Learner {
    /// False once there is nothing left to do for now.
    pub(super) fn step(&mut self, index: &Index) -> bool {
        if let Some(mut visit) = self.current.take() {
            self.read_some(index, &mut visit);
            self.current = Some(visit).filter(|it| it.next < it.node.states.len());
            return true;
        }
        let mut held = locked(&index.tree);
        let Some(tree) = held.as_mut() else { return false };
        if tree.list_next() {
            drop(held);
            // A mutex is not fair, and a search may be waiting for this one.
            thread::yield_now();
        } else if !mem::replace(&mut tree.filters.is_loaded, true) {
            drop(held);
            let files = filters::load(&index.folder, index.max_bytes).unwrap_or_default();
            with_tree(index, |tree| tree.filters.take_stored(files));
        } else if let Some(path) = tree.unread.pop_first() {
            let found = tree.node(&path).cloned().zip(tree.open(&path));
            self.current = found.map(|(node, folder)| Visit { path, folder, node, next: 0 });
        } else {
            let (folders, pause) = mem::take(&mut self.put_off);
            let is_over = folders.is_empty() || mem::replace(&mut self.has_waited, true);
            tree.unread.extend(folders);
            if is_over {
                return false;
            }
            drop(held);
            thread::sleep(pause);
        }
        true
    }

    /// Unless it `must`, only once enough has changed.
    pub(super) fn store(&self, index: &Index, must: bool) -> Result<()> {
        let due = with_tree(index, |tree| {
            (tree.filters.is_due() || must && tree.filters.has_changed()).then(|| {
                tree.tidy();
                tree.filters.begin_storing()
            })
        });
        due.flatten().map_or(Ok(()), |files| filters::save(&index.folder, &files))
    }

    fn read_some(&mut self, index: &Index, visit: &mut Visit) {
        let Visit { path, folder, node, next } = visit;
        let range = *next..node.states.len().min(*next + FILES_A_STEP);
        *next = range.end;
        for (entry, state) in node.listing.entries[range.clone()].iter().zip(&node.states[range]) {
            let is_due = match state {
                State::Pending(_) => entry.kind() == Kind::File,
                State::File(_) => folder.stamp(entry).ok() != state.file().map(|it| it.stamp),
                _ => false,
            };
            let Some(learnt) = is_due.then(|| self.read(index, path, folder, entry)) else {
                continue;
            };
            with_tree(index, |tree| {
                state.file().into_iter().for_each(|old| tree.filters.retire(old));
                // An event since it was read makes it another's to learn.
                let slot = tree.state_mut(&path.join(entry.name())).filter(|it| is_same(it, state));
                let (Some(slot), Some(learnt)) = (slot, learnt) else { return };
                *slot = learnt.clone();
                if let State::File(indexed) = learnt {
                    self.tally.files += 1;
                    self.tally.file_bytes += indexed.stamp.size;
                    tree.filters.add(indexed);
                }
            });
        }
    }

    /// None if it must be tried again.
    fn read(
        &mut self,
        index: &Index,
        path: &Path,
        folder: &Folder,
        entry: &Entry,
    ) -> Option<State> {
        let opened = folder.open_file(entry).and_then(|(file, _)| Ok((file.metadata()?, file)));
        let opened = opened.ok().filter(|(it, _)| it.len() <= MAX_FILE_BYTES);
        let Some((about, file)) = opened else { return Some(State::Opaque) };
        let stamp = Stamp::of(&about);
        let (known, held) = with_tree(index, |tree| (tree.filters.get(stamp), tree.filters.bytes))?;
        if let Some(indexed) = known {
            return Some(State::File(indexed));
        } else if held >= index.max_bytes {
            return Some(State::Opaque);
        }
        let pause = stamp.unsettled_for();
        if pause.is_zero() {
            let filter = expose_mapped_writes(&file).and_then(|()| self.filter(&file, stamp.size));
            let Ok(filter) = filter else { return Some(State::Opaque) };
            if file.metadata().is_ok_and(|it| Stamp::of(&it) == stamp) {
                return Some(State::File(
                    IndexedFile { stamp, filter, is_stale: false.into() }.into(),
                ));
            }
        }
        self.put_off.0.insert(path.into());
        self.put_off.1 = self.put_off.1.max(pause);
        None
    }

    /// Of the text as grep decodes it. None for a binary file.
    fn filter(&mut self, file: &File, size: u64) -> io::Result<Option<TrigramFilter>> {
        let Ok(mut text) = TextReader::new(io::Read::take(file, size), None)? else {
            return Ok(None);
        };
        let words = &mut self.words;
        words.clear();
        words.resize((size as usize / 16 + 1).next_power_of_two().min(MAX_FILTER_WORDS), 0);
        let (last, mut run) = (words.len() - 1, 0);
        while let chunk @ [_, ..] = text.fill_buf()? {
            for byte in chunk {
                run = run << 8 | u32::from(byte.to_ascii_lowercase());
                for bit in [bit_of(run), bit_of(run & 0xFF_FFFF)] {
                    words[bit as usize >> 6 & last] |= 1 << (bit & 63);
                }
            }
            let length = chunk.len();
            text.consume(length);
        }
        while let half @ 1.. = words.len() / 2 {
            let (low, high) = words.split_at_mut(half);
            let set: u32 =
                low.iter().zip(&*high).map(|(low, high)| (low | high).count_ones()).sum();
            if f64::from(set) > MAX_FILL * 64.0 * half as f64 {
                break;
            }
            low.iter_mut().zip(high).for_each(|(low, high)| *low |= *high);
            words.truncate(half);
        }
        Ok(Some(TrigramFilter { bytes: words.iter().flat_map(|it| it.to_le_bytes()).collect() }))
    }
}

fn with_tree<T>(index: &Index, act: impl FnOnce(&mut WatchedTree) -> T) -> Option<T> {
    locked(&index.tree).as_mut().map(act)
}

fn is_same(now: &State, before: &State) -> bool {
    match (now, before) {
        (State::Pending(now), State::Pending(before)) => now == before,
        (State::File(now), State::File(before)) => Arc::ptr_eq(now, before),
        _ => false,
    }
}
