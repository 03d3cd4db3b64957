//! ods. Its rows and cells come in runs, which are never unrolled while they are empty.

use holdall_base::Result;
use roxmltree::Node;

use super::{Sheet, address, batch, number};
use crate::damaged;
use crate::document::opendocument::{charts, comments};
use crate::document::package::{Package, attribute, named, text_in, xml};
use crate::types::Batch;

pub(in crate::document) fn convert(package: &mut Package<'_>) -> Result<Batch> {
    let content = package.text("content.xml");
    let document = xml(&content)?;
    let book =
        named(document.root(), "spreadsheet").next().ok_or_else(|| damaged("it has no sheets"))?;
    let hidden = named(document.root(), "table-properties")
        .filter(|it| attribute(*it, "display") == Some("false"));
    let hidden: Vec<_> = hidden.filter_map(|it| attribute(it.parent()?, "name")).collect();
    let mut sheets = Vec::new();
    for table in book.children().filter(|it| it.tag_name().name() == "table") {
        let mut sheet = Sheet {
            name: attribute(table, "name").unwrap_or_default().into(),
            is_hidden: attribute(table, "style-name").is_some_and(|it| hidden.contains(&it)),
            rest: charts(package, table),
            ..Sheet::default()
        };
        let mut top = 0_u32;
        for row in named(table, "table-row") {
            let rows = top..top.saturating_add(count(row, "number-rows-repeated"));
            top = rows.end;
            read_row(row, rows, &mut sheet)?;
        }
        sheets.push(sheet);
    }
    Ok(batch(sheets))
}

fn read_row(row: Node<'_, '_>, rows: std::ops::Range<u32>, sheet: &mut Sheet) -> Result<()> {
    let mut left = 0_u32;
    for cell in row.children().filter(Node::is_element) {
        let (first, columns) =
            ((rows.start, left), left..left.saturating_add(count(cell, "number-columns-repeated")));
        left = columns.end;
        let (down, across) =
            (count(cell, "number-rows-spanned") - 1, count(cell, "number-columns-spanned") - 1);
        sheet.merged.extend(
            (down > 0 || across > 0)
                .then(|| (first, (first.0.saturating_add(down), first.1.saturating_add(across)))),
        );
        let links = named(cell, "a")
            .filter_map(|it| Some(("Link".to_owned(), attribute(it, "href")?.to_owned())));
        sheet.asides.extend(
            comments(cell)
                .into_iter()
                .chain(links)
                .map(|(label, text)| (format!("{label} in {}", address(first)), text)),
        );

        let value = match (
            attribute(cell, "date-value"),
            attribute(cell, "value").and_then(|it| it.parse().ok()),
        ) {
            (Some(date), _) => date.trim_end_matches("T00:00:00").replace('T', " "),
            (_, Some(value))
                if attribute(cell, "value-type") == Some("float") || !cell.has_children() =>
            {
                number(value)
            }
            _ => text_in(cell),
        };
        let formula = attribute(cell, "formula").map(in_common_notation);
        if !value.is_empty() || formula.is_some() {
            for position in
                rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column)))
            {
                sheet.add(position, &value, formula.as_deref())?;
            }
        }
    }
    Ok(())
}

fn count(node: Node<'_, '_>, name: &str) -> u32 {
    attribute(node, name).and_then(|it| it.parse().ok()).unwrap_or(1).max(1)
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
