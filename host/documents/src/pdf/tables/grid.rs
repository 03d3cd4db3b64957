//! Cells that may span rows and columns, as a table.

use std::ops::Range;

use crate::model::{Block, Cell, Role, Row, Table};
use crate::pdf::geometry::Area;
use crate::pdf::lines::{is_bullet, lines};
use crate::pdf::paragraphs::Conventions;
use crate::pdf::words::Word;

pub(super) struct Filled<'w> {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    pub(super) words: Vec<&'w Word>,
}

/// Rows and columns in which no cell starts are left out. Cells that overlap are joined, so no word is lost.
pub(super) fn table(mut cells: Vec<Filled<'_>>, conventions: &Conventions) -> Table {
    cells.retain(|it| !it.words.is_empty());
    let starts = |of: fn(&Filled<'_>) -> usize| {
        let mut all: Vec<_> = cells.iter().map(of).collect();
        all.sort_unstable();
        all.dedup();
        all
    };
    let (rows, columns) = (starts(|it| it.rows.start), starts(|it| it.columns.start));
    let among = |starts: &[usize], own: &Range<usize>| {
        starts.partition_point(|it| *it < own.start)..starts.partition_point(|it| *it < own.end)
    };
    cells.sort_by_key(|it| (it.rows.start, it.columns.start));
    let mut owners = vec![vec![None::<usize>; columns.len()]; rows.len()];
    for index in 0..cells.len() {
        let (down, across) =
            (among(&rows, &cells[index].rows), among(&columns, &cells[index].columns));
        if let Some(owner) = owners[down.start][across.start] {
            let words = std::mem::take(&mut cells[index].words);
            cells[owner].words.extend(words);
        } else {
            down.for_each(|row| {
                owners[row][across.clone()].iter_mut().for_each(|it| _ = it.get_or_insert(index))
            });
        }
    }
    let mut slot = |row: usize, column: usize| match owners[row][column] {
        None => Cell::Own(Vec::new()),
        own if row > 0 && owners[row - 1][column] == own => Cell::Above,
        own if column > 0 && owners[row][column - 1] == own => Cell::Left,
        Some(index) => Cell::Own(cell(&std::mem::take(&mut cells[index].words), conventions)),
    };
    Table {
        rows: (0..rows.len())
            .map(|row| Row {
                cells: (0..columns.len()).map(|it| slot(row, it)).collect(),
                origin: None,
            })
            .collect(),
    }
}

/// Its lines are joined, but for those of a list.
pub(in crate::pdf) fn cell(words: &[&Word], conventions: &Conventions) -> Vec<Block> {
    let mut words = words.to_vec();
    words.sort_by_key(|it| it.degrees);
    let mut blocks = Vec::new();
    for lines in words.chunk_by(|a, b| a.degrees == b.degrees).map(|it| lines(it.iter().copied())) {
        for item in lines.chunk_by(|_, next| !is_bullet(&next.words[0].text)) {
            let mut paragraph = conventions.paragraph(item, Role::Item(0), Area::default());
            paragraph.spans.iter_mut().for_each(|it| it.style.bold = false);
            blocks.push(Block::Paragraph(paragraph));
        }
    }
    blocks
}
