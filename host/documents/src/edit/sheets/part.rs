//! The XML of one sheet.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use holdall_base::Result;

use super::table::Cells;
use super::values::{Target, Value};
use crate::edit::splices::{Splices, escaped};
use crate::errors::refused;
use crate::sheets::Sheet;
use crate::sheets::position::{Area, Position, address};
use crate::sheets::scan::{self, Cell, Formula, Item, Tag};
use crate::sheets::xlsx::Workbook;

#[derive(Default)]
pub(super) struct SheetPart<'a> {
    text: &'a str,
    rows: BTreeMap<u32, Tag<'a>>,
    cells: BTreeMap<Position, Cell<'a>>,
    data: Option<Tag<'a>>,
    dimension: Option<Tag<'a>>,
    /// The columns that have a look for their empty cells, with its index.
    column_looks: Vec<(Range<u32>, usize)>,
}

impl<'a> SheetPart<'a> {
    pub(super) fn read(text: &'a str) -> Result<Self> {
        let mut own = Self { text, ..Self::default() };
        scan::sheet(text, |item| {
            match item {
                Item::Row(row, tag) => _ = own.rows.insert(row, tag),
                Item::Cell(cell) => _ = own.cells.insert(cell.position, cell),
                Item::Other(tag) => {
                    match (tag.name(), tag.number::<u32>("min").zip(tag.number("max"))) {
                        ("sheetData", _) => own.data = Some(tag),
                        ("dimension", _) => own.dimension = Some(tag),
                        ("col", Some((min, max))) => own
                            .column_looks
                            .extend(tag.number("style").map(|it| (min.saturating_sub(1)..max, it))),
                        _ => {}
                    }
                }
            }
            Ok(())
        })?;
        Ok(own)
    }

    pub(super) fn formulas(&self) -> impl Iterator<Item = (Position, &Formula)> {
        self.cells.iter().filter_map(|(at, cell)| Some((*at, cell.formula.as_ref()?)))
    }

