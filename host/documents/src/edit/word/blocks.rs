//! Changing, adding and removing paragraphs and rows.

use holdall_base::Result;
use roxmltree::Node;

use super::editor::{Editor, PARAGRAPH_ORDER, RUN_ORDER, value};
use crate::edit::change::{Change, Form, NewCell, NewParagraph, Place, Rewrite};
use crate::edit::splices::{Settings, close_tag, open_tag, source_of};
use crate::model::Paragraph;
use crate::xml::Element;

const ROW_ORDER: &str = "* ins del trPrChange";
/// In twentieths of a point: the usual width of a page's text.
const TABLE_WIDTH: usize = 9000;

impl<'e, 'i> Editor<'e, '_, 'i> {
    pub(super) fn make(&mut self, change: &Change<'_>) -> Result<()> {
        let node = self.node(change.node())?;
        let (place, xml) = match change {
            Change::Rewrite(paragraph, rewrite, form) => {
                return self.rewrite(paragraph, rewrite, form.as_ref());
            }
            Change::Remove(paragraph) => return self.remove(paragraph),
            Change::RemoveRow(_) => return self.remove_row(node),
            Change::InsertRow(place, like, cells) => {
                let xml = self.new_row(self.node(Some(*like))?, cells, *place)?;
                self.splices.insert_beside(node, place.is_before, &xml);
                return Ok(());
            }
            Change::Insert(place, paragraph) => (place, self.new_paragraph(paragraph, *place)?),
            Change::InsertTable(place, rows) => (place, self.new_table(rows, *place, node)?),
        };
        let beside = if node.name() == "tr" { node.within("tbl").unwrap_or(node) } else { node };
        self.splices.insert_beside(beside, place.is_before, &xml);
        Ok(())
    }

    fn rewrite(
        &mut self,
        paragraph: &Paragraph,
        rewrite: &Rewrite<'_>,
        form: Option<&Form<'_>>,
    ) -> Result<()> {
        let node = self.node(paragraph.origin)?;
        let settings = match form {
            Some(form) => {
                let new = self.form_settings(form, node.id())?;
                self.changed_settings(node, new)
            }
            None => node.child("pPr").map_or("", source_of).into(),
        };
        let content = self.content(paragraph, rewrite, false)?;
        self.splices
            .replace(node.range(), [open_tag(node), settings, content, close_tag(node)].concat());
        // A control around whole paragraphs no longer shows its prompt.
        if let Some(prompt) = node.within("sdt").and_then(|it| it.at(&["sdtPr", "showingPlcHdr"])) {
            self.splices.replace(prompt.range(), String::new());
        }
        Ok(())
    }

    /// A paragraph's `pPr` with new settings. It keeps its mark and the section that it ends.
    fn changed_settings(&self, node: Node<'_, '_>, mut new: Settings) -> String {
        new = new.without("rPr");
        for kept in
            ["rPr", "sectPr", "pageBreakBefore"].into_iter().filter_map(|it| node.at(&["pPr", it]))
        {
            new = new.with_child(kept.name(), source_of(kept).into());
        }
        if let Some(start) = self.revision("pPrChange") {
            let old = Settings::of(node.child("pPr"))
                .without("rPr sectPr pPrChange")
                .xml("w:pPr", PARAGRAPH_ORDER);
            new = new.with_child(
                "pPrChange",
                format!("{start}>{}</w:pPrChange>", if old.is_empty() { "<w:pPr/>" } else { &old }),
            );
        }
        new.xml("w:pPr", PARAGRAPH_ORDER)
    }

    fn remove(&mut self, paragraph: &Paragraph) -> Result<()> {
        let node = self.node(paragraph.origin)?;
        let (settings, must_stay) = (Settings::of(node.child("pPr")), self.must_stay(node));
        let settings = match self.revision("del") {
            _ if must_stay && paragraph.number.is_some() => self.changed_settings(
                node,
                settings.with_child("numPr", format!("<w:numPr>{}</w:numPr>", value("numId", 0))),
            ),
            _ if must_stay => node.child("pPr").map_or("", source_of).into(),
            Some(start) => marked(settings, node.at(&["pPr", "rPr"]), "del", &start),
            None => {
                // These may stand between paragraphs, and each has its other end elsewhere.
                let is_marker = |it: &Node<'_, '_>| {
                    matches!(it.name(), "bookmarkStart" | "bookmarkEnd" | "permStart" | "permEnd")
                };
                self.splices.replace(
                    node.range(),
                    node.descendants().filter(is_marker).map(source_of).collect(),
                );
                return Ok(());
            }
        };
        let content = self.content(paragraph, &Rewrite::clearing(paragraph), !must_stay)?;
        self.splices
            .replace(node.range(), [open_tag(node), settings, content, close_tag(node)].concat());
        Ok(())
    }

    /// Whether a paragraph can only be emptied: it holds more than its text, or its place needs one.
    fn must_stay(&self, node: Node<'_, '_>) -> bool {
        let holds_more = |it: Node<'_, '_>| {
            matches!(
                it.name(),
                "sectPr"
                    | "txbxContent"
                    | "chart"
                    | "relIds"
                    | "footnoteRef"
                    | "endnoteRef"
                    | "commentRangeStart"
                    | "commentRangeEnd"
                    | "commentReference"
            ) || it.name() == "br" && it.get("type") == Some("page")
        };
        let count =
            |kind| node.all("fldChar").filter(|it| it.get("fldCharType") == Some(kind)).count();
        let is_block = |it: &Node<'_, '_>| matches!(it.name(), "p" | "tbl" | "sdt");
        let before = node
            .prev_siblings()
            .filter(is_block)
            .find(|it| !self.removed.contains(&it.id()))
            .map(Element::name);
        let after = node.next_siblings().skip(1).find(is_block).map(Element::name);
        let is_needed =
            matches!((before, after), (None | Some("tbl"), None) | (Some("tbl"), Some("tbl")));
        is_needed || node.descendants().any(holds_more) || count("begin") != count("end")
    }

    fn new_paragraph(&mut self, paragraph: &NewParagraph<'_>, place: Place) -> Result<String> {
        let settings = self.form_settings(&paragraph.form, place.node)?;
        let mark = self
            .node(paragraph.form.like.and_then(|it| it.origin))
            .ok()
            .and_then(|it| it.at(&["pPr", "rPr"]));
        let settings = match self.revision("ins") {
            Some(start) => marked(settings, mark, "ins", &start),
            None => settings.xml("w:pPr", PARAGRAPH_ORDER),
        };
        Ok(format!("<w:p>{settings}{}</w:p>", self.new_content(&paragraph.runs)?))
    }

    fn remove_row(&mut self, row: Node<'e, 'i>) -> Result<()> {
        let table = row.within("tbl").unwrap_or(row);
        let Some(start) = self.revision("del") else {
            let is_last = table
                .all("tr")
                .filter(|it| it.within("tbl") == Some(table))
                .all(|it| self.removed.contains(&it.id()));
            self.splices.replace(if is_last { table } else { row }.range(), String::new());
            return Ok(());
        };
        let settings = Settings::of(row.child("trPr"))
            .with_child("del", format!("{start}/>"))
            .xml("w:trPr", ROW_ORDER);
        match (row.child("trPr"), row.elements().find(|it| it.name() != "tblPrEx")) {
            (Some(old), _) => self.splices.replace(old.range(), settings),
            (_, first) => {
                first.into_iter().for_each(|it| self.splices.insert_beside(it, true, &settings))
            }
        }
        for node in row.all("p").filter(|it| it.within("txbxContent") == row.within("txbxContent"))
        {
            let settings =
                marked(Settings::of(node.child("pPr")), node.at(&["pPr", "rPr"]), "del", &start);
            let content = self.content(
                &Paragraph { origin: Some(node.id()), ..Paragraph::default() },
                &Rewrite::default(),
                true,
            )?;
            self.splices.replace(
                node.range(),
                [open_tag(node), settings, content, close_tag(node)].concat(),
            );
        }
        Ok(())
    }

    fn new_row(
        &mut self,
        like: Node<'_, '_>,
        cells: &[NewCell<'_>],
        place: Place,
    ) -> Result<String> {
        let count = |node: Option<Node<'_, '_>>| node?.number::<usize>("val");
        let (mut column, mut xml) =
            (count(like.at(&["trPr", "gridBefore"])).unwrap_or(0), String::new());
        for cell in like.all("tc").filter(|it| it.within("tr") == Some(like)) {
            let settings = Settings::of(cell.child("tcPr"))
                .without("vMerge tcPrChange cellIns cellDel cellMerge")
                .xml("w:tcPr", "*");
            xml += &self.new_cell(&settings, cells.get(column).map_or(&[], |it| it), place)?;
            column = column.saturating_add(count(cell.at(&["tcPr", "gridSpan"])).unwrap_or(1));
        }
        Ok(self.row(Settings::of(like.child("trPr")).without("tblHeader ins del trPrChange"), &xml))
    }

    fn row(&self, settings: Settings, cells: &str) -> String {
        let settings = self
            .revision("ins")
            .into_iter()
            .fold(settings, |settings, start| settings.with_child("ins", start + "/>"));
        format!("<w:tr>{}{cells}</w:tr>", settings.xml("w:trPr", ROW_ORDER))
    }

    fn new_cell(
        &mut self,
        settings: &str,
        paragraphs: &[NewParagraph<'_>],
        place: Place,
    ) -> Result<String> {
        let content: String =
            paragraphs.iter().map(|it| self.new_paragraph(it, place)).collect::<Result<_>>()?;
        Ok(format!(
            "<w:tc>{settings}{}</w:tc>",
            if content.is_empty() { "<w:p/>" } else { &content }
        ))
    }

    fn new_table(
        &mut self,
        rows: &[Vec<NewCell<'_>>],
        place: Place,
        beside: Node<'_, '_>,
    ) -> Result<String> {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0).max(1);
        let width = TABLE_WIDTH / columns;
        let borders = ["top", "left", "bottom", "right", "insideH", "insideV"]
            .map(|it| format!(r#"<w:{it} w:val="single" w:sz="4" w:space="0" w:color="auto"/>"#));
        let mut xml = format!(
            r#"<w:tbl><w:tblPr><w:tblW w:w="0" w:type="auto"/><w:tblBorders>{}</w:tblBorders></w:tblPr><w:tblGrid>{}</w:tblGrid>"#,
            borders.concat(),
            format!(r#"<w:gridCol w:w="{width}"/>"#).repeat(columns)
        );
        for row in rows {
            let settings = format!(r#"<w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr>"#);
            let cells: String =
                row.iter().map(|it| self.new_cell(&settings, it, place)).collect::<Result<_>>()?;
            xml += &self.row(Settings::default(), &cells);
        }
        // Word joins tables that touch, and needs a paragraph after the last.
        let (is_by_a_table, neighbour) = (
            beside.name() == "tr",
            if place.is_before {
                beside.prev_sibling_element()
            } else {
                beside.next_sibling_element()
            },
        );
        let is_by_text = neighbour.is_some_and(|it| it.name() == "p");
        let (is_clear_before, is_clear_after) = if place.is_before {
            (is_by_text, !is_by_a_table)
        } else {
            (!is_by_a_table, is_by_text)
        };
        let gap = |is_clear| if is_clear { "" } else { "<w:p/>" };
        Ok(format!("{}{xml}</w:tbl>{}", gap(is_clear_before), gap(is_clear_after)))
    }
}

/// A `pPr` in which the paragraph's own mark is a revision of this kind.
fn marked(settings: Settings, mark: Option<Node<'_, '_>>, kind: &str, start: &str) -> String {
    let earlier = if kind == "ins" { "del moveFrom moveTo rPrChange" } else { "" };
    let mark = Settings::of(mark).without(earlier).with_child(kind, format!("{start}/>"));
    settings.with_child("rPr", mark.xml("w:rPr", RUN_ORDER)).xml("w:pPr", PARAGRAPH_ORDER)
}
