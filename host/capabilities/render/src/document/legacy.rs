//! doc, ppt and xls, which share a container.

use std::io::Cursor;

use anydoc::Format;
use holdall_base::Result;
use office_oxide::doc::{DocDocument, SubDocumentKind};
use office_oxide::ppt::{PptDocument, SlideText, TextRun, TextType};

use super::markdown::{self, on_one_line, paragraph};
use super::slides::{self, Slide};
use super::{asides, parse, sheets, unknown, whole};
use crate::types::Batch;
use crate::{damaged, locked};

pub(super) fn convert(bytes: &[u8]) -> Result<Batch> {
    let has_stream = |name: &str| {
        let name: Vec<_> = name.encode_utf16().flat_map(u16::to_le_bytes).collect();
        memchr::memmem::find(bytes, &name).is_some()
    };
    match Format::from_bytes(bytes) {
        _ if has_stream("EncryptedPackage\0") => Err(locked()),
        Some(Format::Doc) => doc(bytes).map(whole),
        Some(Format::Ppt) => ppt(bytes),
        Some(Format::Excel) => sheets::excel::legacy(bytes),
        _ if !bytes.len().is_multiple_of(512) || !has_stream("Root Entry") => {
            Err(damaged("it is cut short"))
        }
        _ => Err(unknown()),
    }
}

fn doc(bytes: &[u8]) -> Result<String> {
    let body = markdown::document(&parse(bytes, Format::Doc)?);
    let Ok(document) = DocDocument::from_reader(Cursor::new(bytes)) else { return Ok(body) };
    // Only this second reader knows tracked deletions. Its text has the other stories already.
    if has_deletions(bytes) {
        return Ok(document.to_markdown());
    }
    let of = |kind, label: &str| {
        let stories = document.subdocuments().iter().filter(|it| it.kind == kind);
        stories
            .flat_map(|it| it.text.lines())
            .map(|line| (label.to_owned(), line.to_owned()))
            .collect::<Vec<_>>()
    };
    Ok(body
        + &asides("Text boxes", of(SubDocumentKind::TextBoxes, "Text box"))
        + &asides("Comments", of(SubDocumentKind::Comments, "Comment"))
        + &asides("Headers and footers", of(SubDocumentKind::HeadersFooters, "Header or footer")))
}

/// Looks for the property that marks text as deleted, beside one that names who did it.
fn has_deletions(bytes: &[u8]) -> bool {
    let marks = [b"\x00\x08\x01", b"\x00\x08\x81"]
        .into_iter()
        .flat_map(|mark| memchr::memmem::find_iter(bytes, mark));
    let mut surroundings = marks.map(|at| &bytes[at.saturating_sub(24)..bytes.len().min(at + 24)]);
    surroundings.any(|near| near.windows(2).any(|it| matches!(it, [0x63 | 0x04, 0x48])))
}

fn ppt(bytes: &[u8]) -> Result<Batch> {
    match PptDocument::from_reader(Cursor::new(bytes)) {
        Ok(document) if !document.slides.is_empty() => {
            Ok(slides::batch(document.slides.iter().map(slide).collect()))
        }
        // The other reader knows no slides, and is better at saying what is wrong.
        _ => Ok(whole(markdown::document(&parse(bytes, Format::Ppt)?))),
    }
}

fn slide(source: &SlideText) -> Slide {
    let mut slide = Slide { is_hidden: source.hidden, ..Slide::default() };
    for run in source.text_runs.iter().filter(|run| !run.text.trim().is_empty()) {
        let link = run.hyperlink.as_ref().map(|url| format!(" <{url}>")).unwrap_or_default();
        match run.text_type {
            TextType::Notes => slide.notes += &format!("{}\n", paragraph(&run.text)),
            TextType::Title | TextType::CenterTitle => {
                slide.body += &format!("## {}{link}\n\n", on_one_line(&run.text))
            }
            _ => slide.body += &format!("{}{link}\n\n", paragraph(&run.text)),
        }
    }
    for table in &source.tables {
        let cell =
            |runs: &Vec<TextRun>| runs.iter().map(|run| &*run.text).collect::<Vec<_>>().join("\n");
        let rows: Vec<_> = table.rows.iter().map(|row| row.iter().map(cell).collect()).collect();
        slide.body += &(markdown::table(&rows) + "\n");
    }
    slide.body += &"[Image]\n\n".repeat(source.image_refs.len());
    slide.body += &"[Embedded object]\n\n".repeat(source.ole_object_refs.len());
    slide
}
