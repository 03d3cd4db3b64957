//! pptx, and what every presentation shares.

use anydoc::Format;
use anydoc::model::{Block, Inline};
use holdall_base::Result;
use roxmltree::Node;

use super::markdown::{Writer, indented};
use super::package::{Package, attribute, named, relations_of, text_in, with_xml};
use super::{asides, comment_by, office_xml, parse};
use crate::Parts;
use crate::types::Batch;

const RELATIONS: &str = "http://schemas.openxmlformats.org/package/2006/relationships";
const SLIDE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide";

#[derive(Default)]
pub(super) struct Slide {
    pub(super) body: String,
    pub(super) notes: String,
    pub(super) asides: Vec<(String, String)>,
    pub(super) is_hidden: bool,
}

pub(super) fn convert(package: &mut Package<'_>) -> Result<Batch> {
    let main = package.main_part();
    let relations = package.relations(&main);
    let part = |node| {
        relations.iter().find(|it| Some(&*it.id) == attribute(node, "id")).map(|it| it.part.clone())
    };
    let text = package.text(&main);
    let parts: Vec<_> =
        named(super::package::xml(&text)?.root(), "sldId").filter_map(part).collect();

    // anydoc marks the start of a slide only if another links to it, so the first is linked to all.
    let name = relations_of(parts.first().map_or("", |it| it));
    let links: String = parts.iter().enumerate().map(|(index, part)| format!(r#"<Relationship xmlns="{RELATIONS}" Id="start{index}" Type="{SLIDE}" Target="/{part}"/>"#)).collect();
    let mut linked = package.text(&name);
    match linked.rfind("</") {
        Some(end) => linked.insert_str(end, &links),
        None => linked = format!(r#"<Relationships xmlns="{RELATIONS}">{links}</Relationships>"#),
    }
    let mut changed = office_xml::rewritten(package);
    changed.push((name, linked));
    let document = parse(&package.lightened(&changed)?, Format::Pptx)?;
    let start = |block: &Block| match block {
        Block::Paragraph(inlines) if let [Inline::Anchor(id)] = &inlines[..] => {
            id.strip_prefix("slide-")?.parse().ok()
        }
        _ => None,
    };
    let mut slides = split(&document.blocks, parts.len(), start);

    let authors = relations.iter().filter(|it| matches!(&*it.kind, "commentAuthors" | "authors"));
    let author = |node: Node<'_, '_>| {
        Some((attribute(node, "id")?.to_owned(), attribute(node, "name")?.to_owned()))
    };
    let authors: Vec<_> = authors
        .flat_map(|it| {
            with_xml(&package.text(&it.part), |root| {
                root.children().filter_map(author).collect::<Vec<_>>()
            })
        })
        .collect();
    for (slide, part) in slides.iter_mut().zip(&parts) {
        let text = package.text(part);
        if text.contains("\"ftr\"") || text.contains(" show=") {
            with_xml(&text, |root| {
                slide.is_hidden = matches!(root.attribute("show"), Some("0" | "false"));
                let footers = named(root, "sp").filter(|shape| {
                    named(*shape, "ph").any(|it| it.attribute("type") == Some("ftr"))
                });
                slide.asides.extend(footers.map(|shape| ("Footer".into(), text_in(shape))));
            });
        }
        for part in package.related(part, "comments") {
            with_xml(&package.text(&part), |root| {
                for body in root
                    .descendants()
                    .filter(|it| matches!(it.tag_name().name(), "text" | "txBody"))
                {
                    let id = body.parent().and_then(|it| it.attribute("authorId"));
                    let name = authors.iter().find(|it| Some(&*it.0) == id).map(|it| &*it.1);
                    slide.asides.push((comment_by(name), text_in(body)));
                }
            });
        }
    }
    Ok(batch(slides))
}

/// `start` gives the number of the slide that a block starts. A quote at its end is its notes.
pub(super) fn split(
    blocks: &[Block],
    count: usize,
    start: impl Fn(&Block) -> Option<usize>,
) -> Vec<Slide> {
    let missing =
        || Slide { body: "[This slide is damaged, and left out.]\n\n".into(), ..Slide::default() };
    let (mut slides, writer): (Vec<_>, _) =
        (std::iter::repeat_with(missing).take(count).collect(), Writer::default());
    for run in blocks.chunk_by(|_, next| start(next).is_none()) {
        let number = start(&run[0]);
        let (body, notes) = match &run[usize::from(number.is_some())..] {
            [body @ .., Block::BlockQuote(notes)] => (body, &notes[..]),
            body => (body, &[][..]),
        };
        if let Some(slide) = slides.get_mut(number.unwrap_or(1).wrapping_sub(1)) {
            (slide.body, slide.notes) = (writer.blocks(body), writer.blocks(notes));
        }
    }
    slides
}

pub(super) fn batch(slides: Vec<Slide>) -> Batch {
    let count = slides.len();
    let part = |(Slide { body, notes, asides: beside, is_hidden }, number): (Slide, usize)| {
        let notes = if notes.trim().is_empty() {
            String::new()
        } else {
            indented("> Speaker notes: ", "> ", &notes) + "\n\n"
        };
        let hidden = if is_hidden { " (hidden)" } else { "" };
        format!(
            "<!-- Slide {number} of {count}{hidden} -->\n\n{body}{notes}{}",
            asides("Beside the slide", beside)
        )
        .into()
    };
    Batch {
        division: Parts::Slides(count as u32),
        parts: slides.into_iter().zip(1..).map(part).collect(),
    }
}
