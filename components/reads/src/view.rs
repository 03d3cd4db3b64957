//! A document as it is now, beside what a reader has read of it.

use std::collections::BTreeSet;

use holdall_sdk::host::records::{self, Reader, Reading, Stored};
use holdall_sdk::{Opened, Result};

use crate::blocks::{Block, Reference, Role, Style};
use crate::file::{self, Version};
use crate::record::{Entry, Record, Seen};
use crate::renames;
use crate::targets::{Content, Target, Targets};

/// With the document itself. Further transclusions stay as they are written.
const MAX_SOURCES: usize = 64;

pub(crate) struct View {
    /// The document, and then those that it transcludes.
    pub(crate) sources: Vec<Source>,
    /// Every block in reading order, with the removed ones where they stood.
    pub(crate) rows: Vec<Row>,
    /// The files that it embeds.
    pub(crate) watched: BTreeSet<String>,
}

pub(crate) struct Source {
    pub(crate) path: String,
    pub(crate) now: Version,
    pub(crate) modified: u64,
}

pub(crate) struct Row {
    pub(crate) source: usize,
    /// Its index among the source's blocks. None if it has gone.
    pub(crate) block: Option<usize>,
    pub(crate) entry: Entry,
    /// What it names that is not as it was when the block was read.
    pub(crate) moved_on: Vec<(Reference, Target)>,
    /// The rows after it are what it transcludes.
    pub(crate) transcludes: bool,
}

impl Row {
    pub(crate) fn data(&self) -> impl Iterator<Item = &Target> {
        self.moved_on.iter().filter(|it| it.0.role == Role::Embed).map(|it| &it.1)
    }

    pub(crate) fn is_marked(&self) -> bool {
        self.entry.is_new || self.entry.superseded().is_some() || self.data().next().is_some()
    }
}

impl View {
    /// Folds in the readings so far, and saves the records.
    pub(crate) fn of(reader: Reader, file: &Opened) -> Result<Self> {
        let view = Self { sources: Vec::new(), rows: Vec::new(), watched: BTreeSet::new() };
        let mut builder = Builder { reader, view, targets: Targets::default() };
        builder.add(file, None)?;
        Ok(builder.view)
    }

    pub(crate) fn block(&self, row: &Row) -> Option<&Block> {
        Some(&self.sources[row.source].now.blocks[row.block?])
    }

    pub(crate) fn marked(&self) -> u32 {
        self.rows.iter().filter(|it| it.is_marked()).count() as u32
    }

    /// It changes with any block, mark or reading.
    pub(crate) fn version(&self) -> String {
        let row = |it: &Row| {
            let read = it.entry.read.as_ref().map(|it| &it.version);
            format!(
                "{} {:?} {read:?} {} {} {}\n",
                it.entry.version,
                it.block,
                it.source,
                it.is_marked(),
                it.moved_on.len()
            )
        };
        crate::digest(self.rows.iter().map(row).collect::<String>().as_bytes())
    }
}

struct Builder {
    reader: Reader,
    view: View,
    targets: Targets,
}

impl Builder {
    /// `host` is the record of the document that transcludes this one.
    fn add(&mut self, file: &Opened, host: Option<&mut Record>) -> Result<()> {
        let (path, bytes) = (&file.path, file::bytes_of(file)?);
        let mut stored = records::open(self.reader, path)?;
        if host.is_none() && renames::adopt(self.reader, file, stored.as_ref())? {
            stored = records::open(self.reader, path)?;
        }
        let saved = stored.as_ref().and_then(|it| it.bytes.as_deref());
        let lent = host.as_ref().and_then(|it| it.transcluded.get(path)).cloned();
        let mut record = saved.map(Record::decode).transpose()?.or(lent).unwrap_or_default();
        let readings = stored.as_ref().map_or(&[][..], |it| &it.readings);
        record.encoding = readings.last().map_or(record.encoding, |it| it.encoding.clone());
        let now = Version::of(path, bytes, record.encoding.as_deref())?;
        self.targets.expect(&now.blocks);
        self.fold(path, &now, readings, &mut record)?;
        record.align(&now.blocks);
        // If every snapshot has expired, this is as early a baseline as there is.
        record.has_baseline |= stored.is_some() || host.as_ref().is_some_and(|it| it.has_baseline);

        let (source, first_row) = (self.view.sources.len(), self.view.rows.len());
        self.view.sources.push(Source {
            path: path.clone(),
            now,
            modified: file::times_of(file).0,
        });
        let mut blocks = 0..;
        for entry in record.entries.clone() {
            let block = (!entry.is_gone).then(|| blocks.next()).flatten();
            self.add_row(
                Row { source, block, entry, moved_on: Vec::new(), transcludes: false },
                &mut record,
            )?;
        }

        let Some(Stored { revision, bytes: saved, readings }) = stored else {
            host.filter(|it| it.has_baseline).map(|it| it.transcluded.insert(path.clone(), record));
            return Ok(());
        };
        host.map(|it| it.transcluded.remove(path));
        let marked = self.view.rows[first_row..].iter().filter(|it| it.is_marked()).count();
        let bytes = record.encode().filter(|it| !readings.is_empty() || saved.as_ref() != Some(it));
        let watched: Vec<_> = self.view.watched.iter().cloned().collect();
        records::save(self.reader, path, revision, bytes.as_deref(), marked as u32, &watched)
    }

