//! The one rule about other people's changes.
//!
//! A file that has changed since the session saw it is not replaced, deleted or moved until the
//! session has been shown what changed. An amendment is let through, since it has matched the text
//! that it alters in the present content, but it does not count as having seen the rest. What the session's own
//! commands have changed is news to it too, but only for a replacement.

use std::ops::Range;
use std::path::{Path, PathBuf};

use holdall_base::{Error, Result};
use holdall_store::{Change, Content, Origin, Read, Reading, SeenVersion, Step, version_of};
use holdall_text::lines::{count, count_endings, shared_ends};
use holdall_text::signature::Kind;
use holdall_text::{Document, changed_runs, encoding_named};
use holdall_tree::file_clock;

use super::plan::{Found, Planned};
use crate::session::Session;

/// With more lines than this between the first change and the last, all of them count as changed.
/// Comparing them could hold the commit's lock for seconds.
const MAX_COMPARED_LINES: usize = 40_000;

/// Why a commit did not happen.
#[derive(Debug)]
pub enum Refusal {
    Stale(Vec<Unseen>),
    Other(Error),
}

/// A file with a change that the session has not been shown.
#[derive(Debug)]
pub struct Unseen {
    pub path: PathBuf,
    pub news: News,
    /// Its content now, and the encoding that the session asked to read it in.
    bytes: Vec<u8>,
    encoding: Option<String>,
}

