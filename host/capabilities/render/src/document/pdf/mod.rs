//! PDF. hayro opens it, and pdf-inspector puts its text in reading order.

mod annotations;
mod ending;
mod excerpt;
mod fonts;
mod text;

use std::cell::OnceCell;
use std::sync::Arc;

use hayro::hayro_syntax::object::Stream;
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use holdall_base::Result;
use holdall_text::signature::Kind;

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
    mended: OnceCell<Option<Vec<u8>>>,
}

pub(crate) fn open(input: &Input) -> Result<&Pdf> {
    if let Some(pdf) = input.pdf.pages.get() {
        return Ok(pdf);
    } else if input.kind != Some(Kind::Pdf) {
        return Err(unknown());
    }
    // The reader would mend such a file, and say nothing of what is gone.
    if ending::is_cut_short(&input.bytes) {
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
    let part = |(index, text): (u32, String)| {
        let (page, text) = (&all[index as usize], text.trim());
        let is_unread =
            text.is_empty() && is_inked(page) || text.len() < STAMP_BYTES && has_scan(page);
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
    Ok(Batch {
        division: Parts::Pages(count),
        parts: wanted.clone().zip(text::of(input, all, wanted)).map(part).collect(),
    })
}

/// The file as the text reader needs it.
fn mended(input: &Input) -> &[u8] {
    input.pdf.mended.get_or_init(|| ending::mended(&input.bytes)).as_ref().unwrap_or(&input.bytes)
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

fn has_scan(page: &Page<'_>) -> bool {
    let objects = &page.resources().x_objects;
    let pixels = |image: Stream<'_>| {
        Some(image.dict().get::<f32>(b"Width")? * image.dict().get::<f32>(b"Height")?)
    };
    let (across, down) = page.render_dimensions();
    // At 100 pixels to the inch or more.
    objects
        .keys()
        .filter_map(|name| pixels(objects.get(&*name)?))
        .any(|it| it > 1.9 * across * down)
        && has_pictures(page)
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
