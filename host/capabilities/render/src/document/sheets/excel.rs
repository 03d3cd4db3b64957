//! xlsx, xlsb and xls.

use std::fmt::Display;
use std::io::Cursor;

use calamine::{Data, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xls, Xlsb, Xlsx};
use holdall_base::{Error, Result};

use super::{Sheet, address, batch, number};
use crate::document::comment_by;
use crate::document::package::{Package, attribute, named, text_in, with_xml};
use crate::types::Batch;
use crate::{damaged, locked};

pub(in crate::document) fn packed(package: &mut Package<'_>) -> Result<Batch> {
    let (main, source) = (package.main_part(), Cursor::new(package.bytes));
    if main.ends_with(".bin") {
        return each_sheet(Xlsb::new(source).map_err(explain)?, |book, sheet| {
            let mut cells = book.worksheet_cells_reader(&sheet.name).map_err(explain)?;
            while let Some(cell) = cells.next_cell().map_err(explain)? {
                sheet.add(cell.get_position(), &shown(cell.get_value().clone().into()), None)?;
            }
            drop(cells);
            let mut cells = book.worksheet_cells_reader(&sheet.name).map_err(explain)?;
            while let Ok(Some(cell)) = cells.next_formula() {
                sheet.add(cell.get_position(), "", Some(cell.get_value()))?;
            }
            drop(cells);
            Ok(book.merge_cells_by_sheet_name(&sheet.name).unwrap_or_default())
        });
    }
    let (relations, listing) = (package.relations(&main), package.text(&main));
    each_sheet(Xlsx::new(source).map_err(explain)?, |book, sheet| {
        let mut cells = book.worksheet_cells_reader(&sheet.name).map_err(explain)?;
        while let Some(cell) = cells.next_cell_with_formula().map_err(explain)? {
            sheet.add(cell.pos, &shown(cell.value.into()), cell.formula.as_deref())?;
        }
        drop(cells);
        let part = with_xml(&listing, |root| {
            let id = named(root, "sheet")
                .find(|it| it.attribute("name") == Some(&sheet.name))
                .and_then(|it| attribute(it, "id"));
            relations.iter().find(|it| Some(&*it.id) == id).map(|it| it.part.clone())
        });
        let mut has_links = false;
        for relation in part.map(|part| package.relations(&part)).unwrap_or_default() {
            match &*relation.kind {
                "hyperlink" => has_links = true,
                "comments" => sheet.asides.extend(comments(&package.text(&relation.part))),
                "drawing" => sheet.rest += &drawing(package, &relation.part),
                _ => {}
            }
        }
        for link in has_links
            .then(|| book.hyperlinks_by_sheet_name(&sheet.name).ok())
            .flatten()
            .unwrap_or_default()
        {
            sheet.asides.extend(
                link.target.map(|url| (format!("Link in {}", address(link.range.start)), url)),
            );
        }
        Ok(book.merge_cells_by_sheet_name(&sheet.name).unwrap_or_default())
    })
}

pub(in crate::document) fn legacy(bytes: &[u8]) -> Result<Batch> {
    each_sheet(Xls::new(Cursor::new(bytes)).map_err(explain)?, |book, sheet| {
        let within = |start: Option<(u32, u32)>, row: usize, column: usize| {
            let start = start.unwrap_or_default();
            (start.0 + row as u32, start.1 + column as u32)
        };
        let values = book.worksheet_range(&sheet.name).map_err(explain)?;
        for (row, column, value) in values.used_cells() {
            sheet.add(within(values.start(), row, column), &shown(value.clone()), None)?;
        }
        let formulas = book.worksheet_formula(&sheet.name).unwrap_or_default();
        for (row, column, formula) in formulas.used_cells() {
            sheet.add(within(formulas.start(), row, column), "", Some(formula))?;
        }
        Ok(book.merge_cells_by_sheet_name(&sheet.name).unwrap_or_default())
    })
}

/// `fill` gives the merged ranges.
fn each_sheet<'a, B: Reader<Cursor<&'a [u8]>>>(
    mut book: B,
    mut fill: impl FnMut(&mut B, &mut Sheet) -> Result<Vec<Dimensions>>,
) -> Result<Batch> {
    let mut sheets = Vec::new();
    for about in book.sheets_metadata().to_vec() {
        let mut sheet = Sheet {
            name: about.name,
            is_hidden: about.visible != SheetVisible::Visible,
            ..Sheet::default()
        };
        match about.typ {
            SheetType::WorkSheet => {
                sheet.merged =
                    fill(&mut book, &mut sheet)?.iter().map(|it| (it.start, it.end)).collect()
            }
            _ => {
                sheet.rest =
                    "[It holds a chart, a dialog or macros, which are left out.]\n\n".into()
            }
        }
        sheets.push(sheet);
    }
    Ok(batch(sheets))
}

fn comments(xml: &str) -> Vec<(String, String)> {
    with_xml(xml, |root| {
        let authors: Vec<_> = named(root, "author").map(|it| it.text()).collect();
        let author = |id: Option<&str>| *authors.get(id?.parse::<usize>().ok()?)?;
        let labelled =
            named(root, "comment").map(|it| (it, comment_by(author(it.attribute("authorId")))));
        labelled
            .map(|(it, label)| {
                (format!("{label} in {}", it.attribute("ref").unwrap_or_default()), text_in(it))
            })
            .collect()
    })
}

/// A chart's data is in the cells that it names.
fn drawing(package: &mut Package<'_>, part: &str) -> String {
    let mut text = with_xml(&package.text(part), |root| {
        let boxes = named(root, "txBody").map(text_in).filter(|it| !it.is_empty());
        boxes
            .map(|it| format!("[Text box: {}]\n\n", super::on_one_line(&it)))
            .chain(named(root, "pic").map(|_| "[Image]\n\n".into()))
            .collect::<String>()
    });
    for chart in package.related(part, "chart") {
        text += &with_xml(&package.text(&chart), |root| {
            let title = named(root, "title")
                .next()
                .map(|it| format!(" \"{}\"", super::on_one_line(&text_in(it))));
            let ranges: Vec<_> = named(root, "f").filter_map(|it| it.text()).collect();
            format!("[Chart{} of {}]\n\n", title.unwrap_or_default(), ranges.join(", "))
        });
    }
    text
}

fn shown(value: Data) -> String {
    match value {
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => text,
        Data::Float(value) => number(value),
        Data::Bool(value) => if value { "TRUE" } else { "FALSE" }.into(),
        Data::DateTime(value) => time(value),
        other => other.to_string(),
    }
}

pub(in crate::document) fn time(value: ExcelDateTime) -> String {
    let days = value.as_f64();
    if value.is_duration() || (0.0..1.0).contains(&days) {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    } else if !(0.0..3e6).contains(&days) {
        return number(days);
    }
    match value.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

fn explain(error: impl Display) -> Error {
    if error.to_string().contains("password") { locked() } else { damaged(error) }
}
