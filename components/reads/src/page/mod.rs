//! A document as the reader page shows it.

mod changes;
mod html;

use holdall_sdk::host::records::Reader;
use holdall_sdk::{Opened, Result};

use crate::blocks::{Role, Style, markdown};
use crate::targets::{Content, Targets};
use crate::view::{Row, View};
use crate::wit::{Shown, ShownBlock, ShownSource, State};

pub(crate) fn page(path: &str) -> Result<Shown> {
    let (view, mut targets) = (View::of(Reader::Person, &Opened::at(path)?)?, Targets::default());
    view.sources.iter().for_each(|it| targets.expect(&it.now.blocks));
    // From the whole text, since a link may be defined in another block.
    let sources = view
        .sources
        .iter()
        .map(|it| if it.style() == Style::Markdown { &*it.now.text } else { "" });
    let events: Vec<_> = sources.map(markdown::parse).collect();
    let block = |row: &Row| {
        let (source, entry, before) =
            (&view.sources[row.source], &row.entry, row.entry.superseded());
        let mut marked_up =
            |events: &[_]| html::markdown(events, |it| Some(targets.get(&source.path, it)?.path));
        let html = row.block.map(|index| match source.style() {
            Style::Markdown => marked_up(&events[row.source][index].1),
            _ => html::plain(&entry.text),
        });
        let earlier = before.map(|text| match source.style() {
            Style::Markdown => markdown::parse(text).iter().map(|it| marked_up(&it.1)).collect(),
            _ => html::plain(text),
        });
        ShownBlock {
            source: source.path.clone(),
            id: entry.id.clone(),
            kind: match source.style() {
                _ if row.transcludes => "transclusion".into(),
                Style::Markdown => entry.kind.clone(),
                Style::Prose => "text".into(),
                Style::Code => "source".into(),
            },
            lines: view.block(row).map(|it| (it.lines.start as u64 + 1, it.lines.end as u64)),
            state: match (entry.is_gone, entry.is_new, row.is_marked()) {
                (true, ..) => State::Removed,
                (_, true, _) => State::New,
                (.., true) => State::Changed,
                _ if entry.read.is_some() => State::Read,
                _ => State::Unread,
            },
            spotted: earlier
                .as_ref()
                .zip(html.as_ref())
                .map(|(old, new)| changes::spotted(old, new)),
            html: html.or(earlier).unwrap_or_default(),
            difference: before
                .filter(|_| !entry.is_gone)
                .map(|it| changes::difference(it, &entry.text)),
            notes: notes(row, &[Role::Embed, Role::Link]).collect(),
        }
    };
    let named = view.rows.iter().flat_map(|row| &row.moved_on).map(|it| it.1.path.clone());
    Ok(Shown {
        blocks: view.rows.iter().map(block).collect(),
        sources: view
            .sources
            .iter()
            .map(|it| ShownSource { path: it.path.clone(), version: it.now.name.clone() })
            .collect(),
        watched: view.watched.iter().cloned().chain(named).collect(),
        notes: view.rows.iter().flat_map(|row| notes(row, &[Role::Upstream])).collect(),
        version: view.version(),
    })
}

fn notes<'a>(row: &'a Row, roles: &'a [Role]) -> impl Iterator<Item = String> + 'a {
    row.moved_on.iter().filter(|it| roles.contains(&it.0.role)).map(|(reference, target)| {
        let what = match reference.role {
            Role::Link => "The linked file",
            Role::Embed => "The embedded file",
            Role::Upstream => "The source",
        };
        let how = if target.content == Content::Missing { "is gone" } else { "has changed" };
        format!("{what} {} {how}.", target.path)
    })
}