    fn fold(
        &mut self,
        path: &str,
        now: &Version,
        readings: &[Reading],
        record: &mut Record,
    ) -> Result<()> {
        let mut earlier = None::<Version>;
        for reading in readings {
            let mut replaced = None;
            if let Some(name) = &reading.replaced
                && let Some(version) = recall(path, name, reading, now, &mut earlier)?
            {
                record.align(&version.blocks);
                replaced = Some(record.entries.clone());
            }
            let Some(version) = recall(path, &reading.version, reading, now, &mut earlier)? else {
                continue;
            };
            record.align(&version.blocks);
            // Lines of a document's source are not lines of its Markdown.
            let start = match &version.parts {
                Some(parts) => reading.first_part.and_then(|it| parts.get(it as usize).copied()),
                None => Some(0),
            };
            let line = |number: u64| {
                Some(start?.saturating_add(usize::try_from(number).unwrap_or(usize::MAX)))
            };
            let lines = reading
                .lines
                .iter()
                .filter_map(|it| Some(line(it.0.saturating_sub(1))?..line(it.1)?));
            let seen = Seen {
                version: &reading.version,
                lines: lines.collect(),
                at: reading.at,
                replaced,
                shows_gaps: self.reader == Reader::Person,
            };
            record.note(&version.blocks, seen, |block| self.targets.as_at(path, block, reading.at));
        }
        Ok(())
    }

    fn add_row(&mut self, mut row: Row, record: &mut Record) -> Result<()> {
        let (path, mut transcluded) = (self.view.sources[row.source].path.clone(), Vec::new());
        for reference in self.view.block(&row).map(|it| it.references.clone()).unwrap_or_default() {
            let then = row.entry.read.as_ref().and_then(|it| it.targets.get(&reference.url));
            let is_embedded = reference.role == Role::Embed;
            let Some(target) = (is_embedded || then.is_some())
                .then(|| self.targets.get(&path, &reference))
                .flatten()
            else {
                continue;
            };
            self.view.watched.extend(is_embedded.then(|| target.path.clone()));
            let is_missing = target.content == Content::Missing;
            if is_embedded
                && reference.is_wiki
                && target.path.to_lowercase().ends_with(".md")
                && !is_missing
            {
                transcluded.push(target.path);
            } else if then.is_some_and(|it| *it != target.content || is_missing && !is_embedded)
                && row.moved_on.iter().all(|it| it.0 != reference)
            {
                row.moved_on.push((reference, target));
            }
        }
        let index = self.view.rows.len();
        self.view.rows.push(row);
        for path in transcluded {
            let sources = &self.view.sources;
            if sources.len() < MAX_SOURCES && sources.iter().all(|it| it.path != path) {
                let added = Opened::at(&path).and_then(|file| self.add(&file, Some(record)));
                let is_alone = |block: &Block| {
                    block.references.len() == 1
                        && block.text.starts_with("![[")
                        && block.text.ends_with("]]")
                };
                let is_alone = self.view.block(&self.view.rows[index]).is_some_and(is_alone);
                self.view.rows[index].transcludes = added.is_ok() && is_alone;
            }
        }
        Ok(())
    }
}

/// None if that version has expired, or was not text.
fn recall<'a>(
    path: &str,
    name: &String,
    reading: &Reading,
    now: &'a Version,
    earlier: &'a mut Option<Version>,
) -> Result<Option<&'a Version>> {
    if *name == now.name {
        return Ok(Some(now));
    }
    if earlier.as_ref().is_none_or(|it| it.name != *name) {
        let version =
            records::content(name)?.map(|it| Version::of(path, it, reading.encoding.as_deref()));
        *earlier = match version {
            Some(Err(failure)) if failure.code == holdall_sdk::Code::Timeout => {
                return Err(failure);
            }
            other => other.and_then(Result::ok),
        };
    }
    Ok(earlier.as_ref())
}

impl Source {
    pub(crate) fn style(&self) -> Style {
        self.now.style
    }
}
