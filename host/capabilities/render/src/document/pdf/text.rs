//! The text of pages, in reading order.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hayro::hayro_syntax::page::Page;
use pdf_inspector::{DetectionConfig, MarkdownOptions, PdfOptions, ScanStrategy, extractor};

use super::{excerpt, fonts, has_operator, mended};
use crate::worker::Input;

/// Empty for a page that has none, or none that can be decoded.
pub(super) fn of(input: &Input, all: &[Page<'_>], wanted: Range<u32>) -> Vec<String> {
    let pages = &all[wanted.start as usize..wanted.end as usize];
    let is_whole = pages.len() == all.len() && !pages.iter().any(fonts::lack_encodings);
    let excerpt = if is_whole { None } else { excerpt::of(input, wanted.clone()) };
    let mut texts = match &excerpt {
        Some(excerpt) => together(excerpt, 0..pages.len() as u32),
        None => together(mended(input), wanted.clone()),
    };
    // A page that is all table gets no marker, and lands in the page before it.
    let mut before = None;
    for (index, page) in pages.iter().enumerate() {
        if texts[index].is_some() {
            before = Some(index);
        } else if has_operator(page, &[b"Tj", b"TJ", b"'", b"\"", b"Do"]) {
            let own = alone(input, wanted.start + index as u32);
            if let Some(before) = before.take_if(|_| own.is_some()) {
                texts[before] = alone(input, wanted.start + before as u32);
            }
            texts[index] = own;
        }
    }
    texts.into_iter().map(|text| text.filter(|it| !is_garbled(it)).unwrap_or_default()).collect()
}

/// Headings are told from body text better over several pages.
fn together(bytes: &[u8], pages: Range<u32>) -> Vec<Option<String>> {
    let mut texts = vec![None::<String>; pages.len()];
    let mut current = None;
    for line in markdown(bytes, pages.clone(), true).unwrap_or_default().split_inclusive('\n') {
        let number = line
            .trim()
            .strip_prefix("<!-- Page ")
            .and_then(|it| it.strip_suffix(" -->")?.parse::<u32>().ok());
        let index = number.and_then(|it| it.checked_sub(pages.start + 1)).map(|it| it as usize);
        match (index.filter(|&it| it < texts.len() && Some(it) > current), current) {
            (Some(index), _) => current = Some(index),
            (None, Some(index)) if !line.trim().is_empty() || texts[index].is_some() => {
                *texts[index].get_or_insert_default() += line
            }
            _ => {}
        }
    }
    texts
}

fn alone(input: &Input, index: u32) -> Option<String> {
    let excerpt = excerpt::of(input, index..index + 1);
    let (bytes, index) = excerpt.as_deref().map_or((mended(input), index), |it| (it, 0));
    // The first way gives up on a page that it takes for a scan, even if it has text too.
    let plainly = || {
        let items = guarded(|| {
            extractor::extract_text_with_positions_mem_pages(bytes, Some(&[index + 1].into())).ok()
        })?;
        guarded(|| Some(pdf_inspector::to_markdown_from_items(items, style(false))))
    };
    let has_text = |text: &String| !text.trim().is_empty();
    markdown(bytes, index..index + 1, false).filter(has_text).or_else(plainly).filter(has_text)
}

fn markdown(bytes: &[u8], pages: Range<u32>, is_marked: bool) -> Option<String> {
    // Its survey of the pages costs as much as reading them. One that it misjudges is read alone.
    let strategy = ScanStrategy::Pages(vec![pages.start + 1]);
    let detection =
        DetectionConfig { strategy, min_text_ops_per_page: 1, ..DetectionConfig::default() };
    let options = PdfOptions::new()
        .markdown(style(is_marked))
        .detection(detection)
        .pages(pages.start + 1..=pages.end);
    guarded(|| pdf_inspector::process_pdf_mem_with_options(bytes, options).ok()?.markdown)
}

fn style(include_page_numbers: bool) -> MarkdownOptions {
    MarkdownOptions {
        include_page_numbers,
        strip_headers_footers: false,
        // The printed number is what people cite, and it need not be that of the marker.
        remove_page_numbers: false,
        detect_underline: false,
        ..MarkdownOptions::default()
    }
}

/// One page must not fail the document.
fn guarded<T>(read: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(read)).ok().flatten()
}

fn is_garbled(text: &str) -> bool {
    let is_no_letter = |it: &char| {
        matches!(it, '\u{FFFD}' | '\u{E000}'..='\u{F8FF}') || it.is_control() && !it.is_whitespace()
    };
    text.chars().filter(is_no_letter).count() * 5 > text.chars().count()
}
