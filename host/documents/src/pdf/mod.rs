//! PDF. hayro gives the glyphs and the lines that a page draws, and the layout is worked out here.
//!
//! `ink` gathers those, `words` joins the glyphs, and `layout` puts every word into exactly one paragraph or
//! cell. Nothing on the way leaves a word out.

mod annotations;
mod columns;
mod fonts;
mod geometry;
mod ink;
mod layout;
mod lines;
mod paragraphs;
mod tables;
mod tags;
mod words;

use std::sync::Arc;

use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use holdall_base::Result;
use memchr::memmem;

use self::ink::{Ink, Inspector};
use self::paragraphs::Conventions;
pub(crate) use self::tags::Tags;
use self::words::Word;
use crate::errors::{damaged, locked};
use crate::markdown::{self, marker};
use crate::parts::{Batch, PAGES_A_BATCH, Part, Parts};

/// A scan may carry a stamp or a page number as text.
const STAMP_CHARS: usize = 200;
/// With one glyph in so many that stands for no known letter, a page is read by OCR too.
const GARBLED: usize = 8;

pub(crate) fn open(bytes: &Arc<Vec<u8>>) -> Result<Pdf> {
    // The reader would mend such a file, and say nothing of what is gone.
    if is_cut_short(bytes) {
        return Err(damaged("it is cut short"));
    }
    match Pdf::new(Arc::clone(bytes)) {
        Ok(pdf) if !pdf.pages().is_empty() => Ok(pdf),
        Err(LoadPdfError::Decryption(
            DecryptionError::PasswordProtected | DecryptionError::UnsupportedAlgorithm,
        )) => Err(locked()),
        _ => Err(damaged("no page can be found in it")),
    }
}

/// Mail gateways and archives pad a file's end, or add to it.
fn is_cut_short(bytes: &[u8]) -> bool {
    let end = memmem::rfind(bytes, b"%%EOF").or_else(|| memmem::rfind(bytes, b"startxref"));
    end.map(|end| &bytes[end..]).is_none_or(|rest| {
        memmem::find(rest, b"endobj").is_some() && memmem::find(rest, b"startxref").is_none()
    })
}

pub(crate) fn convert(pdf: &Pdf, tags: &Tags, batch: u32) -> Batch {
    let (all, mut inspector) = (pdf.pages(), Inspector::default());
    let wanted = all
        .iter()
        .zip(1..)
        .skip(batch as usize * PAGES_A_BATCH as usize)
        .take(PAGES_A_BATCH as usize);
    let pages: Vec<_> =
        wanted.map(|(page, number)| (page, number, Contents::of(inspector.ink_of(page)))).collect();
    // Headings are told from body text better over several pages.
    let conventions = Conventions::of(pages.iter().flat_map(|it| &it.2.words));
    let part = |(page, number, contents): (&Page<'_>, u32, Contents)| {
        let text = markdown::blocks(&layout::blocks(
            &contents.words,
            &contents.ink,
            tags.of_page(page),
            &conventions,
        ));
        let marker = marker(&format!("Page {number} of {}", all.len()));
        Part {
            markdown: format!(
                "{marker}{text}{}{}",
                contents.remark(),
                annotations::of(page, &text)
            ),
            is_unread: contents.is_unread,
        }
    };
    Batch { division: Parts::Pages(all.len() as u32), parts: pages.into_iter().map(part).collect() }
}

pub(crate) fn typed_areas(pdf: &Pdf, page: u32) -> Vec<[f32; 4]> {
    let Some(page) = pdf.pages().get(page as usize) else { return Vec::new() };
    let (Contents { words, .. }, (width, height)) =
        (Contents::of(Inspector::default().ink_of(page)), page.render_dimensions());
    words
        .iter()
        .map(Word::area_on_page)
        .map(|it| [it.left / width, it.top / height, it.right / width, it.bottom / height])
        .collect()
}

