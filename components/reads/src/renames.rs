//! Following a file that has been renamed, by any program.
//!
//! A record whose file is gone goes to a file without one that has at least half of its lines.

use std::collections::{HashMap, HashSet};

use holdall_sdk::host::records::{self, Document, Reader, Stored};
use holdall_sdk::{Opened, Result};

use crate::file::{self, Version};
use crate::record::Record;

const ENOUGH: f64 = 0.5;
/// How many lost records a file that has none is compared with, the latest read first.
const MAX_TRIED: usize = 200;
const MAX_ARRIVAL_BYTES: u64 = 16 << 20;

/// Hashes of a text's lines.
type Lines = HashSet<[u8; 8]>;

/// Gives a file the record that it had under another name. False if there is none.
pub(crate) fn adopt(reader: Reader, file: &Opened, own: Option<&Stored>) -> Result<bool> {
    if own.is_some_and(|it| it.bytes.is_some()) {
        return Ok(false);
    }
    let mut lost = records::lost(reader)?;
    lost.sort_by_key(|it| std::cmp::Reverse(it.read_at));
    let lost = recall_all(reader, lost.iter().take(MAX_TRIED))?;
    match (!lost.is_empty())
        .then(|| lines_now(file))
        .flatten()
        .and_then(|it| best(&lost, &file.path, &it))
    {
        Some((_, index)) => records::rename(reader, &lost[index].0, &file.path).map(|()| true),
        None => Ok(false),
    }
}

/// Looks for the files that have gone since the last look. True if it found any.
pub(crate) fn follow(reader: Reader, documents: &[Document]) -> Result<bool> {
    let gone: Vec<_> =
        documents.iter().filter(|it| it.modified_at.is_none() && it.marked.is_none()).collect();
    let Some(since) = gone.iter().map(|it| it.read_at).min() else { return Ok(false) };
    let names: Vec<_> = gone.iter().map(|it| name_of(&it.path).to_owned()).collect();
    let (lost, mut found) = (recall_all(reader, gone.iter().copied())?, HashMap::new());
    for path in records::arrivals(since, &names)? {
        let is_free = records::open(reader, &path)?.is_none_or(|it| it.bytes.is_none());
        let file =
            Opened::at(&path).ok().filter(|it| is_free && it.size <= Some(MAX_ARRIVAL_BYTES));
        if let Some((score, index)) =
            file.and_then(|it| lines_now(&it)).and_then(|it| best(&lost, &path, &it))
            && found.get(&index).is_none_or(|(other, _)| score > *other)
        {
            found.insert(index, (score, path));
        }
    }
    for (index, (from, _)) in lost.iter().enumerate() {
        match (found.get(&index), records::open(reader, from)?) {
            (Some((_, to)), _) => records::rename(reader, from, to)?,
            // The record stays, for the file may come back.
            (None, Some(stored)) => records::save(reader, from, stored.revision, None, 0, &[])?,
            (None, None) => {}
        }
    }
    Ok(!found.is_empty())
}

fn best(lost: &[(String, Lines)], path: &str, lines: &Lines) -> Option<(f64, usize)> {
    let score = |(from, theirs): &(String, Lines)| {
        let (fewer, more) = (lines.len().min(theirs.len()), lines.len().max(theirs.len()));
        let shared = if fewer * 3 >= more { lines.intersection(theirs).count() } else { 0 };
        let score = 2.0 * shared as f64 / (fewer + more).max(1) as f64;
        // Between copies, the name decides.
        (score >= ENOUGH).then(|| score + if name_of(from) == name_of(path) { 0.01 } else { 0.0 })
    };
    lost.iter()
        .zip(0..)
        .filter_map(|(it, index)| Some((score(it)?, index)))
        .max_by(|a, b| a.0.total_cmp(&b.0))
}

/// Each as it was last seen.
fn recall_all<'a>(
    reader: Reader,
    documents: impl Iterator<Item = &'a Document>,
) -> Result<Vec<(String, Lines)>> {
    let recall = |Document { path, .. }: &Document| {
        let stored = records::open(reader, path)?;
        let latest = stored.as_ref().and_then(|it| it.readings.last());
        let bytes = latest.map(|it| records::content(&it.version)).transpose()?.flatten();
        let version = bytes.and_then(|it| Version::of(path, it, None).ok());
        let record = || Record::decode(stored?.bytes.as_ref()?).ok();
        let lines = match version {
            Some(version) => lines_of(version.blocks.iter().map(|it| &it.text)),
            None => lines_of(record().unwrap_or_default().present().map(|it| &it.text)),
        };
        Ok((path.clone(), lines))
    };
    documents.map(recall).collect()
}

fn lines_now(file: &Opened) -> Option<Lines> {
    let version = Version::of(&file.path, file::bytes_of(file).ok()?, None).ok()?;
    Some(lines_of(version.blocks.iter().map(|it| &it.text)))
}

fn lines_of<'a>(texts: impl Iterator<Item = &'a String>) -> Lines {
    let lines = texts.flat_map(|text| text.lines()).filter(|it| it.contains(char::is_alphanumeric));
    lines.map(|line| blake3::hash(line.trim().as_bytes()).as_bytes().as_chunks().0[0]).collect()
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
