//! ods. Its rows and cells come in runs, which are never unrolled while they are empty.

use std::ops::Range;

use holdall_base::Result;
use roxmltree::Node;

use super::display::{beside, number, number_beside, read_time, time_beside};
use super::grid::Sheet;
use super::position::{Area, address};
use crate::markdown::{self, Inline};
use crate::model::Block;
use crate::opendocument::{Reader, with_body};
use crate::package::Package;
use crate::xml::Element;

pub(crate) fn read(package: &mut Package<'_>) -> Result<Vec<Sheet>> {
    with_body(package, |reader, body, _| body.each("table").map(|it| sheet(reader, it)).collect())
}

fn sheet(reader: &mut Reader<'_, '_>, table: Node<'_, '_>) -> Result<Sheet> {
    let mut sheet =
        Sheet::named(table.get("name").unwrap_or_default(), reader.styles.is_hidden(table));
    let is_hidden = |it: Node<'_, '_>| matches!(it.get("visibility"), Some("collapse" | "filter"));
    let columns = runs(table.all("table-column"), "number-columns-repeated");
    sheet.hidden_columns = columns.filter(|it| is_hidden(it.0)).map(|it| it.1).collect();
    sheet.rest =
        table.child("shapes").map(|it| markdown::blocks(&reader.blocks(it))).unwrap_or_default();
    for (row, rows) in runs(table.all("table-row"), "number-rows-repeated") {
        sheet.hidden_rows.extend(is_hidden(row).then(|| rows.clone()));
        for (cell, columns) in runs(row.elements(), "number-columns-repeated") {
            let first = (rows.start, columns.start);
            let span = |from: u32, name| from.saturating_add(count(cell, name) - 1);
            let last =
                (span(first.0, "number-rows-spanned"), span(first.1, "number-columns-spanned"));
            sheet.merged.extend((last != first).then_some(Area { first, last }));

            let (value, formula) = (
                shown(cell, text(reader, cell, &mut sheet.rest)),
                cell.get("formula").map(in_common_notation),
            );
            sheet.asides.extend(
                reader
                    .comments
                    .drain(..)
                    .map(|(label, text)| (format!("{label} in {}", address(first)), text)),
            );
            if !value.is_empty() || formula.is_some() {
                let mut positions =
                    rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column)));
                positions.try_for_each(|it| sheet.add(it, &value, formula.as_deref()))?;
            }
        }
    }
    Ok(sheet)
}

/// Each node with the rows or columns that it stands for.
fn runs<'a, 'i: 'a>(
    nodes: impl Iterator<Item = Node<'a, 'i>>,
    repeats: &str,
) -> impl Iterator<Item = (Node<'a, 'i>, Range<u32>)> {
    nodes.scan(0_u32, move |next, node| {
        let range = *next..next.saturating_add(count(node, repeats));
        *next = range.end;
        Some((node, range))
    })
}

fn count(node: Node<'_, '_>, name: &str) -> u32 {
    node.number(name).unwrap_or(1).max(1)
}

/// What is drawn over the cell is added to `rest`.
fn text(reader: &mut Reader<'_, '_>, cell: Node<'_, '_>, rest: &mut String) -> String {
    let mut lines = Vec::new();
    for block in reader.blocks(cell) {
        match block {
            Block::Paragraph(paragraph) => lines.push(Inline::of(&paragraph).text),
            other => *rest += &markdown::blocks(&[other]),
        }
    }
    lines.join("\n").trim().into()
}

fn shown(cell: Node<'_, '_>, text: String) -> String {
    if let Some(date) =
        cell.get("date-value").map(|it| it.trim_end_matches("T00:00:00").replace('T', " "))
    {
        return if text.is_empty() { date } else { beside(text, &date) };
    }
    let time = cell
        .get("time-value")
        .and_then(|it| read_time(&it.replace("PT", "").replace(['H', 'M'], ":").replace('S', "")));
    match (cell.number("value"), time) {
        (Some(value), _) if text.is_empty() => number(value),
        (Some(value), _) => number_beside(text, value),
        (_, Some(days)) => time_beside(text, days),
        _ => text,
    }
}

/// `SUM(A1:B2)` for `of:=SUM([.A1:.B2])`.
fn in_common_notation(formula: &str) -> String {
    let pieces = formula.split_once('=').map_or(formula, |it| it.1).split('"').enumerate();
    let plain = |code: &str| code.replace("[.", "").replace(":.", ":").replace(['[', ']'], "");
    pieces
        .map(|(index, piece)| if index % 2 == 0 { plain(piece) } else { piece.into() })
        .collect::<Vec<_>>()
        .join("\"")
}
