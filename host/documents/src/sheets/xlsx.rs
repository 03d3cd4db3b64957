//! xlsx.

use std::collections::HashMap;
use std::ops::Range;

use holdall_base::Result;
use roxmltree::Node;

use super::display::{Format, Look, marked};
use super::grid::Sheet;
use super::position::Area;
use super::scan::{self, Cell, Item, Scanner};
use crate::markdown::{comment_by, on_one_line};
use crate::model::{Shift, Style};
use crate::package::{Package, Relations};
use crate::pictures;
use crate::xml::{self, Element};

pub(super) const NOT_A_GRID: &str =
    "[It holds a chart, a dialog or macros, which are left out.]\n\n";

#[derive(Default)]
pub(crate) struct Workbook {
    pub(crate) sheets: Vec<Sheet>,
    /// The part of each sheet. Empty for one that has no cells.
    pub(crate) parts: Vec<String>,
    pub(crate) is_1904: bool,
    /// By the index that a cell gives. The last is for an index that has none.
    looks: Vec<Look>,
    /// The XML of the strings that cells share, and where each is in it.
    strings: (String, Vec<Range<usize>>),
}

pub(crate) fn read(package: &mut Package<'_>) -> Result<Workbook> {
    let main = package.main_part();
    let (text, related) = (package.needed_text(&main)?, package.relations(&main));
    let document = xml::parse(&text)?;
    // Some programs leave the relations to these two out.
    let mut shared_part = |kind: &str| {
        package.text(related.of_kind(kind).next().unwrap_or(&format!("xl/{kind}.xml")))
    };
    let (strings, mut looks) =
        (shared_part("sharedStrings"), xml::with_root(&shared_part("styles"), looks));
    looks.push(Look::default());
    let (mut scanner, mut ranges) = (Scanner::new(&strings), Vec::new());
    while let Some(tag) = scanner.next_tag("")? {
        if tag.name() == "si" {
            ranges.push(tag.range.end..tag.range.end + scanner.inner(&tag)?.len());
        }
    }
    let is_1904 = document.root().find("workbookPr").is_some_and(|it| it.is_set("date1904"));
    let mut book = Workbook { is_1904, looks, strings: (strings, ranges), ..Workbook::default() };
    let grids: std::collections::HashSet<_> = related.of_kind("worksheet").collect();
    for listed in document.root().all("sheet") {
        let mut sheet = Sheet::named(
            listed.get("name").unwrap_or_default(),
            listed.get("state").is_some_and(|it| it != "visible"),
        );
        let part = related.target(listed.relation()).filter(|it| grids.contains(it));
        match part {
            Some(part) => book.fill(&mut sheet, package, part)?,
            None => sheet.rest = NOT_A_GRID.into(),
        }
        book.sheets.push(sheet);
        book.parts.push(part.unwrap_or_default().into());
    }
    Ok(book)
}

impl Workbook {
    pub(crate) fn look(&self, index: usize) -> &Look {
        &self.looks[index.min(self.looks.len() - 1)]
    }

    /// The XML of a cell's string, if that is what it holds.
    pub(crate) fn string_of<'a>(&'a self, cell: &Cell<'a>) -> Option<&'a str> {
        match &*cell.kind {
            "s" => Some(
                &self.strings.0
                    [self.strings.1.get(cell.value?.trim().parse::<usize>().ok()?)?.clone()],
            ),
            "inlineStr" => cell.value,
            _ => None,
        }
    }

    /// Without its formula.
    pub(crate) fn shown(&self, cell: &Cell<'_>) -> Result<String> {
        let (look, value) = (self.look(cell.look), cell.value.unwrap_or_default());
        if let Some(string) = self.string_of(cell) {
            let mut spans: Vec<_> =
                scan::runs(string, &look.style)?.into_iter().map(|it| it.span).collect();
            return Ok(match &mut spans[..] {
                [only] if only.style == Style::default() => std::mem::take(&mut only.text),
                _ => marked(spans),
            });
        }
        Ok(look.marked(match (&*cell.kind, value.trim().parse()) {
            ("b", _) if !value.is_empty() => {
                if matches!(value, "0" | "false") { "FALSE" } else { "TRUE" }.into()
            }
            ("n", Ok(number)) => look.format.show(number, self.is_1904),
            ("d", _) => value.trim_end_matches('Z').trim_end_matches("T00:00:00").replace('T', " "),
            _ => scan::plain(value),
        }))
    }

