//! PDF. hayro opens it, and pdf-inspector puts its text in reading order.

mod annotations;
mod excerpt;

use std::cell::OnceCell;
use std::sync::Arc;

use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use holdall_text::signature::Kind;
use holdall_workspace::Result;
use memchr::memmem;
use pdf_inspector::{DetectionConfig, MarkdownOptions, PdfOptions};

use super::unknown;
use crate::types::{Batch, PAGES_A_BATCH};
use crate::worker::Input;
use crate::{Part, Parts, damaged, locked};

/// A scan may carry a stamp or a page number as text.
const STAMP_BYTES: usize = 200;

/// Kept from one request to the next.
#[derive(Default)]
pub(crate) struct Loaded {
    pages: OnceCell<Pdf>,
    objects: OnceCell<Option<lopdf::Document>>,
}

pub(crate) fn open(input: &Input) -> Result<&Pdf> {
    if let Some(pdf) = input.pdf.pages.get() {
        return Ok(pdf);
    } else if input.kind != Some(Kind::Pdf) {
        return Err(unknown());
    }
    // The reader would mend such a file, and say nothing of what is gone.
    let end =
        memmem::rfind(&input.bytes, b"%%EOF").or_else(|| memmem::rfind(&input.bytes, b"startxref"));
    if end.is_none_or(|end| {
        memmem::find(&input.bytes[end..], b"endobj").is_some()
            && memmem::find(&input.bytes[end..], b"startxref").is_none()
    }) {
        return Err(damaged("it is cut short"));
    }
    match Pdf::new(Arc::clone(&input.bytes)) {
        Ok(pdf) if !pdf.pages().is_empty() => Ok(input.pdf.pages.get_or_init(|| pdf)),
        Err(LoadPdfError::Decryption(
            DecryptionError::PasswordProtected | DecryptionError::UnsupportedAlgorithm,
        )) => Err(locked()),
        _ => Err(damaged("no page can be found in it")),
    }
}

pub(super) fn convert(input: &Input, batch: u32) -> Result<Batch> {
    let all = open(input)?.pages();
    let count = all.len() as u32;
    let wanted = batch.saturating_mul(PAGES_A_BATCH).min(count)
        ..batch.saturating_add(1).saturating_mul(PAGES_A_BATCH).min(count);
    let excerpt = (count > PAGES_A_BATCH).then(|| excerpt::of(input, wanted.clone())).flatten();
    let (bytes, indices): (&[u8], Vec<_>) = match &excerpt {
        Some(excerpt) => (excerpt, (0..wanted.len() as u32).collect()),
        None => (&input.bytes, wanted.clone().collect()),
    };
    let mut read =
        guarded(|| pdf_inspector::extract_pages_markdown_mem(bytes, Some(&indices)).ok())
            .map(|it| it.pages)
            .unwrap_or_default()
            .into_iter();

    let part = |index: u32| {
        let page = &all[index as usize];
        let (mut text, is_doubted) =
            read.next().map_or((String::new(), true), |it| (it.markdown, it.needs_ocr));
        if text.trim().is_empty() && is_inked(page) {
            text = leniently(input, index).unwrap_or_default();
        }
        let text = text.trim();
        let is_unread = is_inked(page)
            && (text.is_empty() || is_doubted && text.len() < STAMP_BYTES && has_pictures(page));
        let body = match text {
            "" if is_unread => String::new(),
            "" => "[This page is blank.]\n\n".into(),
            _ if has_pictures(page) && !is_unread => {
                format!("{text}\n\n[This page also has graphics, which `view: image` shows.]\n\n")
            }
            _ => format!("{text}\n\n"),
        };
        Part {
            markdown: format!(
                "<!-- Page {} of {count} -->\n\n{body}{}",
                index + 1,
                annotations::of(page, text)
            ),
            is_unread,
        }
    };
    Ok(Batch { division: Parts::Pages(count), parts: wanted.map(part).collect() })
}

/// One page that the strict reading left empty, as it does where it doubts any of the text.
fn leniently(input: &Input, index: u32) -> Option<String> {
    let excerpt = excerpt::of(input, index..index + 1);
    let (bytes, number) = excerpt.as_deref().map_or((&input.bytes[..], index + 1), |it| (it, 1));
    let markdown = MarkdownOptions {
        strip_headers_footers: false,
        detect_underline: false,
        ..MarkdownOptions::default()
    };
    let detection = DetectionConfig { min_text_ops_per_page: 1, ..DetectionConfig::default() };
    let options = PdfOptions::new().markdown(markdown).detection(detection).pages([number]);
    let whole =
        guarded(|| pdf_inspector::process_pdf_mem_with_options(bytes, options).ok()?.markdown);
    let text = whole.filter(|it| !it.trim().is_empty()).or_else(|| {
        let items = guarded(|| {
            pdf_inspector::extractor::extract_text_with_positions_mem_pages(
                bytes,
                Some(&[number].into()),
            )
            .ok()
        })?;
        Some(pdf_inspector::to_markdown_from_items(items, MarkdownOptions::default()))
    })?;
    let is_garbled = |it: &char| {
        matches!(it, '\u{FFFD}' | '\u{E000}'..='\u{F8FF}') || it.is_control() && !it.is_whitespace()
    };
    Some(text).filter(|text| text.chars().filter(is_garbled).count() * 10 <= text.chars().count())
}

/// One page must not fail the document.
fn guarded<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read)).ok().flatten()
}

fn is_inked(page: &Page<'_>) -> bool {
    has_operator(
        page,
        &[b"Do", b"BI", b"Tj", b"TJ", b"'", b"\"", b"f", b"f*", b"S", b"s", b"B", b"b", b"sh"],
    )
}

fn has_pictures(page: &Page<'_>) -> bool {
    page.resources().x_objects.keys().next().is_some() && has_operator(page, &[b"Do"])
}

fn has_operator(page: &Page<'_>, names: &[&[u8]]) -> bool {
    let mut operations = page.operations();
    while let Some(operation) = operations.next() {
        if names.contains(&&**operation.operator) {
            return true;
        }
    }
    false
}
