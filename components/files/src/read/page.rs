//! One page of a text.

use std::io::{self, BufRead, Write};
use std::ops::Range;

use holdall_sdk::host::call::progress;
use holdall_sdk::{Call, Code, Failure, Result, budget, show};
use holdall_text::lines::count_chars;

use super::lines::Lines;
use crate::ReadRequest;

/// Ends a range of lines that no other line follows.
pub(super) const TO_THE_END: u64 = u64::MAX;
/// Such a file can be read without a range, and a page of it says how many lines there are.
pub(super) const SMALL_FILE_BYTES: u64 = 512 * 1024;
pub(super) const DEFAULT_LIMIT: u64 = 2000;
const MAX_LINE_CHARS: usize = 2000;
const MAX_RESULT_CHARS: usize = 50 * 1024;
/// Kept free for the notes at either end, besides the path in them.
const NOTES_BYTES: usize = 300;
const BYTES_BETWEEN_REPORTS: u64 = 256 << 20;

pub(super) struct Pager<R> {
    pub(super) lines: Lines<R>,
    /// The request, without its range.
    pub(super) call: Call,
    /// None where the end is costly to reach.
    size: Option<u64>,
    offset: u64,
    pub(super) limit: Option<u64>,
    pub(super) char_offset: u64,
}

pub(super) struct Page {
    pub(super) text: String,
    pub(super) shown: Range<u64>,
    pub(super) whole_lines: Vec<(u64, u64)>,
}

impl<R: BufRead> Pager<R> {
    pub(super) fn new(source: R, request: &ReadRequest, call: Call, size: Option<u64>) -> Self {
        Self {
            lines: Lines::new(source),
            call,
            size,
            offset: request.offset.unwrap_or(1).max(1),
            limit: request.limit.filter(|&limit| limit > 0),
            char_offset: request.char_offset.unwrap_or(0),
        }
    }

    pub(super) fn page(&mut self) -> io::Result<Result<Page>> {
        let char_offset = self.char_offset;
        self.seek()?;
        if self.lines.is_at_end()? {
            return Ok(match self.lines.passed {
                0 => Ok(Page {
                    text: "[The file is empty.]".into(),
                    shown: 0..0,
                    whole_lines: vec![(1, TO_THE_END)],
                }),
                total => Err(self.past_the_end(total)),
            });
        }
        let notes = NOTES_BYTES + 2 * self.call.to_string().len();
        let (max_bytes, max_chars) =
            (budget().saturating_sub(notes), MAX_RESULT_CHARS.saturating_sub(notes));
        // A small budget must still hold one line of four-byte characters, with its note.
        let width = (max_bytes.saturating_sub(notes) / 4).clamp(100, MAX_LINE_CHARS) as u64;
        let limit = if char_offset > 0 { 1 } else { self.limit.unwrap_or(DEFAULT_LIMIT) };

        let (mut text, mut whole_lines) = (Vec::with_capacity(16 * 1024), Vec::<(u64, u64)>::new());
        let (mut shown, mut chars, mut is_full) = (0, 0, false);
        while shown < limit && !self.lines.is_at_end()? {
            let (number, before) = (self.offset + shown, text.len());
            text.extend(itoa::Buffer::new().format(number).as_bytes());
            text.push(b'|');
            let length = self.lines.take(char_offset, width, &mut text)?;
            if char_offset > 0 && char_offset >= length {
                return Ok(Err(self.past_the_line(char_offset, length)));
            }
            text.push(b'\n');
            let end = char_offset + width;
            if end < length {
                let call = self.line_call(number).number("char_offset", end);
                writeln!(
                    text,
                    "… Line {number} is cut at {end} of {length} characters. Continue with {call}"
                )?;
            }
            chars += count_chars(&text[before..]);
            is_full = shown > 0 && (text.len() > max_bytes || chars > max_chars);
            if is_full {
                text.truncate(before);
                break;
            }
            shown += 1;
            match whole_lines.last_mut() {
                // A line that is cut counts with its last piece.
                _ if end < length => {}
                Some((_, last)) if *last + 1 == number => *last = number,
                _ => whole_lines.push((number, number)),
            }
        }
        if !is_full && self.lines.is_at_end()? {
            let last = whole_lines.last_mut().filter(|it| it.1 + 1 == self.offset + shown);
            last.into_iter().for_each(|it| it.1 = TO_THE_END);
        }
        // Someone who asks for one long line wants the rest of that line, not the next.
        let is_one_cut_line = limit == 1 && (char_offset > 0 || whole_lines.is_empty());
        if !is_one_cut_line && (is_full || !self.lines.is_at_end()?) {
            self.write_continuation(&mut text, shown)?;
        }
        text.pop();
        let text = String::from_utf8(text).map_err(io::Error::other)?;
        Ok(Ok(Page { text, shown: self.offset..self.offset + shown, whole_lines }))
    }

    fn seek(&mut self) -> io::Result<()> {
        let (size, mut done) = (self.size, 0);
        self.lines.pass_to(self.offset - 1, |bytes| {
            let before = done / BYTES_BETWEEN_REPORTS;
            done += bytes as u64;
            if let Some(size) = size.filter(|_| done / BYTES_BETWEEN_REPORTS > before) {
                progress(done.min(size), Some(size), "Counting lines");
            }
        })
    }

    fn write_continuation(&mut self, text: &mut Vec<u8>, shown: u64) -> io::Result<()> {
        let next = self.offset + shown;
        write!(text, "… Lines {}-{}", self.offset, next - 1)?;
        if self.size.is_some_and(|size| size <= SMALL_FILE_BYTES) {
            self.lines.pass_to(u64::MAX, drop)?;
            write!(text, " of {}", self.lines.passed)?;
        }
        let limit = self.limit.map(|limit| if shown < limit { limit - shown } else { limit });
        writeln!(
            text,
            " shown. Continue with {}",
            self.call.clone().number("offset", next).number("limit", limit)
        )
    }

    fn line_call(&self, number: u64) -> Call {
        self.call.clone().number("offset", number).number("limit", 1)
    }

    fn past_the_end(&self, total: u64) -> Failure {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT).min(DEFAULT_LIMIT).min(total);
        Code::InvalidArgument.because(format!(
            "offset {} is past the end: the file has lines 1 to {total}. Read its last page with {}",
            self.offset,
            self.call.clone().number("offset", total - limit + 1).number("limit", limit)
        ))
    }

    fn past_the_line(&self, char_offset: u64, length: u64) -> Failure {
        Code::InvalidArgument.because(format!(
            "char_offset {char_offset} is past the end of line {}, which has {}. Start it again with {}",
            self.offset,
            show::count(length, "character"),
            self.line_call(self.offset).number("char_offset", 0)
        ))
    }
}
