//! The `reads` tool.

use std::ops::RangeInclusive;

use holdall_sdk::host::records::Reader;
use holdall_sdk::{Code, Opened, Result, find};

use crate::blocks::{self, Role};
use crate::targets::Content;
use crate::view::{Row, Source, View};
use crate::wit::{self, Answer, LinkState, MarkKind, UpstreamState};
use crate::{documents, fit, iso};

/// What is said of one row.
pub(crate) struct Item {
    /// The line of the document itself at which it stands, from 1.
    pub(crate) line: u64,
    pub(crate) block: Option<wit::Block>,
    pub(crate) mark: Option<wit::Mark>,
    pub(crate) removal: Option<wit::Removal>,
    pub(crate) links: Vec<wit::Link>,
    pub(crate) upstream: Vec<wit::Upstream>,
}

pub(crate) fn reads(reader: Reader, path: Option<&str>) -> Result<Answer> {
    let Some(path) = path else { return documents::read(reader, None) };
    let (file, lines) = open(path)?;
    if file.size.is_none() {
        return documents::read(reader, Some(&file));
    }
    let view = View::of(reader, &file)?;
    let mut items = items(&view);
    items.retain(|item| lines.as_ref().is_none_or(|it| it.contains(&item.line)));
    let whole = lines.is_none().then_some(&*view.sources[0].now.text);
    Ok(fit::document(items, &file.path, whole, view.version()))
}

/// A path that does not exist may end in `#L10-20`.
fn open(path: &str) -> Result<(Opened, Option<RangeInclusive<u64>>)> {
    let narrowed = path.rsplit_once("#L").and_then(|(path, range)| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let last =
            if last.is_empty() { Ok(u64::MAX) } else { last.trim_start_matches('L').parse() };
        Some((path, first.parse().ok()?..=last.ok()?))
    });
    match (find(path), narrowed) {
        (Err(failure), Some((path, lines))) if failure.code != Code::Denied => {
            Ok((find(path)?.opened, Some(lines)))
        }
        (found, _) => Ok((found?.opened, None)),
    }
}

fn items(view: &View) -> Vec<Item> {
    let (after, mut before) =
        (neighbours(view, view.rows.iter()), neighbours(view, view.rows.iter().rev()));
    before.reverse();
    let mut line = 1;
    let item = |(index, row): (usize, &Row)| {
        let (from, entry, block) = (&view.sources[row.source], &row.entry, view.block(row));
        let (source, id) = (|| from.path.clone(), || entry.id.clone());
        line = block.filter(|_| row.source == 0).map_or(line, |it| it.lines.start as u64 + 1);
        let named = |role| {
            row.moved_on
                .iter()
                .filter(move |it| it.0.role == role)
                .map(|(it, target)| (it, target, target.content == Content::Missing))
        };
        let read_at = entry.read.as_ref().map_or(0, |it| it.at);
        Item {
            line,
            block: block.map(|block| wit::Block {
                id: id(),
                kind: entry.kind.clone(),
                source: source(),
                lines: (block.lines.start as u64 + 1, block.lines.end as u64),
                version: entry.version.clone(),
                read: entry
                    .read
                    .as_ref()
                    .map(|it| wit::ReadState { version: it.version.clone(), at: iso(it.at) }),
            }),
            mark: (block.is_some() && row.is_marked()).then(|| mark(from, row)),
            removal: entry.superseded().filter(|_| entry.is_gone).map(|text| wit::Removal {
                source: source(),
                id: id(),
                text: text.into(),
                after: Some(after[index].cloned()),
                before: Some(before[index].cloned()),
                at: iso(from.modified),
            }),
            links: named(Role::Link)
                .map(|(it, _, is_gone)| wit::Link {
                    source: source(),
                    id: id(),
                    url: it.url.clone(),
                    state: if is_gone { LinkState::Gone } else { LinkState::Changed },
                })
                .collect(),
            upstream: named(Role::Upstream)
                .map(|(_, target, is_gone)| wit::Upstream {
                    path: target.path.clone(),
                    how: if is_gone { UpstreamState::Missing } else { UpstreamState::Changed },
                    at: iso(if is_gone { read_at } else { target.modified }),
                })
                .collect(),
        }
    };
    view.rows.iter().enumerate().map(item).collect()
}

/// For each row, the id of the last block before it, of its source, that was there and still is.
fn neighbours<'a>(view: &View, rows: impl Iterator<Item = &'a Row>) -> Vec<Option<&'a String>> {
    let mut last = vec![None; view.sources.len()];
    let step = |row: &'a Row| {
        let neighbour = last[row.source];
        if !row.entry.is_gone && !row.entry.is_new {
            last[row.source] = Some(&row.entry.id);
        }
        neighbour
    };
    rows.map(step).collect()
}

fn mark(source: &Source, row: &Row) -> wit::Mark {
    let (entry, before) = (&row.entry, row.entry.superseded());
    let has_text = entry.is_new || before.is_some();
    let data: Vec<_> = row.data().map(|it| it.path.clone()).collect();
    let data_at = row.data().map(|it| it.modified).max().filter(|at| !has_text && *at > 0);
    wit::Mark {
        source: source.path.clone(),
        id: entry.id.clone(),
        mark: if entry.is_new { MarkKind::New } else { MarkKind::Changed },
        before: has_text.then(|| before.map(String::from)),
        after: has_text.then(|| Some(entry.text.clone())),
        at: iso(data_at.unwrap_or(source.modified)),
        parts: before.and_then(|before| parts(source, &entry.kind, before, &entry.text)),
        data: Some(data).filter(|it| !it.is_empty()),
    }
}

fn parts(source: &Source, kind: &str, before: &str, after: &str) -> Option<Vec<wit::Part>> {
    let (old, new) =
        (blocks::parts(source.style(), kind, before)?, blocks::parts(source.style(), kind, after)?);
    let runs = holdall_text::changed_runs(old.iter().map(|it| &*it.1), new.iter().map(|it| &*it.1));
    let parts = runs.into_iter().flat_map(|(from, to)| {
        let (old, new) = (&old[from], &new[to]);
        let side = |all: &[(&str, String)], index| {
            Some(all.get(index).map(|it: &(&str, String)| it.0.to_owned()))
        };
        (0..old.len().max(new.len()))
            .map(move |it| wit::Part { before: side(old, it), after: side(new, it) })
    });
    Some(parts.collect())
}
