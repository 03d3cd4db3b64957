//! A document as Markdown, which pages as a text file does.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use holdall_sdk::host::call::progress;
use holdall_sdk::host::render::{self, Parts};
use holdall_sdk::host::seen;
use holdall_sdk::host::types::Content;
use holdall_sdk::{Code, Failure, Opened, Result};
use holdall_text::lines::count_endings;

use super::page::{Pager, TO_THE_END};
use super::picture::{self, MAX_PAGES};
use super::{PageRange, Reading};
use crate::View;

/// The Markdown of some parts, fetched as it is read.
struct Markdown<'a> {
    file: &'a Opened,
    parts: Range<u32>,
    /// How much of the first of those has been fetched.
    offset: u32,
    piece: Vec<u8>,
    consumed: usize,
    lines: u64,
    /// Pages that could not be read as text, each with the number of its first line.
    unread: Vec<(u32, u64)>,
    /// Why it ends early.
    failure: Option<Failure>,
}

pub(super) fn page(reading: &Reading<'_>) -> Result<Vec<Content>> {
    let Reading { request, file, pages, sheet, .. } = *reading;
    reading.refuse(
        "region",
        reading.region.is_some(),
        "It is for images, and pages with `view: image`.",
    )?;
    let all = render::parts_of(&file.handle)?;
    let count = match &all {
        Parts::Whole => 1,
        Parts::Pages(count) | Parts::Slides(count) => *count,
        Parts::Sheets(names) => names.len() as u32,
    };
    let parts = chosen(reading, all)?;
    let (first_part, has_last_part) = (parts.start, parts.end == count);
    let markdown = Markdown {
        file,
        parts,
        offset: 0,
        piece: Vec::new(),
        consumed: 0,
        lines: 0,
        unread: Vec::new(),
        failure: None,
    };
    let call = reading
        .call()
        .text("pages", pages.map(|it| it.to_string()).as_deref())
        .text("sheet", sheet);
    let mut pager = Pager::new(markdown, request, call, None);
    let page = pager.page().map_err(|error| reading.failed(error))?;

    let Markdown { unread, failure, lines, .. } = pager.lines.source;
    let is_to_the_end = has_last_part && failure.is_none();
    let mut page = match (page, failure) {
        (page, None) => page?,
        (Ok(mut page), Some(failure))
            if failure.code == Code::Timeout && !page.shown.is_empty() =>
        {
            let call = pager.call.number("offset", lines + 1);
            page.text += &format!(
                "\n… Time ran out here, as it does on many scanned pages. Continue with {call}"
            );
            page
        }
        (_, Some(failure)) => return Err(failure),
    };
    if let Some((_, last @ TO_THE_END)) = page.whole_lines.last_mut().filter(|_| !is_to_the_end) {
        *last = page.shown.end.saturating_sub(1);
    }
    seen::note_converted(&file.handle, first_part, &page.whole_lines);
    let mut contents = vec![Content::Text(page.text)];
    let unread: Vec<_> =
        unread.iter().filter(|(_, line)| page.shown.contains(line)).map(|it| it.0).collect();
    if reading.view == View::Auto && picture::may_draw() {
        let drawn =
            picture::add_pages(reading, unread.iter().copied().take(MAX_PAGES), &mut contents)?;
        if let Some(next) = unread.get(drawn) {
            let call =
                reading.call().text("view", "image").text("pages", &*format!("{}-", next + 1));
            contents.push(Content::Text(format!(
                "… The unread pages from {} on are not sent. See them with {call}",
                next + 1
            )));
        }
    }
    Ok(contents)
}

fn chosen(reading: &Reading<'_>, parts: Parts) -> Result<Range<u32>> {
    let (pages, is_workbook) =
        (reading.pages.unwrap_or(PageRange::ALL), matches!(parts, Parts::Sheets(_)));
    reading.refuse("sheet", reading.sheet.is_some() && !is_workbook, "Leave it out.")?;
    match parts {
        Parts::Pages(count) => pages.within(count, "page"),
        Parts::Slides(count) => pages.within(count, "slide"),
        Parts::Whole => {
            reading.refuse_pages("It has no fixed pages: use `offset` and `limit`.").map(|()| 0..1)
        }
        Parts::Sheets(names) => {
            reading.refuse_pages("Use `sheet`.")?;
            let Some(sheet) = reading.sheet else { return Ok(0..names.len() as u32) };
            let loosely = |name: &str| name.trim().to_lowercase();
            let by_name = names
                .iter()
                .position(|it| it == sheet)
                .or_else(|| names.iter().position(|it| loosely(it) == loosely(sheet)));
            let by_number = || {
                sheet.trim().parse::<usize>().ok()?.checked_sub(1).filter(|it| *it < names.len())
            };
            let index = by_name.or_else(by_number).ok_or_else(|| {
                Code::NotFound.because(format!(
                    "{} has no sheet {sheet:?}. Use a number from 1, or one of {names:?}.",
                    reading.name
                ))
            })?;
            Ok(index as u32..index as u32 + 1)
        }
    }
}

impl BufRead for Markdown<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.piece.len() && !self.parts.is_empty() && self.failure.is_none()
        {
            let part = self.parts.start;
            let piece = render::markdown(&self.file.handle, part, self.offset);
            let Ok(piece) = piece.map_err(|failure| self.failure = Some(failure)) else { break };
            self.unread
                .extend((piece.is_unread && self.offset == 0).then_some((part, self.lines + 1)));
            if piece.more {
                self.offset += piece.text.len() as u32;
            } else {
                (self.parts.start, self.offset) = (part + 1, 0);
                progress(part.into(), Some(self.parts.end.into()), "Converting");
            }
            (self.piece, self.consumed) = (piece.text.into(), 0);
            self.lines += count_endings(&self.piece) as u64;
        }
        Ok(&self.piece[self.consumed..])
    }

    fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
    }
}

impl Read for Markdown<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(buffer)?;
        self.consume(bytes);
        Ok(bytes)
    }
}
