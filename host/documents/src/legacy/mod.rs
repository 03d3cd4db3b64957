//! doc and ppt, which office_oxide reads.

mod numbers;

use std::collections::HashMap;
use std::io::Cursor;

use holdall_base::Result;
use office_oxide::ir::{self, DocumentIR, Element, InlineContent, VerticalAlign};
use office_oxide::{Document, DocumentFormat};

use self::numbers::Numbers;
use crate::errors::locked_or_damaged;
use crate::markdown::{self, TextDocument, comment_by, remark};
use crate::model::{Block, Paragraph, Role, Section, Shift, Span, Spanning, Story, Style, Table};
use crate::slides::{self, Deck, Slide};

pub(crate) fn doc(bytes: &[u8]) -> Result<Vec<Section>> {
    let (source, mut reader) = (
        open(bytes, DocumentFormat::Doc)?,
        Reader { numbers: Numbers::read(bytes).unwrap_or_default(), ..Reader::default() },
    );
    let mut body = Vec::new();
    for section in &source.sections {
        body.extend(reader.blocks(&section.elements));
        let headers = [&section.first_page_header, &section.header, &section.even_page_header]
            .map(|it| ("Header", it));
        let footers = [&section.first_page_footer, &section.footer, &section.even_page_footer]
            .map(|it| ("Footer", it));
        for (name, margin) in
            headers.into_iter().chain(footers).filter_map(|it| Some((it.0, it.1.as_ref()?)))
        {
            let story = Story::aside(name, reader.blocks(&margin.content));
            reader.document.margins.push(story);
        }
    }
    body.extend(
        source
            .metadata
            .text_truncated
            .then(|| remark("The file is damaged, and some of its text is missing.")),
    );
    Ok(TextDocument { body: Story::of(body), ..reader.document }.sections())
}

pub(crate) fn ppt(bytes: &[u8]) -> Result<Deck> {
    let slide = |section: &ir::Section| {
        let mut reader = Reader { is_slide: true, ..Reader::default() };
        Slide {
            body: Story::of(reader.blocks(&section.elements)),
            notes: Story::speaker_notes(
                reader.blocks(section.speaker_notes.as_deref().unwrap_or_default()),
            ),
            footers: section
                .footer
                .iter()
                .map(|it| Story::aside("Footer", reader.blocks(&it.content)))
                .collect(),
            comments: reader.document.comments,
            is_hidden: section.hidden,
        }
    };
    Ok(slides::deck(open(bytes, DocumentFormat::Ppt)?.sections.iter().map(slide).collect()))
}

fn open(bytes: &[u8], format: DocumentFormat) -> Result<DocumentIR> {
    Ok(Document::from_reader(Cursor::new(bytes.to_vec()), format)
        .map_err(locked_or_damaged)?
        .to_ir())
}

#[derive(Default)]
struct Reader {
    document: TextDocument,
    is_slide: bool,
    /// The number of each note, by whether it is an endnote, and its id.
    notes: HashMap<(bool, u32), usize>,
    numbers: Numbers,
}

impl Reader {
    fn blocks(&mut self, elements: &[Element]) -> Vec<Block> {
        let mut blocks = Vec::new();
        for element in elements {
            match element {
                Element::Heading(heading) => {
                    let role = Role::Heading(if self.is_slide { 2 } else { heading.level });
                    blocks.push(Block::Paragraph(Paragraph {
                        role,
                        ..self.paragraph(&heading.content)
                    }));
                }
                Element::Paragraph(paragraph) => {
                    blocks.push(Block::Paragraph(self.paragraph(&paragraph.content)))
                }
                Element::Table(table) => {
                    let mut cell = |it: &ir::TableCell| Spanning {
                        blocks: self.blocks(&it.content),
                        columns: it.col_span as usize,
                        rows: it.row_span as usize,
                    };
                    let rows =
                        table.rows.iter().map(|row| row.cells.iter().map(&mut cell).collect());
                    blocks.push(Block::Table(Table::from_spanning(rows.collect())));
                }
                Element::List(list) => self.add_list(list, list.level, &mut blocks),
                Element::Image(image) => blocks.push(Block::Markdown(
                    Span::image(image.alt_text.as_deref().unwrap_or_default()).text,
                )),
                Element::TextBox(frame) => blocks.extend(self.blocks(&frame.content)),
                Element::CodeBlock(code) => {
                    blocks.push(Block::Markdown(markdown::fenced("", &code.content)))
                }
                Element::Endnote(note)
                    if note.marker.as_deref().is_some_and(|it| it.starts_with("comment"))
                        || note.author.is_some() =>
                {
                    let text = markdown::blocks(&self.blocks(&note.content));
                    self.document.comments.push((comment_by(note.author.as_deref()), text));
                }
                Element::Footnote(note) | Element::Endnote(note) => {
                    let story = Story::note(
                        self.note(matches!(element, Element::Endnote(_)), note.id),
                        self.blocks(&note.content),
                    );
                    self.document.notes.push(story);
                }
                _ => {}
            }
        }
        blocks
    }

    fn note(&mut self, is_endnote: bool, id: u32) -> usize {
        let next = self.notes.len() + 1;
        *self.notes.entry((is_endnote, id)).or_insert(next)
    }

    /// A slide's numbers are office_oxide's. It takes every list of a doc file for a numbered one that starts anew.
    fn add_list(&mut self, list: &ir::List, depth: u8, blocks: &mut Vec<Block>) {
        for (item, number) in list.items.iter().zip(list.start_number.unwrap_or(1)..=u32::MAX) {
            let mut own = self.blocks(&item.content);
            if let Some(Block::Paragraph(first @ Paragraph { role: Role::Plain, .. })) =
                own.first_mut()
            {
                (first.role, first.number) = (
                    Role::Item(depth),
                    (list.ordered && self.is_slide).then(|| format!("{number}.")),
                );
            }
            blocks.extend(own);
            item.nested.iter().for_each(|it| self.add_list(it, depth.saturating_add(1), blocks));
        }
    }

    fn paragraph(&mut self, content: &[InlineContent]) -> Paragraph {
        let span = |inline: &InlineContent| match inline {
            InlineContent::Text(text) => {
                let shift = match text.vertical_align {
                    Some(VerticalAlign::Superscript) => Shift::Up,
                    Some(VerticalAlign::Subscript) => Shift::Down,
                    _ => Shift::None,
                };
                let link =
                    text.hyperlink.as_deref().filter(|it| !it.starts_with('#')).map(Into::into);
                let style = Style {
                    bold: text.bold,
                    italic: text.italic,
                    struck: text.strikethrough,
                    shift,
                    link,
                    ..Style::default()
                };
                Some(Span::text(&text.text, &style))
            }
            InlineContent::LineBreak => Some(Span::text("\n", &Style::default())),
            InlineContent::FootnoteRef(note) => Some(Span::note(self.note(false, note.note_id))),
            InlineContent::EndnoteRef(note) => Some(Span::note(self.note(true, note.note_id))),
            _ => None,
        };
        let paragraph = Paragraph::of(content.iter().filter_map(span).collect());
        match self.numbers.take(&paragraph) {
            Some(item) => {
                Paragraph { role: Role::Item(item.level), number: item.number, ..paragraph }
            }
            None => paragraph,
        }
    }
}
