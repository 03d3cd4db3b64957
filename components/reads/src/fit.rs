//! Bringing an answer within its budget. Sizes are upper bounds on the JSON that the host writes.

use holdall_sdk::{Call, budget};
use holdall_text::lines;

use crate::report::Item;
use crate::wit::{self, Answer, Omitted};

/// For all but the lists.
const FRAME_BYTES: usize = 900;
/// Catching up on a document with more lines than this takes no more than a share of its size, if
/// leaving out the unchanged blocks can bring that about.
const LONG_LINES: usize = 1000;
const SHARE: usize = 25;
/// How much is kept on each side of what differs, when a text is abridged.
const CONTEXT_BYTES: usize = 40;

const NONE_OMITTED: Omitted = Omitted {
    documents: None,
    blocks: None,
    marks: None,
    removed: None,
    links: None,
    upstream: None,
};

pub(crate) fn documents(mut documents: Vec<wit::Document>, version: Option<String>) -> Answer {
    let mut room = Room(budget().saturating_sub(FRAME_BYTES));
    let fitting = documents.iter().take_while(|it| room.take(65 + size(&it.path))).count();
    let left = count(documents.drain(fitting..).len());
    Answer {
        documents: Some(documents),
        version,
        omitted: left.map(|_| Omitted { documents: left, ..NONE_OMITTED }),
        narrow: left.map(|_| "The latest are shown. Set `path` to a folder for fewer.".into()),
        ..Answer::EMPTY
    }
}

/// `whole` is the document's text, unless only some lines were asked for.
pub(crate) fn document(
    mut items: Vec<Item>,
    path: &str,
    whole: Option<&str>,
    version: String,
) -> Answer {
    let most = budget().saturating_sub(FRAME_BYTES + 2 * size(path));
    let has_news = items.iter().any(|it| it.mark.is_some() || it.removal.is_some());
    let long = whole.filter(|text| has_news && lines::count(text) > LONG_LINES);
    let aim = long.map_or(most, |text| most.min((text.len() / SHARE).saturating_sub(FRAME_BYTES)));

    let is_abridged =
        items.iter().map(Item::news_size).sum::<usize>() > aim && abridge(&mut items, most);
    let (mut room, mut omitted, mut next) = (Room(most), NONE_OMITTED, None);
    let add = |to: &mut Option<u32>, more: usize| *to = count(to.unwrap_or(0) as usize + more);
    for (index, item) in items.iter_mut().filter(|it| it.news_size() > 0).enumerate() {
        // The first always fits, so that asking for the rest always advances.
        if !room.take(item.news_size()) && index > 0 {
            next.get_or_insert(item.line);
            add(&mut omitted.marks, item.mark.take().into_iter().len());
            add(&mut omitted.removed, item.removal.take().into_iter().len());
            add(&mut omitted.links, item.links.drain(..).len());
            add(&mut omitted.upstream, item.upstream.drain(..).len());
        }
    }
    let mut room = Room(room.0.saturating_sub(most - aim));
    let mut next_block = None;
    for item in items.iter_mut().filter(|it| it.mark.is_none()) {
        if item.block.as_ref().is_some_and(|it| !room.take(block_size(it))) {
            (item.block, next_block) = (None, next_block.or(Some(item.line)));
            add(&mut omitted.blocks, 1);
        }
    }

    let cut = next.or(next_block).map(|line| {
        let call = Call::to("reads").text("path", &*format!("{path}#L{line}-"));
        let what = if next.is_some() { "the rest" } else { "the unchanged blocks that are left out" };
        format!("Add a range of lines to the path, such as #L10-20. For {what}, with the same `reader`: {call}")
    });
    let abridged = is_abridged
        .then_some("Long texts are abridged at \"…\". To see one whole, read its block's lines.");
    let narrow = abridged.into_iter().chain(cut.as_deref()).collect::<Vec<_>>().join(" ");
    Answer {
        blocks: Some(items.iter_mut().filter_map(|it| it.block.take()).collect()),
        marks: Some(items.iter_mut().filter_map(|it| it.mark.take()).collect()),
        removed: Some(items.iter_mut().filter_map(|it| it.removal.take()).collect()),
        links: Some(items.iter_mut().flat_map(|it| it.links.drain(..)).collect()),
        upstream: Some(items.iter_mut().flat_map(|it| it.upstream.drain(..)).collect()),
        version: Some(version),
        omitted: cut.is_some().then_some(omitted),
        narrow: Some(narrow).filter(|it| !it.is_empty()),
        ..Answer::EMPTY
    }
}