    fn fill(&self, sheet: &mut Sheet, package: &mut Package<'_>, part: &str) -> Result<()> {
        let (text, related) = (package.needed_text(part)?, package.relations(part));
        scan::sheet(&text, |item| {
            match item {
                Item::Cell(cell) => {
                    sheet.has_uncalculated |= cell.formula.is_some() && cell.value.is_none();
                    sheet.add(
                        cell.position,
                        &self.shown(&cell)?,
                        cell.formula.as_ref().map(|it| &*it.text),
                    )?;
                }
                Item::Row(row, tag) => {
                    sheet.hidden_rows.extend(tag.is_set("hidden").then_some(row..row + 1))
                }
                Item::Other(tag) => match (tag.name(), tag.get("ref")) {
                    ("col", _) if tag.is_set("hidden") || tag.number("width") == Some(0.0) => {
                        sheet.hidden_columns.extend(
                            tag.number::<u32>("min")
                                .zip(tag.number("max"))
                                .map(|(min, max)| min.saturating_sub(1)..max),
                        );
                    }
                    ("mergeCell", Some(area)) => sheet.merged.extend(Area::parse(&area)),
                    ("hyperlink", Some(area)) => {
                        sheet.asides.extend(
                            related
                                .target(tag.get("id").as_deref())
                                .map(|url| (format!("Link in {area}"), url.into())),
                        );
                    }
                    _ => {}
                },
            }
            Ok(())
        })?;
        add_related(sheet, package, &related);
        Ok(())
    }
}

fn looks(root: Node<'_, '_>) -> Vec<Look> {
    let listed = |name| root.child(name).into_iter().flat_map(Element::elements);
    let codes: HashMap<_, _> = listed("numFmts")
        .filter_map(|it| Some((it.number("numFmtId")?, it.get("formatCode")?.into())))
        .collect();
    let style = |font: Node<'_, '_>| Style {
        struck: font.switch("strike") == Some(true),
        shift: Shift::named(font.value_of("vertAlign").unwrap_or_default()),
        ..Style::default()
    };
    let (fonts, mut formats): (Vec<_>, _) = (listed("fonts").map(style).collect(), HashMap::new());
    let look = |node: Node<'_, '_>| Look {
        format: formats
            .entry(node.number("numFmtId").unwrap_or(0))
            .or_insert_with_key(|id| Format::with_id(*id, &codes))
            .clone(),
        style: node
            .number("fontId")
            .and_then(|it: usize| fonts.get(it).cloned())
            .unwrap_or_default(),
    };
    listed("cellXfs").map(look).collect()
}

/// Adds the comments and the drawings. A chart's data is in the cells that it names.
pub(super) fn add_related(sheet: &mut Sheet, package: &mut Package<'_>, related: &Relations) {
    xml::with_root(&package.text(related.first("comments")), |root| {
        let authors: Vec<_> = root.all("author").map(|it| it.text()).collect();
        for comment in root.all("comment") {
            let author = comment
                .number("authorId")
                .and_then(|it: usize| *authors.get(it)?)
                .filter(|it| !it.starts_with("tc={"));
            sheet.asides.push((
                format!("{} in {}", comment_by(author), comment.get("ref").unwrap_or_default()),
                comment.office_text(),
            ));
        }
    });
    for part in related.of_kind("drawing") {
        let drawn = package.relations(part);
        xml::with_root(&package.text(part), |root| {
            let boxes = root
                .all("txBody")
                .map(|it| on_one_line(&it.office_text()))
                .filter(|it| !it.is_empty());
            sheet.rest.extend(boxes.map(|it| format!("[Text box: {it}]\n\n")).chain(
                root.all("pic").map(|it| format!("[Image]{}\n\n", pictures::mark_of(it, &drawn))),
            ));
        });
        for chart in drawn.of_kind("chart") {
            xml::with_root(&package.text(chart), |root| {
                let title =
                    root.find("title").map(|it| format!(" \"{}\"", on_one_line(&it.office_text())));
                let ranges: Vec<_> = root.all("f").filter_map(|it| it.text()).collect();
                sheet.rest +=
                    &format!("[Chart{} of {}]\n\n", title.unwrap_or_default(), ranges.join(", "));
            });
        }
    }
}
