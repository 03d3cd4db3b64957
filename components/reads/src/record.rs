//! One reader's record of one document.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use holdall_sdk::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::blocks::Block;
use crate::identity::{self, Sketch};
use crate::targets::Content;

/// The first byte of a stored record. The rest is [`Record`] in postcard.
const FORMAT: u8 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The blocks of the version that was looked at last, in order. Among them, where they stood,
    /// are those that were read and have gone.
    pub(crate) entries: Vec<Entry>,
    /// False until the first reading.
    pub(crate) has_baseline: bool,
    /// The encoding that the reader asked for last.
    pub(crate) encoding: Option<String>,
    /// The version that was read last, and its lines so far: a block may take several pages.
    shown: (String, Vec<Range<usize>>),
    /// Baselines of what it transcludes, for documents that have no record of their own.
    pub(crate) transcluded: BTreeMap<String, Record>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) id: String,
    pub(crate) kind: String,
    pub(crate) version: String,
    pub(crate) text: String,
    /// It was not in the baseline, and has not been read.
    pub(crate) is_new: bool,
    pub(crate) is_gone: bool,
    pub(crate) read: Option<Read>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Read {
    pub(crate) version: String,
    pub(crate) at: u64,
    /// None while it is the entry's own.
    text: Option<String>,
    /// The files that the block named, by URL, as they were then.
    pub(crate) targets: BTreeMap<String, Content>,
}

/// One reading, of the version that the record has just been brought to.
pub(crate) struct Seen<'a> {
    pub(crate) version: &'a str,
    /// Counting from 0.
    pub(crate) lines: Vec<Range<usize>>,
    pub(crate) at: u64,
    /// If the reader wrote this version: the entries of the one that it replaced.
    pub(crate) replaced: Option<Vec<Entry>>,
    /// The reader is shown the removed blocks. An empty range in `lines` says that those before that line have been seen.
    pub(crate) shows_gaps: bool,
}

impl Entry {
    /// The text that was read, if the block says something else now or has gone.
    pub(crate) fn superseded(&self) -> Option<&str> {
        let read = self.read.as_ref().filter(|it| self.is_gone || it.version != self.version)?;
        Some(read.text.as_ref().unwrap_or(&self.text))
    }

    /// Whether a later text still has a line that came into this block unseen.
    fn has_news_in(&self, later: &str) -> bool {
        let Some(seen) = self.superseded().or(self.is_new.then_some("")) else { return false };
        let [seen, later] = [seen, later].map(|it| it.lines().collect::<HashSet<_>>());
        self.text.lines().any(|line| !seen.contains(line) && later.contains(line))
    }
}

