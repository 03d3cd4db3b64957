//! Changing the cells of a workbook.
//!
//! `table` finds the cells that differ, `values` works out what each is to hold, `dependents` finds the formulas
//! whose results no longer hold, and `part` writes a sheet's XML.

mod dependents;
mod part;
mod table;
mod values;

use std::collections::BTreeSet;

use holdall_base::Result;
use roxmltree::Node;

use self::dependents::{Dependents, Name};
use self::part::SheetPart;
use super::relations::{change_part, remove_part};
use super::splices::{Settings, tag_name};
use crate::errors::refused;
use crate::package::Package;
use crate::sheets::position::{Area, Position, address};
use crate::sheets::xlsx;
use crate::xml::{self, Element};

/// What follows `calcPr` in a workbook.
const AFTER_CALCULATION: &str = "oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr webPublishObjects extLst";

pub(super) fn edit(package: &mut Package<'_>, markdown: &str) -> Result<()> {
    let (book, main) = (xlsx::read(package)?, package.main_part());
    let changes = table::changed_cells(&book.sheets, markdown)?;
    let mut names = xml::with_root(&package.text(&main), |root| {
        root.all("definedName")
            .filter_map(|it| {
                Some((it.get("name")?.to_lowercase(), Name::Formula(it.text()?.into())))
            })
            .collect::<Vec<_>>()
    });
    for (index, part) in book.parts.iter().enumerate() {
        let added_rows = changes[index].iter().filter(|(at, _)| {
            book.sheets[index].cells.last_key_value().is_none_or(|it| at.0 > it.0.0)
        });
        let (changed, added): (Vec<_>, Vec<_>) =
            (changes[index].keys().copied().collect(), added_rows.map(|it| *it.0).collect());
        for table in package.relations(part).of_kind("table") {
            let (name, area) = grow_table(package, table, &changed, &added)?;
            names.push((name.to_lowercase(), Name::Table(index, area)));
        }
    }
    let texts: Vec<_> = book.parts.iter().map(|it| package.text(it)).collect();
    let parts: Vec<_> = texts.iter().map(|it| SheetPart::read(it)).collect::<Result<_>>()?;

    let mut dependents = Dependents::new(book.sheets.iter().map(|it| &*it.name), names);
    for (index, part) in parts.iter().enumerate() {
        changes[index].keys().for_each(|it| dependents.add_changed(index, *it));
        part.formulas().for_each(|(at, formula)| dependents.add_formula(index, at, formula));
    }
    let stale = dependents.find();
    let mut has_lost_formulas = false;
    for (index, part) in parts.iter().enumerate() {
        let stale: BTreeSet<_> = stale.iter().filter(|it| it.0 == index).map(|it| it.1).collect();
        if !changes[index].is_empty() || !stale.is_empty() {
            has_lost_formulas |= part.formulas().any(|it| changes[index].contains_key(&it.0));
            package.set(
                &book.parts[index],
                Some(part.changed(&book, &book.sheets[index], &changes[index], &stale)?),
            );
        }
    }
    // Excel refuses a list of formulas that has a cell without one, and makes a new list if there is none.
    if has_lost_formulas {
        remove_part(package, &main, "calcChain")?;
    }
    if !stale.is_empty() || changes.iter().flat_map(|it| it.values()).any(|it| it.contains('=')) {
        change_part(package, &main, |root, splices| {
            let tag = format!("{}calcPr", tag_name(root).trim_end_matches(root.name()));
            let settings = Settings::of(root.child("calcPr"))
                .with_attribute("fullCalcOnLoad", 1)
                .xml(&tag, "*");
            match (
                root.child("calcPr"),
                root.elements()
                    .find(|it| AFTER_CALCULATION.split(' ').any(|name| name == it.name())),
            ) {
                (Some(old), _) => splices.replace(old.range(), settings),
                (_, Some(next)) => splices.insert_beside(next, true, &settings),
                _ => splices.append(root, &settings),
            }
        })?;
    }
    Ok(())
}

/// Makes one of Excel's tables take in the rows that are added straight below it. Gives its name and its cells.
fn grow_table(
    package: &mut Package<'_>,
    part: &str,
    changed: &[Position],
    added: &[Position],
) -> Result<(String, Area)> {
    change_part(package, part, |root, splices| {
        let old = root.get("ref").and_then(Area::parse).unwrap_or(Area::ALL);
        if let Some(header) = changed.iter().find(|it| {
            old.contains(**it) && it.0 == old.first.0 && root.get("headerRowCount") != Some("0")
        }) {
            return Err(refused(format!(
                "{} names a column of a table, which formulas refer to by that name. Ask the user to rename it in Excel.",
                address(*header)
            )));
        }
        let below = added.iter().filter(|_| root.number::<u32>("totalsRowCount").unwrap_or(0) == 0);
        let area = below.fold(old, |area, at| {
            if area.contains((at.0.wrapping_sub(1), at.1)) { area.with(*at) } else { area }
        });
        let references = [Some(root), root.child("autoFilter")]
            .into_iter()
            .flatten()
            .filter_map(|it: Node<'_, '_>| it.attribute_node("ref"));
        references
            .filter(|_| area != old)
            .for_each(|it| splices.replace(it.range_value(), area.to_string()));
        Ok((root.get("displayName").unwrap_or_default().into(), area))
    })?
}
