//! nginx: directives that end in `;`, and blocks of them.

use std::ops::Range;

use super::Reading;
use crate::part::Part;
use crate::{Fault, Lines, indent_of};

/// Deeper blocks are read, but have no members.
const MAX_DEPTH: usize = 48;

struct Reader<'a> {
    lines: &'a Lines<'a>,
    reading: Reading,
    open: Vec<Part>,
    /// The words of the directive that is being read.
    words: Vec<Range<usize>>,
}

pub(super) fn read(lines: &Lines<'_>) -> Reading {
    let mut reader =
        Reader { lines, reading: Reading::default(), open: Vec::new(), words: Vec::new() };
    let (text, mut at) = (lines.text.as_bytes(), 0);
    while let Some(&byte) = text.get(at) {
        let mut end = at + 1;
        match byte {
            b'#' => {
                end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
                reader.reading.parts.comments.push(at..end);
            }
            b';' if reader.words.is_empty() => reader.fault(at, "unexpected `;`"),
            b';' => reader.end_directive(end),
            b'{' if reader.word(0).ends_with("_by_lua_block") => {
                end = after_lua(text, at);
                reader.end_directive(end);
            }
            b'{' => reader.open_block(at),
            b'}' => reader.close_block(at),
            _ if byte.is_ascii_whitespace() => {}
            _ => end = reader.read_word(at),
        }
        at = end;
    }
    reader.end_unfinished();
    while let Some(start) = reader.open.last().map(|block| block.bytes.start) {
        reader.fault(start, "`{` is never closed");
        reader.close_block(text.len() - 1);
    }
    reader.reading
}

impl Reader<'_> {
    fn read_word(&mut self, start: usize) -> usize {
        let text = self.lines.text.as_bytes();
        let quote = Some(text[start]).filter(|it| matches!(it, b'"' | b'\''));
        // A directive's further lines are indented more than its first.
        if let Some((first, last)) = self.words.first().zip(self.words.last()) {
            let indent = |byte| indent_of(self.lines.get(self.lines.at(byte)));
            let starts_line = text[last.end..start].contains(&b'\n');
            if starts_line
                && text[start].is_ascii_lowercase()
                && indent(start) == indent(first.start)
            {
                self.end_unfinished();
            }
        }
        let mut at = start + usize::from(quote.is_some());
        let end = loop {
            match (text.get(at), quote) {
                (None, _) => {
                    quote.inspect(|_| self.fault(start, "a quote is never closed"));
                    break text.len();
                }
                (Some(b'\\'), _) | (Some(b'$'), None)
                    if text[at] == b'\\' || text.get(at + 1) == Some(&b'{') =>
                {
                    at += 1
                }
                (Some(&byte), Some(quote)) if byte == quote => break at + 1,
                (Some(byte), None) if byte.is_ascii_whitespace() || b";{".contains(byte) => {
                    break at;
                }
                _ => {}
            }
            at += 1;
        };
        self.words.push(start..end);
        end
    }

    fn word(&self, index: usize) -> &str {
        self.words
            .get(index)
            .and_then(|bytes| self.lines.text.get(bytes.clone()))
            .unwrap_or_default()
    }

    fn end_directive(&mut self, end: usize) {
        let (keyword, value) = (self.word(0).to_owned(), self.word(1).to_owned());
        let start = self.words.first().map_or(end, |first| first.start);
        self.words.clear();
        // A server is known by its name, or else by where it listens.
        if let Some(server) =
            self.open.last_mut().filter(|it| it.kind == "block" && it.name.starts_with("server"))
        {
            match &*keyword {
                "server_name" => server.name = crate::part::tidy(&format!("server {value}")),
                "listen" if server.detail.is_empty() => server.detail = crate::part::tidy(&value),
                _ => {}
            }
        }
        self.add(Part::new("directive", &keyword, start..end));
    }

    fn end_unfinished(&mut self) {
        if let Some(end) = self.words.last().map(|last| last.end) {
            self.fault(end - 1, "missing `;`");
            self.end_directive(end);
        }
    }

    fn open_block(&mut self, at: usize) {
        if self.words.is_empty() {
            self.fault(at, "a block needs a name");
        }
        let start = self.words.first().map_or(at, |first| first.start);
        self.words.clear();
        self.open.push(Part::new("block", &self.lines.text[start..at], start..at));
    }

    fn close_block(&mut self, at: usize) {
        self.end_unfinished();
        let Some(mut block) = self.open.pop() else { return self.fault(at, "`}` closes nothing") };
        block.bytes.end = at + 1;
        self.add(block);
    }

    fn add(&mut self, part: Part) {
        match self.open.len() {
            0 => self.reading.parts.parts.push(part),
            depth @ ..MAX_DEPTH => self.open[depth - 1].members.push(part),
            _ => {}
        }
    }

    fn fault(&mut self, byte: usize, message: &str) {
        self.reading.faults.push(Fault::at(self.lines, self.lines.at(byte), message));
    }
}

/// The end of a block of Lua that opens at `at`.
fn after_lua(text: &[u8], mut at: usize) -> usize {
    let (mut depth, mut closer) = (0, None);
    while let Some(&byte) = text.get(at) {
        at += 1;
        match (closer, byte) {
            (Some(_), b'\n') => closer = None,
            (Some(b'"' | b'\''), b'\\') => at += 1,
            (Some(it), _) => closer = closer.filter(|_| it != byte),
            (None, b'"' | b'\'') => closer = Some(byte),
            (None, b'-') if text.get(at) == Some(&b'-') => closer = Some(b'\n'),
            (None, b'{') => depth += 1,
            (None, b'}') if depth == 1 => break,
            (None, b'}') => depth -= 1,
            _ => {}
        }
    }
    at.min(text.len())
}
