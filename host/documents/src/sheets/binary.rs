//! xls and xlsb. calamine gives their values and formulas, and `records` how those look.

use std::io::Cursor;

use calamine::{Data, Dimensions, Range, Reader, SheetType, SheetVisible, Xls, Xlsb};
use holdall_base::Result;
use office_oxide::cfb::CfbReader;

use super::grid::Sheet;
use super::position::{Area, Position};
use super::records::{Appearance, SheetAppearance};
use super::xlsx::{NOT_A_GRID, add_related};
use crate::errors::{damaged, locked_or_damaged};
use crate::package::Package;

pub(crate) fn xlsb(package: &mut Package<'_>) -> Result<Vec<Sheet>> {
    let book = Xlsb::new(Cursor::new(package.bytes)).map_err(locked_or_damaged)?;
    each_sheet(book, &Appearance::of_xlsb(package), |book, sheet, appearance| {
        let name = sheet.name.clone();
        let mut cells = book.worksheet_cells_reader(&name).map_err(damaged)?;
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            sheet.add(
                cell.get_position(),
                &appearance.shown(cell.get_position(), cell.get_value().clone().into()),
                None,
            )?;
        }
        drop(cells);
        let mut cells = book.worksheet_cells_reader(&name).map_err(damaged)?;
        while let Ok(Some(cell)) = cells.next_formula() {
            sheet.add(cell.get_position(), "", Some(cell.get_value()))?;
        }
        drop(cells);
        let related = package.relations(&appearance.own.part);
        add_related(sheet, package, &related);
        Ok(book.merge_cells_by_sheet_name(&name).unwrap_or_default())
    })
}

pub(crate) fn xls(bytes: &[u8]) -> Result<Vec<Sheet>> {
    let book = Xls::new(Cursor::new(bytes)).map_err(locked_or_damaged)?;
    let mut file = CfbReader::new(Cursor::new(bytes)).map_err(damaged)?;
    let records =
        file.open_stream("Workbook").or_else(|_| file.open_stream("Book")).map_err(damaged)?;
    each_sheet(book, &Appearance::of_xls(&records), |book, sheet, appearance| {
        for (position, value) in filled(&book.worksheet_range(&sheet.name).map_err(damaged)?) {
            sheet.add(position, &appearance.shown(position, value.clone()), None)?;
        }
        for (position, formula) in filled(&book.worksheet_formula(&sheet.name).unwrap_or_default())
        {
            sheet.add(position, "", Some(formula))?;
        }
        Ok(book.merge_cells_by_sheet_name(&sheet.name).unwrap_or_default())
    })
}

fn filled<T: calamine::CellType>(range: &Range<T>) -> impl Iterator<Item = (Position, &T)> {
    let start = range.start().unwrap_or_default();
    range
        .used_cells()
        .map(move |(row, column, value)| ((start.0 + row as u32, start.1 + column as u32), value))
}

/// How one sheet of a workbook looks.
struct Looks<'a> {
    book: &'a Appearance,
    own: &'a SheetAppearance,
}

impl Looks<'_> {
    fn shown(&self, position: Position, value: Data) -> String {
        let (look, string) = self.own.cells.get(&position).copied().unwrap_or_default();
        let (look, is_1904) = (self.book.look(look), self.book.is_1904);
        match value {
            Data::String(text) => self.book.marked(text, string, &look),
            Data::Float(value) => look.marked(look.format.show(value, is_1904)),
            Data::Int(value) => look.marked(look.format.show(value as f64, is_1904)),
            Data::DateTime(value) => look.marked(look.format.show(value.as_f64(), is_1904)),
            Data::Bool(value) => if value { "TRUE" } else { "FALSE" }.into(),
            other => other.to_string(),
        }
    }
}

/// `fill` gives the merged ranges.
fn each_sheet<'a, B: Reader<Cursor<&'a [u8]>>>(
    mut book: B,
    appearance: &Appearance,
    mut fill: impl FnMut(&mut B, &mut Sheet, Looks<'_>) -> Result<Vec<Dimensions>>,
) -> Result<Vec<Sheet>> {
    let (mut sheets, plain) = (Vec::new(), SheetAppearance::default());
    for (index, about) in book.sheets_metadata().to_vec().into_iter().enumerate() {
        let (mut sheet, own) = (
            Sheet::named(&about.name, about.visible != SheetVisible::Visible),
            appearance.sheets.get(index).unwrap_or(&plain),
        );
        (sheet.hidden_rows, sheet.hidden_columns) =
            (own.hidden_rows.clone(), own.hidden_columns.clone());
        if about.typ == SheetType::WorkSheet {
            let merged = fill(&mut book, &mut sheet, Looks { book: appearance, own })?;
            sheet.merged = merged.iter().map(|it| Area { first: it.start, last: it.end }).collect();
        } else {
            sheet.rest = NOT_A_GRID.into();
        }
        sheets.push(sheet);
    }
    Ok(sheets)
}