    /// With new content in the `changed` cells, and no result in the `stale` ones.
    pub(super) fn changed(
        &self,
        book: &Workbook,
        sheet: &Sheet,
        changed: &Cells,
        stale: &BTreeSet<Position>,
    ) -> Result<String> {
        let data = self.data.as_ref().ok_or_else(|| {
            refused(format!("the sheet {:?} has no cells to change.", sheet.name))
        })?;
        let (prefix, mut splices) = (data.prefix(), Splices::new(self.text));
        let arrays: Vec<_> =
            self.formulas().filter_map(|it| it.1.fills).filter(|it| it.first != it.last).collect();
        if let Some((at, array)) =
            changed.keys().find_map(|at| Some((at, arrays.iter().find(|it| it.contains(*at))?)))
        {
            return Err(refused(format!(
                "{} is part of {array}, which one formula fills. Ask the user to change that in Excel.",
                address(*at)
            )));
        }
        // The cells that shared the text of a formula which changes get their own.
        let unshared: HashSet<_> = self
            .formulas()
            .filter(|it| changed.contains_key(&it.0))
            .filter_map(|it| it.1.shared.filter(|it| it.1))
            .map(|it| it.0)
            .collect();
        for cell in self.cells.values().filter(|it| !changed.contains_key(&it.position)) {
            let own = cell
                .formula
                .as_ref()
                .filter(|it| it.shared.is_some_and(|it| unshared.contains(&it.0)));
            let own = own.map(|it| {
                (it.range.clone(), format!("<{prefix}f>{}</{prefix}f>", escaped(&it.text)))
            });
            if stale.contains(&cell.position) {
                let formula = own
                    .map(|it| it.1)
                    .or(cell.formula.as_ref().map(|it| self.text[it.range.clone()].into()))
                    .unwrap_or_default();
                splices.replace(
                    cell.tag.range.start..cell.end,
                    format!(
                        "<{prefix}c{}>{formula}</{prefix}c>",
                        cell.tag.attributes_but(&["t", "vm"])
                    ),
                );
            } else if let Some((range, formula)) = own {
                splices.replace(range, formula);
            }
        }

        let mut new_rows = BTreeMap::<u32, String>::new();
        for (at, text) in changed {
            let xml = self.cell(book, sheet, *at, text, prefix)?;
            let before = self.cells.range((at.0, 0)..*at).next_back().map(|it| it.1.end);
            match (self.cells.get(at), self.rows.get(&at.0).filter(|it| !it.is_empty)) {
                (Some(old), _) => splices.replace(old.tag.range.start..old.end, xml),
                (None, Some(row)) => {
                    // `spans` would tell of fewer columns than the row now has.
                    splices.replace(
                        row.range.clone(),
                        format!("<{prefix}row{}>", row.attributes_but(&["spans"])),
                    );
                    splices.insert(before.unwrap_or(row.range.end), &xml);
                }
                (None, None) => *new_rows.entry(at.0).or_default() += &xml,
            }
        }
        let (end_tag, mut all_rows) = (format!("</{prefix}sheetData>"), String::new());
        for (row, cells) in new_rows {
            let xml =
                |attributes: String| format!("<{prefix}row{attributes}>{cells}</{prefix}row>");
            let new = || xml(format!(r#" r="{}""#, row + 1));
            match self.rows.range(row..).next() {
                Some((number, empty)) if *number == row => {
                    splices.replace(empty.range.clone(), xml(empty.attributes_but(&["spans"])))
                }
                Some((_, next)) => splices.insert(next.range.start, &new()),
                None => all_rows += &new(),
            }
        }
        match self.text.rfind(&end_tag) {
            Some(end) => splices.insert(end, &all_rows),
            None => splices
                .replace(data.range.clone(), format!("<{prefix}sheetData>{all_rows}{end_tag}")),
        }
        if let Some((tag, old)) =
            self.dimension.as_ref().and_then(|it| Some((it, Area::parse(&it.get("ref")?)?)))
        {
            let area = changed.keys().fold(old, |area, at| area.with(*at));
            if area != old {
                splices.replace(
                    tag.range.clone(),
                    format!(
                        r#"<{prefix}dimension ref="{area}"{}>"#,
                        if tag.is_empty { "/" } else { "" }
                    ),
                );
            }
        }
        Ok(splices.finish())
    }

    fn cell(
        &self,
        book: &Workbook,
        sheet: &Sheet,
        at: Position,
        text: &str,
        prefix: &str,
    ) -> Result<String> {
        let stored = self.cells.get(&at);
        let old = stored.filter(|it| it.value.is_some() || it.formula.is_some());
        // A new row is like the last, unless that is the header.
        let filled_rows = sheet
            .cells
            .first_key_value()
            .zip(sheet.cells.last_key_value())
            .map(|(first, last)| (first.0.0, last.0.0));
        let above = filled_rows
            .filter(|(first, last)| first < last && *last < at.0)
            .and_then(|it| self.cells.get(&(it.1, at.1)));
        let of_row = self
            .rows
            .get(&at.0)
            .filter(|it| it.is_set("customFormat"))
            .and_then(|it| it.number("s"));
        let of_column = self.column_looks.iter().find(|it| it.0.contains(&at.1)).map(|it| it.1);
        let look = stored.or(above).map(|it| it.look).or(of_row).or(of_column).unwrap_or(0);
        let (kind, inner) =
            match (Target { book, position: at, old, like: old.or(above), look, prefix })
                .value(text)?
            {
                Value::Blank => ("", String::new()),
                Value::Number(value) => ("", format!("<{prefix}v>{value}</{prefix}v>")),
                Value::Boolean(value) => {
                    (r#" t="b""#, format!("<{prefix}v>{}</{prefix}v>", u8::from(value)))
                }
                Value::Text(xml) => {
                    (r#" t="inlineStr""#, format!("<{prefix}is>{xml}</{prefix}is>"))
                }
                Value::Formula(text) => {
                    let is_array = old.and_then(|it| it.formula.as_ref()?.fills).is_some();
                    let array = if is_array {
                        format!(r#" t="array" ref="{}""#, address(at))
                    } else {
                        String::new()
                    };
                    ("", format!("<{prefix}f{array}>{}</{prefix}f>", escaped(&text)))
                }
            };
        let look = if look == 0 { String::new() } else { format!(r#" s="{look}""#) };
        Ok(format!(r#"<{prefix}c r="{}"{look}{kind}>{inner}</{prefix}c>"#, address(at)))
    }
}
