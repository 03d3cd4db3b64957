//! The changes to a table's rows and cells.

use std::ops::Range;

use holdall_base::Result;
use holdall_text::lines::shared_ends;

use super::change::{Change, Form, NewCell, NewParagraph, Place};
use super::drafts::{Draft, Drafted, after_number};
use super::pairing::pair;
use super::rewrite;
use crate::errors::refused;
use crate::markdown::{CellText, Content, Unit};
use crate::model::{Block, Cell, Paragraph, Role, Row, Table};

/// Puts drafted rows in the place of the `old` units, which are rows of one table. `beside` is where a new table would go.
pub(super) fn changes<'a>(
    units: &[Unit<'a>],
    old: Range<usize>,
    drafts: &[Drafted],
    is_joined_to_next: bool,
    beside: Result<Place>,
) -> Result<Vec<Change<'a>>> {
    let row_at = |index: usize| {
        if let Content::Row(table, row) = units.get(index)?.content {
            Some((table, row))
        } else {
            None
        }
    };
    let rows: Vec<_> = drafts
        .iter()
        .filter_map(|it| if let Drafted::Row(cells, _) = it { Some(cells) } else { None })
        .collect();
    let is_joined_to_last = matches!(drafts.first(), Some(Drafted::Row(_, true)));
    let after_last = row_at(old.start.wrapping_sub(1))
        .filter(|_| is_joined_to_last)
        .map(|(table, row)| (table, row + 1));
    let own = row_at(old.start).filter(|_| !old.is_empty());
    let Some((table, first)) =
        own.or(after_last).or(row_at(old.start).filter(|_| is_joined_to_next))
    else {
        let row = |cells: &&Vec<String>| {
            (0..rows[0].len().max(cells.len()))
                .map(|it| new_cell(cells.get(it).map_or("", |it| it), None))
                .collect()
        };
        return Ok(vec![Change::InsertTable(
            beside?,
            rows.iter().map(row).collect::<Result<_>>()?,
        )]);
    };
    let width = table.rows.iter().map(|it| it.cells.len()).max().unwrap_or(0);
    if let Some(cells) = rows.iter().find(|it| it.len() != width) {
        return Err(refused(format!(
            "a row would have {} cells in a table of {width}, and columns cannot be added or removed. Write `\\|` for a bar in a cell.",
            cells.len()
        )));
    }
    let (old_texts, new_texts): (Vec<_>, Vec<_>) = (
        units[old].iter().map(|it| &*it.text).collect(),
        rows.iter().map(|it| it.join("|")).collect(),
    );
    let (mut changes, mut next) = (Vec::new(), first);
    let is_joined = |row: usize| {
        table.rows.get(row).is_some_and(|it| it.cells.iter().any(|it| matches!(it, Cell::Above)))
    };
    for (from, to) in pair(&old_texts, &new_texts.iter().map(|it| &**it).collect::<Vec<_>>()) {
        let is_all_removed = rows.is_empty() && old_texts.len() == table.rows.len();
        match (from, to) {
            (Some(_), Some(to)) => {
                for (index, text) in rows[to].iter().enumerate() {
                    change_cell(table.rows[next].cells.get(index), text, &mut changes)?;
                }
            }
            (Some(_), None) if is_all_removed || !is_joined(next) && !is_joined(next + 1) => {
                changes.extend(table.rows[next].origin.map(Change::RemoveRow))
            }
            (None, Some(to)) if !is_joined(next) => changes.push(new_row(table, next, rows[to])?),
            _ => {
                return Err(refused(
                    "the row would be added or removed inside cells that are merged downwards. Change the text of its cells instead.",
                ));
            }
        }
        next += usize::from(from.is_some());
    }
    Ok(changes)
}

/// It is modelled on the nearest row that has a cell for each of its texts, and on the header only if there is no other.
fn new_row<'a>(table: &'a Table, next: usize, texts: &[String]) -> Result<Change<'a>> {
    let fits = |row: &&Row| {
        texts.iter().enumerate().all(|(index, text)| {
            (text == "←") == matches!(row.cells.get(index), Some(Cell::Left))
                && (text.is_empty() || index < row.cells.len())
        })
    };
    let (before, after) = (table.rows[..next].iter().skip(1).rev(), &table.rows[next..]);
    let like = before.chain(after).chain(&table.rows[..1]).find(fits);
    let beside =
        table.rows[next.saturating_sub(1)].origin.map(|node| Place { node, is_before: next == 0 });
    let (Some(like), Some(node), Some(beside)) = (like, like.and_then(|it| it.origin), beside)
    else {
        return Err(refused(
            "no row of the table has its cells merged as the new one has. Put `←` where a row beside it has one.",
        ));
    };
    let cell = |(index, text): (usize, &String)| {
        new_cell(
            if text == "←" { "" } else { text },
            like.cells.get(index).and_then(first_paragraph),
        )
    };
    Ok(Change::InsertRow(beside, node, texts.iter().enumerate().map(cell).collect::<Result<_>>()?))
}

