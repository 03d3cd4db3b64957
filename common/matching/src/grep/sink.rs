//! Turning one file's matches into items of the answer.

use std::io;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkContextKind, SinkMatch};
use holdall_text::lines::{count_chars, first_chars, split_ending};

use super::{FileMatches, FoundLine, Query, Unit};
use crate::page::Page;
use crate::watch::Watch;

pub(super) struct Collector<'a> {
    query: &'a Query,
    matcher: &'a RegexMatcher,
    watch: &'a Watch<'a>,
    page: &'a mut Page,
    found: FileMatches,
}

impl<'a> Collector<'a> {
    pub(super) fn new(
        query: &'a Query,
        matcher: &'a RegexMatcher,
        watch: &'a Watch<'a>,
        page: &'a mut Page,
    ) -> Self {
        Self { query, matcher, watch, page, found: FileMatches::default() }
    }

    pub(super) fn finish(self) -> Option<FileMatches> {
        let is_wanted = match self.query.unit {
            Unit::Line => !self.found.lines.is_empty(),
            Unit::File | Unit::CountedFile => self.found.count > 0 && self.page.admit(0),
        };
        is_wanted.then_some(self.found)
    }

    fn is_capped(&self) -> bool {
        self.found.count >= self.query.max_matches_per_file
    }

    /// Offers a line to the page, and says whether to go on.
    fn offer(&mut self, line: &[u8], number: u64, matches: bool) -> bool {
        if self.page.admit(0) {
            let line = self.decode(line, number, matches);
            self.page.charge(line.text.len());
            self.found.lines.push(line);
        }
        !self.page.overflowed
    }

    fn decode(&self, line: &[u8], number: u64, matches: bool) -> FoundLine {
        let whole = String::from_utf8_lossy(line);
        let (whole, width) = (split_ending(&whole).0, self.query.max_line_chars);
        if first_chars(whole, width).len() == whole.len() {
            return FoundLine { number, text: whole.into(), matches, cut: None };
        }
        let bytes = whole.as_bytes();
        let first_match = self.matcher.find(bytes).ok().flatten().filter(|_| matches);
        let (lead, span) = first_match
            .map_or((0, 0), |it| (count_chars(&bytes[..it.start()]), count_chars(&bytes[it])));
        let length = count_chars(bytes);
        let start = lead.saturating_sub(width.saturating_sub(span) / 2).min(length - width);
        let rest = &whole[first_chars(whole, start).len()..];
        FoundLine {
            number,
            text: first_chars(rest, width).into(),
            matches,
            cut: Some((start as u64, length as u64)),
        }
    }
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        for (number, line) in (found.line_number().unwrap_or(0)..).zip(found.lines()) {
            if self.query.unit == Unit::Line && self.is_capped() {
                self.found.capped_at = Some(number);
                return Ok(false);
            }
            self.found.count += 1;
            let goes_on = match self.query.unit {
                Unit::Line => self.offer(line, number, true),
                Unit::File => false,
                Unit::CountedFile => true,
            };
            if !goes_on {
                return Ok(false);
            }
        }
        // Across lines, each match may cost a pass over the rest of the file.
        Ok(!(self.query.multiline && self.watch.should_stop()))
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext<'_>) -> io::Result<bool> {
        let leads_past_the_cap = self.is_capped() && *context.kind() == SinkContextKind::Before;
        Ok(leads_past_the_cap
            || self.offer(context.bytes(), context.line_number().unwrap_or(0), false))
    }
}
