//! pptx, and what every presentation shares.

mod bullets;
mod shapes;

use std::collections::HashMap;
use std::rc::Rc;

use holdall_base::Result;
use roxmltree::Node;

use self::bullets::Inherited;
use self::shapes::Reader;
use crate::markdown::{self, asides, comment_by, marker, remark};
use crate::model::{Section, Story};
use crate::package::Package;
use crate::parts::{Batch, Parts};
use crate::xml::{self, Element};

#[derive(Default)]
pub(crate) struct Slide {
    pub(crate) body: Story,
    pub(crate) notes: Story,
    pub(crate) footers: Vec<Story>,
    pub(crate) comments: Vec<(String, String)>,
    pub(crate) is_hidden: bool,
}

/// The sections of each slide.
pub(crate) type Deck = Vec<Vec<Section>>;

pub(crate) fn deck(slides: Vec<Slide>) -> Deck {
    let count = slides.len();
    let sections =
        |(Slide { body, notes, footers, comments, is_hidden }, number): (Slide, usize)| {
            let hidden = if is_hidden { " (hidden)" } else { "" };
            let mut sections =
                vec![Section::Fixed(marker(&format!("Slide {number} of {count}{hidden}")))];
            sections.extend([body, notes].into_iter().chain(footers).map(Section::Story));
            sections.push(Section::Fixed(asides("Comments", comments)));
            sections
        };
    slides.into_iter().zip(1..).map(sections).collect()
}

pub(crate) fn batch(deck: &Deck) -> Batch {
    Batch {
        division: Parts::Slides(deck.len() as u32),
        parts: deck.iter().map(|it| markdown::sections(it).into()).collect(),
    }
}

pub(crate) fn read(package: &mut Package<'_>) -> Result<Deck> {
    let main = package.main_part();
    let (text, related) = (package.needed_text(&main)?, package.relations(&main));
    let document = xml::parse(&text)?;
    let mut authors = HashMap::new();
    for part in related.of_kind("commentAuthors").chain(related.of_kind("authors")) {
        let author =
            |it: Node<'_, '_>| Some((it.get("id")?.to_owned(), it.get("name")?.to_owned()));
        xml::with_root(&package.text(part), |root| {
            authors.extend(root.children().filter_map(author))
        });
    }
    let (mut layouts, mut slides) = (HashMap::new(), Vec::new());
    let listed = document.root_element().child("sldIdLst").into_iter().flat_map(Element::elements);
    for part in listed.map(|it| related.target(it.relation()).unwrap_or_default()) {
        let damaged = || Slide {
            body: Story::of(vec![remark("This slide is damaged, and left out.")]),
            ..Slide::default()
        };
        slides.push(slide(package, part, &mut layouts, &authors).unwrap_or_else(|_| damaged()));
    }
    Ok(deck(slides))
}

fn slide(
    package: &mut Package<'_>,
    part: &str,
    layouts: &mut HashMap<String, Rc<Inherited>>,
    authors: &HashMap<String, String>,
) -> Result<Slide> {
    let (text, related) = (package.needed_text(part)?, package.relations(part));
    let document = xml::parse(&text)?;
    let (root, layout) = (document.root_element(), related.first("slideLayout"));
    let inherited =
        layouts.entry(layout.into()).or_insert_with(|| Rc::new(Inherited::read(package, layout)));
    let (body, footers) = Reader::new(package, &related, inherited).read(root);

    let notes_part = related.first("notesSlide");
    let (notes_text, notes_related) = (package.text(notes_part), package.relations(notes_part));
    let notes = xml::with_root(&notes_text, |root| {
        Reader::new(package, &notes_related, &Inherited::default()).read(root).0
    });

    let mut comments = Vec::new();
    for part in related.of_kind("comments") {
        xml::with_root(&package.text(part), |root| {
            for body in root.descendants().filter(|it| matches!(it.name(), "text" | "txBody")) {
                let author = body.parent().and_then(|it| authors.get(it.get("authorId")?));
                let text = if body.name() == "text" { body.all_text() } else { body.office_text() };
                comments.push((comment_by(author.map(|it| &**it)), text));
            }
        });
    }
    Ok(Slide {
        body: Story::of(body).in_part(part),
        notes: Story::speaker_notes(notes).in_part(notes_part),
        footers: footers.into_iter().map(|it| it.in_part(part)).collect(),
        comments,
        is_hidden: matches!(root.get("show"), Some("0" | "false")),
    })
}