fn new_cell<'a>(text: &str, like: Option<&'a Paragraph>) -> Result<NewCell<'a>> {
    text.split('\n').map(|line| new_paragraph(line, like)).collect()
}

/// A line that does not have its model's bullet or number does not get its form.
fn new_paragraph<'a>(line: &str, like: Option<&'a Paragraph>) -> Result<NewParagraph<'a>> {
    let Draft { role, is_numbered, text } = draft(line, like);
    let form = Form { role, is_numbered, like: like.filter(|it| it.role == role) };
    Ok(NewParagraph { form, runs: rewrite::runs(&text, &[], like)? })
}

/// In a cell, only a bullet or a number shows what a paragraph is.
fn draft(text: &str, like: Option<&Paragraph>) -> Draft {
    let as_like = |text: &str| Draft {
        role: like.map_or(Role::Plain, |it| it.role),
        is_numbered: like.is_some_and(|it| it.number.is_some()),
        text: text.into(),
    };
    let example = like
        .and_then(|it| it.number.as_deref().or(matches!(it.role, Role::Item(_)).then_some("-")));
    match example.map(|it| after_number(text, it)) {
        None => as_like(text),
        Some(Some(rest)) => as_like(rest),
        Some(None) => Draft { role: Role::Plain, is_numbered: false, text: text.into() },
    }
}

fn first_paragraph(cell: &Cell) -> Option<&Paragraph> {
    let Cell::Own(blocks) = cell else { return None };
    let mut paragraphs = blocks
        .iter()
        .filter_map(|it| if let Block::Paragraph(paragraph) = it { Some(paragraph) } else { None });
    paragraphs.clone().find(|it| !it.is_blank()).or(paragraphs.next())
}

fn change_cell<'a>(cell: Option<&'a Cell>, new: &str, changes: &mut Vec<Change<'a>>) -> Result<()> {
    let CellText { text: old, paragraphs } = cell.map(CellText::of).unwrap_or_default();
    if old.lines().map(str::trim).filter(|it| !it.is_empty()).eq(new.lines().map(str::trim)) {
        return Ok(());
    }
    let cannot = || {
        refused(
            "the cell is part of a merged one, or the edit reaches past one paragraph of a table inside it. Change the cell that has the text, a paragraph at a time.",
        )
    };
    let (Some(Cell::Own(blocks)), Some(first)) = (cell, cell.and_then(first_paragraph)) else {
        return Err(cannot());
    };
    let rewritten = |paragraph: &'a Paragraph, text: &str, others: &[&'a Paragraph]| -> Result<_> {
        let Draft { role, is_numbered, text } = draft(text, Some(paragraph));
        let form = (role != paragraph.role).then_some(Form { role, is_numbered, like: None });
        let rewrite = rewrite::rewrite(paragraph, &text, others, None)?;
        Ok((form.is_some() || !rewrite.is_empty())
            .then_some(Change::Rewrite(paragraph, rewrite, form)))
    };
    let (prefix, suffix) = shared_ends(&old, new);
    let holder = paragraphs
        .iter()
        .find(|(range, _)| range.start <= prefix && old.len() - suffix <= range.end);
    if let Some((range, paragraph)) = holder {
        let text = &new[range.start..new.len() - (old.len() - range.end)];
        // A new line is a new paragraph, unless this one has line breaks already.
        if !text.is_empty() && (!text.contains('\n') || old[range.clone()].contains('\n')) {
            changes.extend(rewritten(paragraph, text, &[paragraph])?);
            return Ok(());
        }
    }
    if blocks.iter().any(|it| !matches!(it, Block::Paragraph(_))) {
        return Err(cannot());
    }
    let (texts, own): (Vec<_>, Vec<_>) = if paragraphs.is_empty() {
        (vec![""], vec![first])
    } else {
        paragraphs.iter().map(|it| (&old[it.0.clone()], it.1)).unzip()
    };
    let (lines, mut before): (Vec<_>, _) =
        (new.lines().filter(|it| !it.trim().is_empty()).collect(), None);
    for (from, to) in pair(&texts, &lines) {
        before = from.map(|it| own[it]).or(before);
        changes.extend(match (from.map(|it| own[it]), to.map(|it| lines[it])) {
            (Some(paragraph), Some(line)) => rewritten(paragraph, line, &own)?,
            (Some(paragraph), None) => Some(Change::Remove(paragraph)),
            (None, line) => {
                let place = Place {
                    node: before.unwrap_or(first).origin.ok_or_else(cannot)?,
                    is_before: before.is_none(),
                };
                Some(Change::Insert(
                    place,
                    new_paragraph(line.unwrap_or_default(), before.or(Some(first)))?,
                ))
            }
        });
    }
    Ok(())
}
