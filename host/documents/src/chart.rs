//! The charts and diagrams of Word and PowerPoint.

use std::collections::HashMap;

use roxmltree::Node;

use crate::markdown::{on_one_line, table};
use crate::model::Block;
use crate::package::{Package, Relations};
use crate::sheets::display::iso_time;
use crate::xml::{self, Element};

const MAX_POINTS: usize = 100_000;
const MAX_DIAGRAM_DEPTH: usize = 16;

/// What a `graphicData` element shows, if that is a chart or a diagram.
pub(crate) fn graphic(
    data: Node<'_, '_>,
    relations: &Relations,
    package: &mut Package<'_>,
) -> Option<Block> {
    let (id, read): (_, fn(Node<'_, '_>) -> String) = match data.child("chart") {
        Some(own) => (own.relation(), chart),
        None => (data.child("relIds")?.get("dm"), diagram),
    };
    Some(Block::Markdown(xml::with_root(&package.text(relations.target(id)?), read)))
}

/// A table with a column for each series, and a row for each label.
fn chart(root: Node<'_, '_>) -> String {
    let (mut labels, mut header, mut columns) =
        (Vec::<String>::new(), vec![String::new()], Vec::new());
    for (series, number) in root.all("ser").zip(1..) {
        let of = |names: [&str; 2]| {
            names.iter().find_map(|name| series.child(name)).map(points).unwrap_or_default()
        };
        let (mut own, values) = (of(["cat", "xVal"]), of(["val", "yVal"]));
        own.extend((own.len()..values.len()).map(|index| (index + 1).to_string()));
        // A series with labels of its own gets rows of its own.
        let start = if labels.starts_with(&own) { 0 } else { labels.len() };
        labels.extend(own.into_iter().take(if start == labels.len() { usize::MAX } else { 0 }));
        let name = series.child("tx").and_then(|it| it.find("v")?.text());
        header.push(name.map_or_else(|| format!("Series {number}"), Into::into));
        columns.push((start, values));
    }
    let row = |(row, label): (usize, String)| {
        let values =
            columns.iter().map(|(start, values)| values.get(row.checked_sub(*start)?).cloned());
        [label].into_iter().chain(values.map(Option::unwrap_or_default)).collect()
    };
    let rows: Vec<_> =
        [header].into_iter().chain(labels.into_iter().enumerate().map(row)).collect();
    let title = root
        .at(&["chart", "title"])
        .map(|it| on_one_line(&it.office_text()))
        .filter(|it| !it.is_empty());
    format!("[Chart{}]\n\n{}", title.map(|it| format!(": {it}")).unwrap_or_default(), table(&rows))
}

/// SmartArt, as a list.
fn diagram(root: Node<'_, '_>) -> String {
    let links = root.all("cxn").filter(|it| matches!(it.get("type"), None | Some("parOf")));
    let parents: HashMap<_, _> =
        links.filter_map(|it| Some((it.get("destId")?, it.get("srcId")?))).collect();
    let item = |point: Node<'_, '_>| {
        let text = Some(on_one_line(&point.office_text())).filter(|it| !it.is_empty())?;
        let line = std::iter::successors(point.get("modelId"), |it| parents.get(it).copied());
        Some(format!(
            "{}- {text}\n",
            "  ".repeat(line.take(MAX_DIAGRAM_DEPTH).count().saturating_sub(2))
        ))
    };
    root.all("pt").filter_map(item).collect()
}

/// By their indices, with a blank for each that is left out.
fn points(data: Node<'_, '_>) -> Vec<String> {
    let format = data.all("formatCode").find_map(|it| it.text()).unwrap_or_default().to_lowercase();
    let is_date = format.contains("yy") || format.contains("mmm") || format.contains("m/d");
    let (mut all, levels): (Vec<String>, Vec<_>) = (Vec::new(), data.all("lvl").collect());
    for (depth, level) in
        if levels.is_empty() { vec![data] } else { levels }.into_iter().enumerate()
    {
        let point = |it: Node<'_, '_>| {
            Some((
                it.attribute("idx")?.parse().ok().filter(|it| *it < MAX_POINTS)?,
                it.child("v")?.text()?.to_owned(),
            ))
        };
        let points: Vec<(usize, String)> = level.all("pt").filter_map(point).collect();
        for (position, (index, text)) in points.iter().enumerate() {
            all.resize(all.len().max(index + 1), String::new());
            if depth > 0 {
                // An outer label holds until the next.
                let end = points
                    .get(position + 1)
                    .map_or(all.len(), |next| next.0.clamp(*index, all.len()));
                all[*index..end].iter_mut().for_each(|label| *label = format!("{text} {label}"));
            } else if let Some(days) = text.parse().ok().filter(|_| is_date) {
                all[*index] = iso_time(days, false);
            } else {
                all[*index].clone_from(text);
            }
        }
    }
    all
}
