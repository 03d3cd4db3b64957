//! Workbooks. A sheet is held as its filled cells, whatever range it declares.

pub(super) mod excel;
pub(super) mod ods;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use holdall_base::Result;

use super::asides;
use super::markdown::{self, on_one_line};
use crate::types::Batch;
use crate::{Parts, too_large};

const MAX_CELLS: usize = 5_000_000;
/// A large sheet with fewer than one filled cell in so many is a list, and not a table.
const SPARSE: usize = 20;

/// The row and the column, counting from 0.
type Position = (u32, u32);

#[derive(Default)]
struct Sheet {
    name: String,
    is_hidden: bool,
    cells: BTreeMap<Position, String>,
    merged: Vec<(Position, Position)>,
    asides: Vec<(String, String)>,
    /// Markdown for after the cells.
    rest: String,
}

impl Sheet {
    /// `formula` has no `=`. It may come before or after its value, in a call of its own.
    fn add(&mut self, position: Position, value: &str, formula: Option<&str>) -> Result<()> {
        let formula = formula.filter(|it| !it.is_empty());
        if value.trim().is_empty() && formula.is_none() {
            return Ok(());
        } else if self.cells.len() == MAX_CELLS {
            return Err(too_large(format!(
                "a sheet may have {} million filled cells",
                MAX_CELLS / 1_000_000
            )));
        }
        let cell = self.cells.entry(position).or_default();
        *cell += value;
        if let Some(formula) = formula {
            *cell = format!("{cell} (={formula})").trim_start().into();
        }
        Ok(())
    }

    fn grid(&self) -> String {
        let rows = self.cells.keys().map(|it| it.0).collect::<BTreeSet<_>>();
        let columns = self.cells.keys().map(|it| it.1).collect::<BTreeSet<_>>();
        if rows.is_empty() {
            return "[This sheet has no filled cells.]\n".into();
        } else if rows.len() * columns.len() > SPARSE * self.cells.len().max(500) {
            return self
                .cells
                .iter()
                .map(|(position, text)| {
                    format!("- {}: {}\n", address(*position), markdown::cell(text))
                })
                .collect();
        }
        let mut text = markdown::table(&[[String::new()]
            .into_iter()
            .chain(columns.iter().map(|it| letters(*it)))
            .collect()]);
        let mut cells = self.cells.iter().peekable();
        for row in rows {
            let _ = write!(text, "| {} |", u64::from(row) + 1);
            for column in &columns {
                let _ = match cells.next_if(|it| *it.0 == (row, *column)) {
                    Some((_, cell)) => write!(text, " {} |", markdown::cell(cell)),
                    None => text.write_str(" |"),
                };
            }
            text.push('\n');
        }
        text
    }
}

fn batch(sheets: Vec<Sheet>) -> Batch {
    let (count, names) = (sheets.len(), sheets.iter().map(|it| it.name.clone()).collect());
    let part = |(sheet, number): (Sheet, usize)| {
        let hidden = if sheet.is_hidden { " (hidden)" } else { "" };
        let mut text = format!(
            "<!-- Sheet {number} of {count}: {}{hidden} -->\n\n{}\n",
            on_one_line(&sheet.name),
            sheet.grid()
        );
        for (index, ranges) in sheet.merged.chunks(100).enumerate() {
            let ranges: Vec<_> = ranges
                .iter()
                .map(|(first, last)| format!("{}:{}", address(*first), address(*last)))
                .collect();
            let _ = write!(
                text,
                "{}{}\n\n",
                if index == 0 { "Merged cells: " } else { "" },
                ranges.join(", ")
            );
        }
        (text + &sheet.rest + &asides("Beside the cells", sheet.asides)).into()
    };
    Batch { division: Parts::Sheets(names), parts: sheets.into_iter().zip(1..).map(part).collect() }
}

fn address((row, column): Position) -> String {
    format!("{}{}", letters(column), u64::from(row) + 1)
}

fn letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// To 15 digits, as a spreadsheet shows it.
fn number(value: f64) -> String {
    match value.abs() {
        size if size < 1e15 && value.fract() == 0.0 => (value as i64).to_string(),
        1e-9..1e15 => format!("{value:.14e}").parse().unwrap_or(value).to_string(),
        _ => format!("{value:e}"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn columns_and_numbers_read_as_in_a_spreadsheet() {
        assert_eq!(
            [0, 25, 26, 701, 702, 16383].map(super::letters),
            ["A", "Z", "AA", "ZZ", "AAA", "XFD"]
        );
        assert_eq!(
            [0.1 + 0.2, -3.0, 1e21, 1234.5].map(super::number),
            ["0.3", "-3", "1e21", "1234.5"]
        );
    }
}
