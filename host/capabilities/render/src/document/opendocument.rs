//! odt and odp.

use anydoc::Format;
use anydoc::model::{Block, inlines_to_plain_text};
use holdall_base::Result;
use roxmltree::Node;

use super::package::{Package, attribute, named, text_in, with_xml, xml};
use super::{asides, comment_by, markdown, parse, slides};
use crate::types::Batch;

const SPACES: &str = "urn:oasis:names:tc:opendocument:xmlns";
/// A character for private use, which starts a slide's number.
const MARK: char = '\u{F8FE}';

pub(super) fn text(package: &mut Package<'_>) -> Result<String> {
    let content = package.text("content.xml");
    let has_extras = content.contains(":annotation") || content.contains(":object");
    let document = has_extras.then(|| xml(&content)).transpose()?;
    let changed =
        Vec::from_iter(document.as_ref().map(|it| ("content.xml".into(), edited(it.root()))));
    let mut body = markdown::document(&parse(&package.lightened(&changed)?, Format::Odt)?);
    if let Some(document) = document {
        body +=
            &(charts(package, document.root()) + &asides("Comments", comments(document.root())));
    }
    let margin = |node: Node<'_, '_>| match node.tag_name().name().split('-').next()? {
        "header" => Some(("Header".to_owned(), text_in(node))),
        "footer" => Some(("Footer".to_owned(), text_in(node))),
        _ => None,
    };
    let margins: Vec<_> = with_xml(&package.text("styles.xml"), |root| {
        named(root, "master-page").flat_map(|it| it.children()).filter_map(margin).collect()
    });
    Ok(body + &asides("Headers and footers", margins))
}

pub(super) fn presentation(package: &mut Package<'_>) -> Result<Batch> {
    let content = package.text("content.xml");
    let document = xml(&content)?;
    let pages: Vec<_> = named(document.root(), "page").collect();
    let marked = edited(document.root());
    let blocks = parse(&package.lightened(&[("content.xml".into(), marked)])?, Format::Odp)?.blocks;
    let start = |block: &Block| match block {
        Block::Paragraph(inlines) => {
            inlines_to_plain_text(inlines).strip_prefix(MARK)?.parse().ok()
        }
        _ => None,
    };
    let mut slides = slides::split(&blocks, pages.len(), start);
    let footers: Vec<_> = named(document.root(), "footer-decl").collect();
    for (slide, page) in slides.iter_mut().zip(pages) {
        slide.body += &charts(package, page);
        slide.asides = comments(page);
        let own = footers
            .iter()
            .filter(|it| attribute(**it, "name") == attribute(page, "use-footer-name"));
        slide.asides.extend(own.map(|it| ("Footer".into(), text_in(*it))));
    }
    Ok(slides::batch(slides))
}

/// The XML as anydoc needs it. It would run comments into the text, so they go. It would run slides
/// together, so each gets a page before it that holds only its number.
fn edited(root: Node<'_, '_>) -> String {
    let (source, mut text, mut copied, mut pages) =
        (root.document().input_text(), String::new(), 0, 0);
    for node in root.descendants() {
        let (name, range) = (node.tag_name().name(), node.range());
        if range.start < copied || !matches!(name, "annotation" | "page") {
            continue;
        }
        text += &source[copied..range.start];
        copied = if name == "page" { range.start } else { range.end };
        if name == "page" {
            pages += 1;
            text += &format!(
                r#"<page xmlns="{SPACES}:drawing:1.0"><rect><p xmlns="{SPACES}:text:1.0">{MARK}{pages}</p></rect></page>"#
            );
        }
    }
    text + &source[copied..]
}

pub(super) fn comments(within: Node<'_, '_>) -> Vec<(String, String)> {
    named(within, "annotation")
        .map(|node| (comment_by(named(node, "creator").find_map(|it| it.text())), text_in(node)))
        .collect()
}

/// Each chart is a document of its own, with a copy of its data.
pub(super) fn charts(package: &mut Package<'_>, within: Node<'_, '_>) -> String {
    let data = |root: Node<'_, '_>| {
        let cells = |row| {
            named(row, "table-cell").map(|cell| named(cell, "p").map(text_in).collect()).collect()
        };
        let rows: Vec<_> =
            named(root, "chart").take(1).flat_map(|it| named(it, "table-row")).map(cells).collect();
        let title = named(root, "title")
            .next()
            .map(|it| format!(": {}", markdown::on_one_line(&text_in(it))));
        if rows.is_empty() {
            String::new()
        } else {
            format!("[Chart{}]\n\n{}\n", title.unwrap_or_default(), markdown::table(&rows))
        }
    };
    let folders = named(within, "object").filter_map(|it| attribute(it, "href"));
    folders
        .map(|folder| {
            with_xml(
                &package.text(&format!(
                    "{}/content.xml",
                    folder.trim_start_matches("./").trim_end_matches('/')
                )),
                data,
            )
        })
        .collect()
}