/// What can be told of a change.
#[derive(Debug)]
pub enum News {
    /// `line` is the first changed one that has not been shown. `texts` are the old and the new,
    /// if the old is still stored and they are quick to compare.
    Text { line: u64, texts: Option<(String, String)> },
    /// It is a binary document or an image, and any read of it will do.
    Media,
    /// It is a link, or a binary file that no tool can show.
    Opaque,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Session {
    pub(super) fn check_seen(&self, steps: &[Planned]) -> std::result::Result<(), Refusal> {
        self.recorder.flush()?;
        let mut unseen = Vec::new();
        for step in steps {
            unseen.extend(self.unseen_in(step)?);
        }
        if unseen.is_empty() { Ok(()) } else { Err(Refusal::Stale(unseen)) }
    }

    /// Records that the session has been told all the news of a file.
    pub fn catch_up(&self, file: &Unseen) -> Result<()> {
        self.record_catching_up(file.path.clone(), &file.bytes, file.encoding.clone())
    }

    fn unseen_in(&self, step: &Planned) -> Result<Option<Unseen>> {
        let (store, path) = (self.journal.store()?, step.place.path());
        let Some(found) = &step.before else { return Ok(None) };
        let is_of_now = |it: &SeenVersion| it.version.as_ref() == Some(&found.state.version);
        let Some(known) = store.known_version(&self.name, path)?.filter(|it| !is_of_now(it)) else {
            return Ok(None);
        };
        if step.after.is_none() && self.is_own_commands_work(path, &known, found)? {
            return Ok(None);
        }
        let read_since = store.last_seen(&self.name, path)?.filter(is_of_now);
        if step.is_amendment && read_since.is_none() {
            return Ok(None);
        }
        let old = known.version.as_ref().map(|it| store.content(it)).transpose()?.flatten();
        let old = old.and_then(|bytes| text_of(bytes, known.encoding.as_deref()));
        let (shown, encoding) = read_since.map(|it| (it.lines, it.encoding)).unzip();
        // Another program may have converted it to UTF-8.
        let earlier = || known.encoding.filter(|_| str::from_utf8(&found.bytes).is_err());
        let encoding = encoding.unwrap_or_else(earlier);
        match news(step, found, old, encoding.as_deref(), shown.as_deref()) {
            None => self.record_catching_up(path.into(), &found.bytes, encoding).map(|()| None),
            Some(_) if step.is_amendment => Ok(None),
            Some(news) => {
                Ok(Some(Unseen { path: path.into(), news, bytes: found.bytes.clone(), encoding }))
            }
        }
    }

    /// Whether only this session's commands have changed a file since it was known. Deleting or moving it then
    /// loses nobody else's work.
    fn is_own_commands_work(
        &self,
        path: &Path,
        known: &SeenVersion,
        found: &Found,
    ) -> Result<bool> {
        let (mut version, mut before) = (Some(found.state.version.clone()), None);
        while version != known.version {
            let change = self
                .latest_change(Some(path), before)?
                .filter(|it| matches!(it.origin, Origin::Command(_)));
            let Some(Change { id, steps, .. }) = change else { return Ok(false) };
            let leads_here = |it: &Step| {
                it.path == path && it.after.as_ref().map(|it| &it.version) == version.as_ref()
            };
            let Some(step) = steps.into_iter().find(leads_here) else { return Ok(false) };
            (version, before) = (step.before.map(|it| it.version), Some(id));
        }
        Ok(true)
    }

    fn record_catching_up(
        &self,
        path: PathBuf,
        bytes: &[u8],
        encoding: Option<String>,
    ) -> Result<()> {
        let version = version_of(bytes);
        let seen =
            SeenVersion { path, version: Some(version.clone()), encoding, lines: Vec::new() };
        let read = Read {
            reading: Reading { seen, first_part: None, replaced: None, at: file_clock() },
            content: Some(Content { version: &version, bytes }),
            watched: None,
            catches_up: true,
        };
        Ok(self.journal.store()?.record(&self.name, &[read])?)
    }
}

/// None if it has all been shown. `shown` is None if nothing of this version has been read.
fn news(
    step: &Planned,
    found: &Found,
    old: Option<String>,
    encoding: Option<&str>,
    shown: Option<&[(u64, u64)]>,
) -> Option<News> {
    if found.state.is_link() {
        return Some(News::Opaque);
    }
    let kind = Kind::of(&step.place.path().to_string_lossy(), &found.bytes);
    let is_media = kind.is_some_and(|it| !it.has_source());
    if is_media {
        return shown.is_none().then_some(News::Media);
    }
    let Some(new) = text_of(found.bytes.clone(), encoding) else {
        // A plugin's format can be read, though it is not known here.
        return shown.is_none().then_some(News::Opaque);
    };
    let exact = old.as_deref().map(|old| changed_lines(old, &new));
    let (changed, is_exact) =
        exact.unwrap_or_else(|| (std::iter::once(0..count(&new)).collect(), false));
    let line = match shown {
        Some(shown) => changed.iter().find_map(|lines| first_unshown(lines, count(&new), shown))?,
        None => {
            changed.first().map_or(1, |it| it.start.min(count(&new).saturating_sub(1)) as u64 + 1)
        }
    };
    Some(News::Text { line, texts: old.filter(|_| is_exact).map(|old| (old, new)) })
}

fn text_of(bytes: Vec<u8>, encoding: Option<&str>) -> Option<String> {
    Some(Document::decode(bytes, encoding.and_then(encoding_named)).ok()?.text().into())
}

/// The runs of lines of `new` that differ, counting from 0, and whether they are exact. A run is
/// empty where lines were only removed.
fn changed_lines(old: &str, new: &str) -> (Vec<Range<usize>>, bool) {
    let (prefix, suffix) = shared_ends(old, new);
    let start = new[..prefix].rfind('\n').map_or(0, |it| it + 1);
    let tail = new[new.len() - suffix..].find('\n').map_or(0, |it| suffix - it - 1);
    let first = count_endings(&new.as_bytes()[..start]);
    let [old, new] = [old, new].map(|text| &text[start..text.len() - tail]);
    if count(old) + count(new) > MAX_COMPARED_LINES {
        return (std::iter::once(first..first + count(new)).collect(), false);
    }
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let runs = changed_runs(old.into_iter(), new.into_iter());
    (runs.into_iter().map(|(_, added)| first + added.start..first + added.end).collect(), true)
}

/// Counting from 1. That lines are gone shows from the lines on both sides of the gap.
fn first_unshown(changed: &Range<usize>, total: usize, shown: &[(u64, u64)]) -> Option<u64> {
    let (first, last) = match changed.is_empty() {
        true => (changed.start.max(1), total.min(changed.start + 1)),
        false => (changed.start + 1, changed.end),
    };
    let around = shown.iter().find(|(from, to)| (*from..=*to).contains(&(first as u64)));
    Some(around.map_or(first as u64, |(_, to)| to.saturating_add(1)))
        .filter(|it| *it <= last as u64)
}
