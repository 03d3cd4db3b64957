//! Which segments this session has been shown, known by their text.

use std::collections::HashSet;
use std::ops::Range;

use holdall_outline::Segment;
use holdall_sdk::Result;
use holdall_sdk::host::state;
use serde::{Deserialize, Serialize};

use crate::file::File;
use crate::kept;

/// For one file. The oldest are forgotten first.
const MAX_REMEMBERED: usize = 50_000;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shown {
    hashes: Vec<u64>,
    /// A text that takes several pages, and how many of its lines have been shown from its start.
    partly: Option<(u64, usize)>,
}

impl Shown {
    pub(crate) fn load(file: &File<'_>) -> Result<Self> {
        Ok(kept::load(&key(file))?.unwrap_or_default())
    }

    /// Changes the record, in turn with other calls.
    pub(crate) fn update(file: &File<'_>, change: impl FnOnce(&mut Self)) -> Result<()> {
        state::hold(&key(file))?;
        let mut shown = Self::load(file)?;
        change(&mut shown);
        shown.hashes.drain(..shown.hashes.len().saturating_sub(MAX_REMEMBERED));
        kept::save(&key(file), &shown)
    }

    /// Adds the segments that lie wholly within any of the ranges of lines.
    pub(crate) fn add(&mut self, file: &File<'_>, ranges: &[Range<usize>]) {
        let mut known: HashSet<u64> = self.hashes.iter().copied().collect();
        let mut pending: Vec<&Segment> = file.segments.iter().collect();
        while let Some(segment) = pending.pop() {
            let core = file.core(segment);
            if ranges.iter().any(|it| it.start < core.end && core.start < it.end) {
                pending.extend(&segment.children);
            }
            if ranges.iter().any(|it| it.start <= core.start && core.end <= it.end) {
                self.hashes.extend(Some(hash(file, core)).filter(|&hash| known.insert(hash)));
            }
        }
    }

    /// Adds one page of `whole`, which continues the pages before it if they came in order.
    pub(crate) fn add_page(&mut self, file: &File<'_>, whole: Range<usize>, page: Range<usize>) {
        let hash = hash(file, whole.clone());
        let before = self.partly.filter(|(it, _)| *it == hash).map_or(0, |(_, count)| count);
        let start = if page.start <= whole.start + before { whole.start } else { page.start };
        if start == whole.start && page.end < whole.end {
            self.partly = Some((hash, page.end - start));
        }
        self.add(file, std::slice::from_ref(&(start..page.end)));
    }

    pub(crate) fn has(&self, file: &File<'_>, segments: &[Segment]) -> bool {
        let known: HashSet<u64> = self.hashes.iter().copied().collect();
        let mut pending: Vec<&Segment> = segments.iter().collect();
        while let Some(segment) = pending.pop() {
            let core = file.core(segment);
            if core.is_empty() || known.contains(&hash(file, core)) {
                continue;
            } else if segment.children.is_empty() {
                return false;
            }
            pending.extend(&segment.children);
        }
        true
    }
}

fn key(file: &File<'_>) -> String {
    format!("shown {}", file.path)
}

/// It is stored, and so must never change. Line endings do not count.
pub(crate) fn fingerprint<'a>(pieces: impl Iterator<Item = &'a str>) -> u64 {
    holdall_text::fnv1a(pieces.flat_map(|piece| piece.bytes().chain([b'\n'])))
}

fn hash(file: &File<'_>, lines: Range<usize>) -> u64 {
    fingerprint(lines.map(|line| file.lines.get(line)))
}
