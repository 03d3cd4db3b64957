//! Getting one file's text in front of the matcher.

use std::io::{self, Read};

use grep_matcher::LineTerminator;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder};
use holdall_base::Result;
use holdall_text::signature::{Kind, is_of_an_added_format};
use holdall_text::{Format, TextReader};

use super::query::Compiled;
use super::sink::Collector;
use super::stoppable::Stoppable;
use super::{FileMatches, Unit};
use crate::folder::Folder;
use crate::page::Page;
use crate::search::Documents;
use crate::watch::Watch;

/// A file under this size takes one system call, and is searched where it lands.
const SMALL_BYTES: usize = 512 * 1024;

/// One thread's buffers.
pub(super) struct Reader<'a, F: Folder> {
    documents: Documents<'a, F::File>,
    query: &'a Compiled<'a>,
    watch: &'a Watch<'a>,
    /// A copy has a scratch space of its own.
    matcher: RegexMatcher,
    searcher: Searcher,
    buffer: Vec<u8>,
}

impl<'a, F: Folder> Reader<'a, F> {
    pub(super) fn new(
        query: &'a Compiled<'a>,
        watch: &'a Watch<'a>,
        documents: Documents<'a, F::File>,
    ) -> Self {
        let mut builder = SearcherBuilder::new();
        builder
            .bom_sniffing(false)
            .heap_limit(Some(query.most_bytes))
            .multi_line(query.multiline)
            .line_number(query.unit == Unit::Line);
        if query.hides_cr && !query.multiline {
            builder.line_terminator(LineTerminator::crlf());
        }
        if query.unit == Unit::Line {
            builder.before_context(query.before).after_context(query.after);
        }
        Self {
            documents,
            query,
            watch,
            matcher: query.matcher.clone(),
            searcher: builder.build(),
            buffer: Vec::new(),
        }
    }

    /// A document's Markdown. None for any other file.
    pub(super) fn convert(
        &self,
        file: &F::File,
        name: &str,
        added_formats: impl FnOnce() -> String,
    ) -> Option<Result<String>> {
        let mut head = [0; 8 << 10];
        let length = F::read_at(file, &mut head, 0).ok()?;
        if is_of_an_added_format(name, &head[..length], added_formats) {
            return (self.documents)(file, name, self.watch.time_left());
        }
        let kind = Kind::of(name, &head[..length]).filter(|kind| *kind != Kind::Image)?;
        let converted = (self.documents)(file, name, self.watch.time_left())?;
        // `read` shows the source of such a file too.
        (converted.is_ok() || !kind.has_source()).then_some(converted)
    }

    /// As [`Reader::search`].
    pub(super) fn search_text(
        &mut self,
        text: &str,
        page: &mut Page,
    ) -> io::Result<Option<FileMatches>> {
        let mut collector = Collector::new(self.query, &self.matcher, self.watch, page);
        let (text, most) = (text.as_bytes(), self.query.most_bytes);
        match text.len() <= most {
            true => {
                search_whole(&mut self.searcher, &self.matcher, self.watch, text, &mut collector)?
            }
            false => self
                .searcher
                .search_reader(&self.matcher, text, &mut collector)
                .map_err(|it| in_our_words(it, most))?,
        }
        Ok(collector.finish())
    }

    /// Counts the file's items into `page`, and returns those that fall in its window.
    pub(super) fn search(
        &mut self,
        file: &F::File,
        size: u64,
        page: &mut Page,
    ) -> io::Result<Option<FileMatches>> {
        let Self { query, watch, matcher, searcher, buffer, .. } = self;
        let mut collector = Collector::new(query, matcher, watch, page);
        let mut source = Source::<F> { file, position: 0, watch };

        if let Some(bytes) = read_small::<F>(file, size, buffer)?
            && bytes.len() <= query.most_bytes
            && let Some(format) = Format::detect(bytes, None)
            && format.is_plain_utf8()
            && !(query.multiline && bytes.contains(&b'\r'))
        {
            search_whole(searcher, matcher, watch, &bytes[format.bom..], &mut collector)?;
        } else if let Ok(text) = TextReader::new(&mut source, None)? {
            if query.multiline {
                let text = with_lf_endings(text, query.most_bytes)?;
                search_whole(searcher, matcher, watch, &text, &mut collector)?;
            } else {
                searcher
                    .search_reader(&*matcher, text, &mut collector)
                    .map_err(|it| in_our_words(it, query.most_bytes))?;
            }
        } else {
            watch.note_binary();
        }
        Ok(collector.finish())
    }
}

fn search_whole(
    searcher: &mut Searcher,
    matcher: &RegexMatcher,
    watch: &Watch<'_>,
    text: &[u8],
    collector: &mut Collector<'_>,
) -> io::Result<()> {
    match searcher.multi_line() {
        true => searcher.search_slice(Stoppable { matcher, watch }, text, collector),
        false => searcher.search_slice(matcher, text, collector),
    }
}

fn read_small<'b, F: Folder>(
    file: &F::File,
    size: u64,
    buffer: &'b mut Vec<u8>,
) -> io::Result<Option<&'b [u8]>> {
    if size >= SMALL_BYTES as u64 {
        return Ok(None);
    }
    // Asking for a byte more shows whether the size is still true.
    let size = size as usize;
    if buffer.len() <= size {
        buffer.resize(size + 1, 0);
    }
    let read = F::read_at(file, &mut buffer[..=size], 0)?;
    Ok((read == size).then_some(&buffer[..size]))
}

/// The searcher tells of its heap limit only in words, and they name no cause.
fn in_our_words(error: io::Error, most_bytes: usize) -> io::Error {
    if !error.to_string().contains("allocation limit") {
        return error;
    }
    io::Error::other(format!("a line with its context is over {}", limit(most_bytes)))
}

fn limit(bytes: usize) -> String {
    match bytes >> 20 {
        0 => format!("{} KiB, the most for so complex a pattern", bytes >> 10),
        mib => format!("{mib} MiB"),
    }
}

fn with_lf_endings(text: impl Read, most_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if text.take(most_bytes as u64 + 1).read_to_end(&mut bytes)? > most_bytes {
        return Err(io::Error::other(format!(
            "a multiline search takes files up to {}",
            limit(most_bytes)
        )));
    }
    bytes.dedup_by(|next, kept| {
        let is_crlf = (*kept, *next) == (b'\r', b'\n');
        if is_crlf {
            *kept = b'\n';
        }
        is_crlf
    });
    Ok(bytes)
}

/// A file that ends early when the search must stop. Its handle's own position is left alone.
struct Source<'a, F: Folder> {
    file: &'a F::File,
    position: u64,
    watch: &'a Watch<'a>,
}

impl<F: Folder> Read for Source<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.watch.should_stop() {
            return Ok(0);
        }
        let read = F::read_at(self.file, buffer, self.position)?;
        self.position += read as u64;
        Ok(read)
    }
}