struct Contents {
    ink: Ink,
    words: Vec<Word>,
    has_unknown_glyphs: bool,
    is_unread: bool,
}

impl Contents {
    fn of(mut ink: Ink) -> Self {
        let mut words = words::join(std::mem::take(&mut ink.glyphs));
        words::mark_garbage(&mut words);
        let count = |is_counted: fn(char) -> bool| {
            words.iter().flat_map(|it| it.text.chars()).filter(|it| is_counted(*it)).count()
        };
        let (all, unknown) = (count(|_| true), count(|it| it == char::REPLACEMENT_CHARACTER));
        let is_garbled = unknown * GARBLED > all;
        let is_scan = ink.has_scan && all < STAMP_CHARS && !ink.has_invisible_text;
        if is_garbled {
            words.retain(|it| !it.text.contains(char::REPLACEMENT_CHARACTER));
        }
        let is_unread = is_garbled || is_scan || all == 0 && ink.has_any;
        Self { has_unknown_glyphs: unknown > 0, is_unread, ink, words }
    }

    fn remark(&self) -> &'static str {
        match () {
            () if self.has_unknown_glyphs => {
                "[Some text on this page cannot be decoded. `view: image` shows it.]\n\n"
            }
            () if self.is_unread => "",
            () if self.words.is_empty() => "[This page is blank.]\n\n",
            () if self.ink.has_pictures => {
                "[This page also has graphics, which `view: image` shows.]\n\n"
            }
            () => "",
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::{env, fs};

    use unicode_normalization::UnicodeNormalization;

    use hayro_interpret::hayro_cmap::BfString;

    use super::{Contents, Conventions, Inspector, Tags, layout, markdown, open, words};

    /// How often it has each letter and digit.
    fn counts(text: &str) -> BTreeMap<char, usize> {
        let letters = text
            .nfkd()
            .filter(|it| it.is_alphanumeric() && !('\u{2B0}'..='\u{2FF}').contains(it))
            .map(|it| if it == 'ı' { 'i' } else { it });
        letters.fold(BTreeMap::new(), |mut counts, it| {
            *counts.entry(it).or_default() += 1;
            counts
        })
    }

    /// `HOLDALL_PDFS` may name more folders, joined by colons.
    #[test]
    fn every_glyph_comes_out_once() {
        let more = env::var("HOLDALL_PDFS").unwrap_or_default();
        let folders = [concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/media/misread")]
            .into_iter()
            .chain(more.split_terminator(':'));
        let mut pages = 0;
        for path in folders
            .flat_map(|it| fs::read_dir(it).unwrap())
            .map(|it| it.unwrap().path())
            .filter(|it| it.extension().is_some_and(|it| it == "pdf"))
        {
            let Ok(pdf) = open(&fs::read(&path).unwrap().into()) else { continue };
            let (tags, mut inspector) = (Tags::read(&pdf), Inspector::default());
            for (index, page) in pdf.pages().iter().enumerate() {
                let text_of = |text| match text {
                    BfString::Char(own) => own.into(),
                    BfString::String(own) => own,
                };
                let drawn: String = words::without_repeats(inspector.ink_of(page).glyphs)
                    .into_iter()
                    .map(|it| text_of(it.text))
                    .collect();
                let Contents { words, ink, .. } = Contents::of(inspector.ink_of(page));
                let text = markdown::blocks(&layout::blocks(
                    &words,
                    &ink,
                    tags.of_page(page),
                    &Conventions::of(words.iter()),
                ));
                let text = ["<sup>", "</sup>", "<sub>", "</sub>", "<br>"]
                    .iter()
                    .fold(text, |text, it| text.replace(it, ""));
                assert_eq!(
                    counts(&text),
                    counts(&drawn),
                    "page {} of {}",
                    index + 1,
                    path.display()
                );
                pages += 1;
            }
        }
        assert!(pages >= 16);
    }
}
