//! Finding the cells that a workbook's new Markdown changes.

use std::collections::{BTreeMap, HashSet};

use holdall_base::Result;
use holdall_text::lines::first_chars;

use crate::edit::drafts::{cells, is_rule};
use crate::edit::stories::cannot_change;
use crate::errors::refused;
use crate::markdown;
use crate::sheets::position::{LAST, Position, address, column_named, position_of, row_named};
use crate::sheets::{HIDDEN, Sheet, UNCALCULATED};

pub(super) type Cells = BTreeMap<Position, String>;

/// For each sheet, the new text of the cells that differ.
pub(super) fn changed_cells(sheets: &[Sheet], markdown: &str) -> Result<Vec<Cells>> {
    let mut lines = filled_lines(markdown).peekable();
    let mut all = Vec::new();
    for (sheet, number) in sheets.iter().zip(1..) {
        let [marker, grid, rest] = sheet.markdown(number, sheets.len());
        expect(&mut lines, &marker)?;
        let is_of_grid = |line: &&str| {
            line.starts_with('|')
                || listed(line).is_some()
                || sheet.cells.is_empty() && *line == grid.trim_end()
        };
        let mut new = read(std::iter::from_fn(|| lines.next_if(is_of_grid)))?;
        expect(&mut lines, &rest)?;

        new.extend(
            sheet
                .cells
                .keys()
                .filter(|it| !new.contains_key(it))
                .map(|it| (*it, String::new()))
                .collect::<Vec<_>>(),
        );
        new.retain(|at, text| {
            markdown::cell(text)
                != sheet.cells.get(at).map(|it| markdown::cell(it)).unwrap_or_default()
        });
        if let Some(covered) = new
            .keys()
            .find(|at| sheet.merged.iter().any(|it| it.contains(**at) && it.first != **at))
        {
            return Err(refused(format!(
                "{} is covered by a merged cell. Change the first cell of that.",
                address(*covered)
            )));
        }
        all.push(new);
    }
    match lines.next() {
        Some(line) => Err(cannot_change(line)),
        None if all.iter().all(Cells::is_empty) => Err(refused(
            "no cell would differ. Rows, columns and sheets cannot be hidden, shown or renamed.",
        )),
        None => Ok(all),
    }
}

fn filled_lines(markdown: &str) -> impl Iterator<Item = &str> {
    markdown.lines().map(str::trim_end).filter(|it| !it.is_empty() && *it != UNCALCULATED)
}

/// Takes lines that no edit can change.
fn expect<'a>(lines: &mut impl Iterator<Item = &'a str>, fixed: &str) -> Result<()> {
    filled_lines(fixed)
        .find(|it| lines.next() != Some(it))
        .map_or(Ok(()), |it| Err(cannot_change(it)))
}

/// A cell of a sparse sheet.
fn listed(line: &str) -> Option<(Position, &str)> {
    let (address, text) = line.strip_prefix("- ")?.split_once(':')?;
    Some((position_of(address.trim_end_matches(HIDDEN))?, text))
}

fn read<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Cells> {
    let (mut all, mut columns, mut rows) = (Cells::new(), None::<Vec<u32>>, HashSet::new());
    let mut next_row = 0;
    for line in lines.filter(|it| !is_rule(it) && !it.starts_with('[')) {
        let fault = |what: &str| refused(format!("the line {:?} {what}", first_chars(line, 60)));
        if let Some((at, text)) = listed(line) {
            all.insert(at, cells(text).join("|"));
            continue;
        }
        let texts = cells(line);
        let (label, texts) =
            texts.split_first().map_or(("", &[][..]), |it| (it.0.trim_end_matches(HIDDEN), it.1));
        let Some(columns) = &columns else {
            let names = texts
                .iter()
                .map(|it| column_named(it.trim_end_matches(HIDDEN)))
                .collect::<Option<Vec<_>>>();
            let names = names.filter(|it| label.is_empty() && it.is_sorted_by(|a, b| a < b));
            columns =
                Some(names.ok_or_else(|| {
                    fault("must name the columns in order, as `|  | A | B |` does.")
                })?);
            continue;
        };
        let row = if label.is_empty() {
            Some(next_row).filter(|it| *it <= LAST.0)
        } else {
            row_named(label)
        };
        let row = row.ok_or_else(|| {
            fault("must start with its row's number, as `| 7 | text | 12 |` does.")
        })?;
        if !rows.insert(row) {
            return Err(fault(
                "has the number of another row. Rows are added at the end, and not between others, since formulas would have to follow.",
            ));
        } else if texts.len() > columns.len() {
            return Err(fault(
                "has more cells than the table has columns. Add a letter to the table's first line, or write `\\|` for a bar.",
            ));
        }
        next_row = row + 1;
        all.extend(
            columns
                .iter()
                .zip(texts)
                .filter(|it| !it.1.is_empty())
                .map(|(column, text)| ((row, *column), text.clone())),
        );
    }
    Ok(all)
}
