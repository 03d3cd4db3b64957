//! odt and odp, and the text of ods.

mod styles;
mod text;

use holdall_base::Result;
use roxmltree::Node;

pub(crate) use self::styles::Styles;
pub(crate) use self::text::Reader;
use crate::errors::damaged;
use crate::markdown::TextDocument;
use crate::model::{Block, Paragraph, Section, Span, Story, Style};
use crate::package::Package;
use crate::slides::{self, Deck, Slide};
use crate::xml::{self, Element};

/// `read` is given the document's body, and the root of its styles.
pub(crate) fn with_body<T>(
    package: &mut Package<'_>,
    read: impl FnOnce(&mut Reader<'_, '_>, Node<'_, '_>, Option<Node<'_, '_>>) -> Result<T>,
) -> Result<T> {
    let (content, styles) = (package.needed_text("content.xml")?, package.text("styles.xml"));
    let (content, shared) = (xml::parse(&content)?, xml::parse(&styles).ok());
    let shared = shared.as_ref().map(|it| it.root_element());
    let body = content.root_element().child("body").and_then(|it| it.first_element_child());
    let styles = Styles::read(shared.into_iter().chain([content.root_element()]));
    read(&mut Reader::new(package, styles), body.ok_or_else(|| damaged("it has no body"))?, shared)
}

pub(crate) fn text(package: &mut Package<'_>) -> Result<Vec<Section>> {
    with_body(package, |reader, body, styles| {
        let (body, mut margins) = (Story::of(reader.blocks(body)), Vec::new());
        // Headers have styles of their own, which may have the names of the body's.
        reader.styles = Styles::read(styles.into_iter());
        for margin in
            styles.into_iter().flat_map(|it| it.all("master-page")).flat_map(Element::elements)
        {
            match margin.name().split('-').next() {
                _ if margin.get("display") == Some("false") => {}
                Some("header") => margins.push(Story::aside("Header", reader.blocks(margin))),
                Some("footer") => margins.push(Story::aside("Footer", reader.blocks(margin))),
                _ => {}
            }
        }
        let (notes, comments) =
            (std::mem::take(&mut reader.notes), std::mem::take(&mut reader.comments));
        Ok(TextDocument { body, notes, comments, margins }.sections())
    })
}

pub(crate) fn presentation(package: &mut Package<'_>) -> Result<Deck> {
    with_body(package, |reader, body, _| {
        let footer = |page: Node<'_, '_>| {
            let own = body
                .each("footer-decl")
                .find(|it| it.get("name") == page.get("use-footer-name"))?;
            let paragraph = Paragraph::of(vec![Span::text(own.all_text(), &Style::default())]);
            Some(Story::aside("Footer", vec![Block::Paragraph(paragraph)]))
        };
        let slide = |page: Node<'_, '_>| Slide {
            body: Story::of(reader.blocks(page)),
            notes: Story::speaker_notes(
                page.child("notes").map(|it| reader.blocks(it)).unwrap_or_default(),
            ),
            footers: footer(page).into_iter().collect(),
            comments: std::mem::take(&mut reader.comments),
            is_hidden: reader.styles.is_hidden(page),
        };
        Ok(slides::deck(body.each("page").map(slide).collect()))
    })
}
