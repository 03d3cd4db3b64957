//! A page's words as blocks, in the order that they are read.

use std::collections::BTreeMap;

use super::columns::{Piece, in_reading_order};
use super::geometry::{Area, Rules};
use super::ink::Ink;
use super::lines::{Line, lines};
use super::paragraphs::Conventions;
use super::tables::{aligned, ruled};
use super::tags::{PageTags, Place};
use super::words::Word;
use crate::model::{Block, Role, Spanning, Table};

pub(super) fn blocks(
    words: &[Word],
    ink: &Ink,
    tags: Option<&PageTags>,
    conventions: &Conventions,
) -> Vec<Block> {
    let place_of = |word: &Word| tags?.get(&word.tag?);
    let (tagged, others): (Vec<_>, Vec<_>) = words.iter().partition(|it| place_of(it).is_some());
    // Tags that miss much of the page, or that call a table paragraphs, are not to be trusted.
    let has_untagged_table = || {
        let outside_tables: Vec<_> = tagged
            .iter()
            .copied()
            .filter(|it| place_of(it).is_some_and(|it| it.cell.is_none()))
            .collect();
        by_position(&outside_tables, ink, conventions).iter().any(|it| matches!(it, Block::Table(table) if table.rows.len() > 2 && table.rows[0].cells.len() > 2))
    };
    if tagged.len() <= 2 * others.len() || has_untagged_table() {
        return by_position(&words.iter().collect::<Vec<_>>(), ink, conventions);
    }
    let top = Area::around(tagged.iter().map(|it| it.area_on_page())).top;
    let (above, below): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|it| it.area_on_page().middle().1 < top);
    let mut placed: Vec<_> =
        tagged.into_iter().filter_map(|it| Some((place_of(it)?, it))).collect();
    placed.sort_by_key(|it| it.0.order);
    let mut blocks = by_position(&above, ink, conventions);
    for group in placed.chunk_by(|a, b| a.0.block == b.0.block) {
        blocks.extend(by_tags(group, conventions));
    }
    blocks.extend(by_position(&below, ink, conventions));
    blocks
}

/// The words of one paragraph or table.
fn by_tags(group: &[(&Place, &Word)], conventions: &Conventions) -> Vec<Block> {
    let (place, words): (_, Vec<_>) = (group[0].0, group.iter().map(|it| it.1).collect());
    let content = |words: &[&Word]| by_position(words, &Ink::default(), conventions);
    if group.iter().any(|it| it.0.cell.is_none()) {
        let lines = lines(words.iter().copied());
        let is_one_flow = words.iter().all(|it| it.degrees == words[0].degrees)
            && lines.iter().all(|it| it.phrases().len() < 3)
            && words.windows(2).all(|it| it[1].baseline > it[0].baseline - it[0].size);
        let area = Area::around(lines.iter().map(|it| it.area));
        let is_said =
            place.role != Role::Plain || lines.len() > 1 && !words.iter().all(|it| it.is_fixed);
        return if is_one_flow && is_said {
            vec![Block::Paragraph(conventions.paragraph(&lines, place.role, area))]
        } else {
            content(&words)
        };
    }
    let mut cells = BTreeMap::<_, Vec<_>>::new();
    group
        .iter()
        .filter_map(|(place, word)| Some((place.cell?, *word)))
        .for_each(|(cell, word)| cells.entry(cell).or_default().push(word));
    let (first, last) =
        (cells.keys().next().map_or(0, |it| it.0), cells.keys().next_back().map_or(0, |it| it.0));
    let row = |(row, spans): (usize, &Vec<(usize, usize)>)| {
        let cell = |(index, (columns, rows)): (usize, &(usize, usize))| {
            let blocks = cells.get(&(row, index)).map(|it| super::tables::cell(it, conventions));
            Spanning { blocks: blocks.unwrap_or_default(), columns: *columns, rows: *rows }
        };
        spans.iter().enumerate().map(cell).collect()
    };
    let shape = place.table.get().map_or(&[][..], |it| it);
    vec![Block::Table(Table::from_spanning(
        shape.iter().enumerate().take(last + 1).skip(first).map(row).collect(),
    ))]
}

/// Text that runs another way than most follows the rest, unless it is in a table.
fn by_position(words: &[&Word], ink: &Ink, conventions: &Conventions) -> Vec<Block> {
    let (mut blocks, mut left) = (Vec::new(), words.to_vec());
    while let Some(degrees) = usual_direction(&left) {
        let turned = |areas: &[Area]| {
            areas
                .iter()
                .filter(|_| degrees % 90 == 0)
                .map(|it| it.turned(degrees))
                .collect::<Vec<_>>()
        };
        let rules = Rules::of(turned(&ink.lines).into_iter());
        let mut pieces: Vec<_> =
            ruled::take(&mut left, degrees, &rules, &turned(&ink.shades), &ink.curves, conventions)
                .into_iter()
                .map(|it| Piece::Table(it.0, it.1))
                .collect();
        let own = lines(left.extract_if(.., |it| it.degrees == degrees));
        let is_right_to_left =
            2 * own.iter().filter(|it| it.is_right_to_left()).count() > own.len();
        pieces.extend(own.iter().flat_map(Line::phrases).map(Piece::Phrase));
        for column in in_reading_order(pieces, is_right_to_left) {
            let mut waiting = Vec::new();
            for piece in column {
                match piece {
                    Piece::Phrase(phrase) => waiting.extend(phrase.words),
                    Piece::Table(_, table) => blocks.extend(
                        column_blocks(&lines(waiting.drain(..)), &rules, ink, conventions)
                            .into_iter()
                            .chain([Block::Table(table)]),
                    ),
                }
            }
            blocks.extend(column_blocks(&lines(waiting), &rules, ink, conventions));
        }
    }
    blocks
}

fn usual_direction(words: &[&Word]) -> Option<i16> {
    let mut counts = BTreeMap::<_, usize>::new();
    words.iter().for_each(|it| *counts.entry(it.degrees).or_default() += it.text.len());
    counts.into_iter().max_by_key(|it| it.1).map(|it| it.0)
}

fn column_blocks(
    lines: &[Line<'_>],
    rules: &Rules,
    ink: &Ink,
    conventions: &Conventions,
) -> Vec<Block> {
    let (mut blocks, mut done) = (Vec::new(), 0);
    for (range, table) in aligned::find(lines, rules, &ink.curves, conventions) {
        blocks.extend(conventions.blocks(&lines[done..range.start]));
        blocks.push(Block::Table(table));
        done = range.end;
    }
    blocks.extend(conventions.blocks(&lines[done..]));
    blocks
}