/// Once something has not fitted, nothing does.
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize) -> bool {
        let fits = bytes <= self.0;
        self.0 = self.0.saturating_sub(bytes);
        fits
    }
}

impl Item {
    /// The size of all but an unchanged block.
    fn news_size(&self) -> usize {
        let text =
            |it: &Option<Option<String>>| it.iter().flatten().map(|it| size(it)).sum::<usize>();
        let mark = self.mark.as_ref().map_or(0, |it| {
            let parts = it.parts.iter().flatten().map(|it| 30 + text(&it.before) + text(&it.after));
            let data = it.data.iter().flatten().map(|it| 3 + size(it));
            let block = self.block.as_ref().map_or(0, block_size);
            140 + size(&it.source)
                + text(&it.before)
                + text(&it.after)
                + parts.chain(data).sum::<usize>()
                + block
        });
        let removal = self.removal.iter().map(|it| 115 + size(&it.source) + size(&it.text));
        let links = self.links.iter().map(|it| 60 + size(&it.source) + size(&it.url));
        mark + removal
            .chain(links)
            .chain(self.upstream.iter().map(|it| 65 + size(&it.path)))
            .sum::<usize>()
    }
}

/// Drops the ends that a block's two texts share, and the middle of what is still too long for any
/// answer. True if it dropped anything.
fn abridge(items: &mut [Item], most: usize) -> bool {
    let before: usize = items.iter().map(Item::news_size).sum();
    for item in &mut *items {
        if let Some(wit::Mark { before: Some(Some(old)), after: Some(Some(new)), .. }) =
            &mut item.mark
        {
            drop_shared_ends(old, new);
        }
        if item.news_size() <= most {
            continue;
        }
        let mut room = Room(most / 4);
        let mut texts = Vec::from_iter(item.removal.as_mut().map(|it| &mut it.text));
        if let Some(wit::Mark { before, after, parts, .. }) = &mut item.mark {
            let side =
                |it: &Option<Option<String>>| it.iter().flatten().map(|it| size(it)).sum::<usize>();
            parts.iter_mut().for_each(|all| {
                all.retain(|it| room.take(30 + side(&it.before) + side(&it.after)))
            });
            texts.extend(before.iter_mut().chain(after).flatten());
        }
        for text in texts {
            while size(text) > (most / 4).max(CONTEXT_BYTES) {
                let third = text.len() / 3;
                text.replace_range(
                    text.floor_char_boundary(third)..text.ceil_char_boundary(text.len() - third),
                    "…",
                );
            }
        }
        let mut room = Room(most / 4);
        item.links.retain(|it| room.take(60 + size(&it.source) + size(&it.url)));
    }
    items.iter().map(Item::news_size).sum::<usize>() < before
}

fn drop_shared_ends(old: &mut String, new: &mut String) {
    let head = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let rest = |text: &String| text.bytes().skip(head).rev().collect::<Vec<_>>();
    let tail = rest(old).iter().zip(rest(new)).take_while(|(a, b)| *a == b).count();
    for text in [old, new] {
        if tail > 2 * CONTEXT_BYTES {
            text.replace_range(text.ceil_char_boundary(text.len() - tail + CONTEXT_BYTES).., "…");
        }
        if head > 2 * CONTEXT_BYTES {
            text.replace_range(..text.floor_char_boundary(head - CONTEXT_BYTES), "…");
        }
    }
}

fn block_size(block: &wit::Block) -> usize {
    95 + size(&block.source) + block.kind.len() + block.read.as_ref().map_or(0, |_| 55)
}

/// With its escapes.
fn size(text: &str) -> usize {
    let size = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\t' | b'\r' => 2,
        ..b' ' => 6,
        _ => 1,
    };
    text.bytes().map(size).sum()
}

fn count(number: usize) -> Option<u32> {
    (number > 0).then_some(number as u32)
}