impl Record {
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let known = bytes.strip_prefix(&[FORMAT]).and_then(|it| postcard::from_bytes(it).ok());
        known.ok_or_else(|| Code::Unsupported.because("the read record is of a later format, or damaged. Upgrade Holdall, or run `holdall purge`."))
    }

    pub(crate) fn encode(&self) -> Option<Vec<u8>> {
        postcard::to_extend(self, vec![FORMAT]).ok()
    }

    /// One for each block.
    pub(crate) fn present(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|it| !it.is_gone)
    }

    /// Brings the entries to another version of the document.
    pub(crate) fn align(&mut self, blocks: &[Block]) {
        let old: Vec<_> = self
            .entries
            .iter()
            .map(|it| Sketch { kind: &it.kind, version: &it.version, text: &it.text })
            .collect();
        let new: Vec<_> = blocks
            .iter()
            .map(|it| Sketch { kind: &it.kind, version: &it.version, text: &it.text })
            .collect();
        let pairs = identity::pair(&old, &new);
        let mut ids: HashSet<_> = self.entries.iter().map(|it| it.id.clone()).collect();
        let kept: HashSet<_> = pairs.iter().flatten().copied().collect();
        let mut old: Vec<_> = std::mem::take(&mut self.entries).into_iter().map(Some).collect();
        let add_gone = |old: &mut [Option<Entry>], start: usize, to: &mut Vec<Entry>| {
            let gone = (start..old.len())
                .take_while(|it| !kept.contains(it))
                .filter_map(|it| old[it].take());
            to.extend(gone.filter(|it| it.read.is_some()).map(|it| Entry { is_gone: true, ..it }));
        };

        add_gone(&mut old, 0, &mut self.entries);
        let mut serial = 0_u64;
        for (block, index) in blocks.iter().zip(pairs) {
            let Block { kind, version, text, .. } = block.clone();
            let Some((index, mut entry)) = index.and_then(|it| Some((it, old[it].take()?))) else {
                let mut id = version[..8].to_owned();
                while !ids.insert(id.clone()) {
                    serial += 1;
                    id = crate::digest(format!("{version} {serial}").as_bytes())[..8].into();
                }
                self.entries.push(Entry {
                    id,
                    kind,
                    version,
                    text,
                    is_new: self.has_baseline,
                    is_gone: false,
                    read: None,
                });
                continue;
            };
            if let Some(read) = entry.read.as_mut().filter(|_| entry.text != text) {
                read.text.get_or_insert(entry.text);
            }
            self.entries.push(Entry {
                id: entry.id,
                kind,
                version,
                text,
                is_new: entry.is_new,
                is_gone: false,
                read: entry.read,
            });
            add_gone(&mut old, index + 1, &mut self.entries);
        }
    }

    /// `targets` gives the files that a block names, as they were at the reading.
    pub(crate) fn note(
        &mut self,
        blocks: &[Block],
        seen: Seen<'_>,
        mut targets: impl FnMut(&Block) -> BTreeMap<String, Content>,
    ) {
        self.has_baseline = true;
        if self.shown.0 != seen.version {
            self.shown = (seen.version.into(), Vec::new());
        }
        let (gaps, lines): (Vec<_>, Vec<_>) = seen.lines.into_iter().partition(Range::is_empty);
        self.shown.1 = joined(self.shown.1.drain(..).chain(lines.iter().cloned()).collect());
        let now = joined(lines);
        let first_past =
            |all: &[Range<usize>], line| all.get(all.partition_point(|it| it.end <= line)).cloned();
        let is_whole = |it: &Block| {
            first_past(&self.shown.1, it.lines.start)
                .is_some_and(|shown| shown.start <= it.lines.start && it.lines.end <= shown.end)
        };
        let is_touched = |it: &Block| {
            first_past(&now, it.lines.start).is_some_and(|shown| shown.start < it.lines.end)
        };
        let replaced: Option<BTreeMap<_, _>> = seen.replaced.map(|all| {
            all.into_iter().filter(|it| !it.is_gone).map(|it| (it.id.clone(), it)).collect()
        });

        for (entry, block) in self.entries.iter_mut().filter(|it| !it.is_gone).zip(blocks) {
            let is_own = replaced.as_ref().is_some_and(|all| {
                all.get(&entry.id)
                    .is_none_or(|was| was.version != entry.version && !was.has_news_in(&entry.text))
            });
            if is_own || is_touched(block) && is_whole(block) {
                let read = Read {
                    version: entry.version.clone(),
                    at: seen.at,
                    text: None,
                    targets: targets(block),
                };
                (entry.read, entry.is_new) = (Some(read), false);
            }
        }
        let mut next = 0_usize;
        self.entries.retain(|entry| {
            next += usize::from(!entry.is_gone);
            let is_gap_seen = || match seen.shows_gaps {
                true => {
                    let end = blocks.last().map_or(0, |it| it.lines.end);
                    gaps.iter()
                        .any(|it| it.start == blocks.get(next).map_or(end, |it| it.lines.start))
                }
                // Whoever has seen the blocks on both sides of a gap has seen that nothing is in it.
                false => {
                    blocks[next.saturating_sub(1)..blocks.len().min(next + 1)].iter().all(is_whole)
                }
            };
            !entry.is_gone
                || !(is_gap_seen()
                    || replaced.as_ref().is_some_and(|it| it.contains_key(&entry.id)))
        });
    }
}

/// In order, and without any two that touch.
fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|it| it.start);
    ranges.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
    ranges
}
