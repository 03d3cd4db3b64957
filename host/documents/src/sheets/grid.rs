//! A sheet as Markdown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

use holdall_base::Result;

use super::position::{Area, Position, address, letters};
use crate::errors::too_large;
use crate::markdown::{self, asides, marker, on_one_line};
use crate::parts::{Batch, Parts};

const MAX_CELLS: usize = 5_000_000;
/// A large sheet with fewer than one filled cell in so many is a list, and not a table.
const SPARSE: usize = 20;
pub(crate) const HIDDEN: &str = " (hidden)";
pub(crate) const UNCALCULATED: &str =
    "[A formula with no value before it is calculated when the workbook is next opened.]";

#[derive(Default)]
pub(crate) struct Sheet {
    pub(crate) name: String,
    pub(crate) is_hidden: bool,
    /// As they are shown.
    pub(crate) cells: BTreeMap<Position, String>,
    /// Each in order.
    pub(super) hidden_rows: Vec<Range<u32>>,
    pub(super) hidden_columns: Vec<Range<u32>>,
    pub(crate) merged: Vec<Area>,
    pub(super) has_uncalculated: bool,
    pub(super) asides: Vec<(String, String)>,
    /// Markdown for after the cells.
    pub(super) rest: String,
}

impl Sheet {
    pub(super) fn named(name: &str, is_hidden: bool) -> Self {
        Self { name: name.into(), is_hidden, ..Self::default() }
    }

    /// `formula` has no `=`. It may come after its value, in a call of its own.
    pub(super) fn add(
        &mut self,
        position: Position,
        value: &str,
        formula: Option<&str>,
    ) -> Result<()> {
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
        let among = |all: &[Range<u32>], index| {
            all.get(all.partition_point(|it| it.end <= index)).is_some_and(|it| it.contains(&index))
        };
        let (is_row_hidden, is_column_hidden) =
            (|row| among(&self.hidden_rows, row), |column| among(&self.hidden_columns, column));
        let mark = |is_hidden| if is_hidden { HIDDEN } else { "" };
        if rows.is_empty() {
            return "[This sheet has no filled cells.]\n".into();
        } else if rows.len() * columns.len() > SPARSE * self.cells.len().max(500) {
            let line = |(at, text): (&Position, &String)| {
                format!(
                    "- {}{}: {}\n",
                    address(*at),
                    mark(is_row_hidden(at.0) || is_column_hidden(at.1)),
                    markdown::cell(text)
                )
            };
            return self.cells.iter().map(line).collect();
        }
        let names = columns.iter().map(|it| letters(*it) + mark(is_column_hidden(*it)));
        let mut text = markdown::table(&[[String::new()].into_iter().chain(names).collect()]);
        let mut cells = self.cells.iter().peekable();
        for row in rows {
            let _ = write!(text, "| {}{} |", u64::from(row) + 1, mark(is_row_hidden(row)));
            for column in &columns {
                match cells.next_if(|it| *it.0 == (row, *column)) {
                    Some((_, cell)) => text.extend([" ", &markdown::cell(cell), " |"]),
                    None => text += " |",
                }
            }
            text.push('\n');
        }
        text
    }

    /// Gives its marker, its cells, and what follows those.
    pub(crate) fn markdown(&self, number: usize, count: usize) -> [String; 3] {
        let hidden = if self.is_hidden { HIDDEN } else { "" };
        let mut rest =
            if self.has_uncalculated { format!("{UNCALCULATED}\n\n") } else { String::new() };
        for (index, areas) in self.merged.chunks(100).enumerate() {
            let areas: Vec<_> = areas.iter().map(Area::to_string).collect();
            let _ = write!(
                rest,
                "{}{}\n\n",
                if index == 0 { "Merged cells: " } else { "" },
                areas.join(", ")
            );
        }
        rest.extend(
            [&self.rest, &asides("Beside the cells", self.asides.clone())].map(String::as_str),
        );
        [
            marker(&format!("Sheet {number} of {count}: {}{hidden}", on_one_line(&self.name))),
            self.grid() + "\n",
            rest,
        ]
    }
}

pub(crate) fn batch(sheets: &[Sheet]) -> Batch {
    let parts = sheets
        .iter()
        .zip(1..)
        .map(|(sheet, number)| sheet.markdown(number, sheets.len()).concat().into());
    Batch {
        division: Parts::Sheets(sheets.iter().map(|it| it.name.clone()).collect()),
        parts: parts.collect(),
    }
}
