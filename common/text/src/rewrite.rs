//! Building a document's next version without disturbing the bytes that stay.

use std::ops::Range;

use encoding_rs::{EncoderResult, UTF_16BE};

use crate::diff::changed_runs;
use crate::document::{self, Document};
use crate::format::{Format, is_stateless};
use crate::lines::{ending_near, shared_ends, split_ending};

/// A new text, put together from start to end. Ranges are in the old text, and must ascend.
pub struct Rewrite<'a> {
    document: &'a Document,
    text: String,
    kept: Vec<Kept>,
}

/// A range of the old text that stands in the new one at `at`.
struct Kept {
    old: Range<usize>,
    at: usize,
}

#[derive(Debug)]
pub struct Rewritten {
    pub text: String,
    pub bytes: Vec<u8>,
}

/// Why a new text cannot be saved in the old file's encoding.
#[derive(Debug, PartialEq, Eq)]
pub enum Unwritable {
    /// The encoding has no such character.
    Character(char),
    /// The new text has a U+FFFD that would take the place of bytes that did not decode.
    Replacement,
    /// The new bytes would not read back as the new text.
    Unfaithful,
}

impl Unwritable {
    /// The cause and the next step, for a file of this name and encoding.
    pub fn explain(&self, name: &str, encoding: &str) -> String {
        let convert = "To convert the file to UTF-8, delete and add it in one apply_patch";
        match self {
            Self::Character(character) => format!(
                "{name} is in {encoding}, which has no {character} (U+{:04X}). Use another character or an escape. {convert}.",
                u32::from(*character)
            ),
            Self::Replacement => format!(
                "{name} has bytes that are not valid {encoding}, shown as U+FFFD, and this change would overwrite them. Edit the text on one side of them at a time."
            ),
            Self::Unfaithful => {
                format!(
                    "{name} is in {encoding}, in which the new text would not read back the same. {convert}."
                )
            }
        }
    }
}

impl<'a> Rewrite<'a> {
    pub(crate) fn new(document: &'a Document) -> Self {
        Self {
            document,
            text: String::with_capacity(document.text().len() + 1024),
            kept: Vec::new(),
        }
    }

    /// Appends a range of the old text, with its own bytes.
    pub fn keep(&mut self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        let at = self.text.len();
        self.text.push_str(&self.document.text()[range.clone()]);
        match self.kept.last_mut() {
            _ if self.document.is_plain() => {}
            Some(last) if last.old.end == range.start && last.at + last.old.len() == at => {
                last.old.end = range.end;
            }
            _ => self.kept.push(Kept { old: range, at }),
        }
    }

    /// Appends new text, exactly as given.
    pub fn insert(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Appends `text` exactly, in place of `range`, keeping what they share at either end.
    pub fn swap(&mut self, range: Range<usize>, text: &str) {
        let (prefix, suffix) = shared_ends(&self.document.text()[range.clone()], text);
        self.keep(range.start..range.start + prefix);
        self.insert(&text[prefix..text.len() - suffix]);
        self.keep(range.end - suffix..range.end);
    }

    /// Appends `text` in place of `range`. Lines that both have keep their bytes and endings, and
    /// the others take the ending of the line they replace or stand beside.
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        let whole = self.document.text();
        let old: Vec<&str> = whole[range.clone()].split_inclusive('\n').collect();
        let new: Vec<&str> = text.split_inclusive('\n').collect();
        let loosely = |line| {
            let (content, ending) = split_ending(line);
            (content, ending.is_empty())
        };
        let runs = changed_runs(old.iter().copied().map(loosely), new.iter().copied().map(loosely));
        let (mut position, mut next_old) = (range.start, 0);
        for (removed, added) in runs {
            let same = total_len(&old[next_old..removed.start]);
            self.keep(position..position + same);
            position += same;
            next_old = removed.end;
            let end = position + total_len(&old[removed.clone()]);

            let mut replaced = old[removed].iter();
            let mut local_ending = None;
            for line in &new[added] {
                let (content, given_ending) = split_ending(line);
                let old_line = replaced.next().copied().unwrap_or_default();
                let (old_content, old_ending) = split_ending(old_line);
                self.swap(position..position + old_content.len(), content);
                position += old_line.len();
                if !old_ending.is_empty() {
                    local_ending = Some(old_ending);
                }
                if !given_ending.is_empty() {
                    let nearby = || ending_near(whole, position).unwrap_or(given_ending);
                    self.insert(local_ending.get_or_insert_with(nearby));
                }
            }
            position = end;
        }
        self.keep(position..range.end);
    }

    /// Encodes the new text as the old one was.
    pub fn finish(mut self) -> Result<Rewritten, Unwritable> {
        let format = self.document.format();
        let old = self.document.bytes();
        let mut bytes = Vec::with_capacity(format.bom + self.text.len());
        bytes.extend_from_slice(&old[..format.bom]);
        if self.document.is_plain() {
            bytes.extend_from_slice(self.text.as_bytes());
            let text = self.text;
            return Ok(Rewritten { text, bytes });
        }
        if !is_stateless(format.encoding) {
            return Err(Unwritable::Unfaithful);
        }

        let edges = self.kept.iter().flat_map(|k| [k.old.start, k.old.end]);
        let edges = self.document.byte_offsets(edges);
        let mut position = 0;
        for (kept, &[start, end]) in self.kept.iter().zip(edges.as_chunks().0) {
            self.encode(position..kept.at, &mut bytes)?;
            bytes.extend_from_slice(old.get(start..end).ok_or(Unwritable::Unfaithful)?);
            position = kept.at + kept.old.len();
        }
        self.encode(position..self.text.len(), &mut bytes)?;

        if format.cr_lines {
            self.text = self.text.replace("\r\n", "\n").replace('\r', "\n");
        }
        // New bytes can fuse with a damaged neighbour, and a few characters encode one way only.
        if document::decode(&bytes, format).0 != self.text {
            return Err(Unwritable::Unfaithful);
        }
        let text = self.text;
        Ok(Rewritten { text, bytes })
    }

    fn encode(&self, inserted: Range<usize>, bytes: &mut Vec<u8>) -> Result<(), Unwritable> {
        let text = &self.text[inserted];
        let format = self.document.format();
        if self.document.is_lossy() && text.contains('\u{FFFD}') {
            Err(Unwritable::Replacement)
        } else if format.cr_lines {
            encode(&text.replace("\r\n", "\r").replace('\n', "\r"), format, bytes)
        } else {
            encode(text, format, bytes)
        }
    }
}

fn total_len(lines: &[&str]) -> usize {
    lines.iter().map(|line| line.len()).sum()
}

fn encode(text: &str, format: Format, bytes: &mut Vec<u8>) -> Result<(), Unwritable> {
    if format.is_utf16() {
        let big_endian = format.encoding == UTF_16BE;
        for unit in text.encode_utf16() {
            let unit = if big_endian { unit.swap_bytes() } else { unit };
            bytes.extend(unit.to_le_bytes());
        }
        return Ok(());
    }
    let mut encoder = format.encoding.new_encoder();
    let room = encoder.max_buffer_length_from_utf8_without_replacement(text.len());
    let start = bytes.len();
    bytes.resize(start + room.ok_or(Unwritable::Unfaithful)?, 0);
    let (result, _, written) =
        encoder.encode_from_utf8_without_replacement(text, &mut bytes[start..], true);
    bytes.truncate(start + written);
    match result {
        EncoderResult::InputEmpty => Ok(()),
        EncoderResult::Unmappable(character) => Err(Unwritable::Character(character)),
        EncoderResult::OutputFull => Err(Unwritable::Unfaithful),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace(bytes: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Unwritable> {
        let document = Document::decode(bytes.to_vec(), None).unwrap();
        let start = document.text().find(old).unwrap();
        let mut rewrite = document.rewrite();
        rewrite.keep(0..start);
        rewrite.replace(start..start + old.len(), new);
        rewrite.keep(start + old.len()..document.text().len());
        rewrite.finish().map(|rewritten| rewritten.bytes)
    }

    #[test]
    fn untouched_lines_keep_their_endings() {
        let mixed = replace(b"a\r\nb\nc\r\n", "a\r\nb\nc\r\n", "a\nb\nnew\nC\n");
        assert_eq!(mixed.unwrap(), b"a\r\nb\nnew\r\nC\r\n");
        assert_eq!(replace(b"a\rb\r", "b", "b\nc").unwrap(), b"a\rb\rc\r");
        assert_eq!(replace(b"a", "a", "a\r\nb").unwrap(), b"a\r\nb");
    }

    #[test]
    fn bytes_that_do_not_decode_survive() {
        let damaged = b"\xC3\xA9\xC3\xA9\xC3\xA9 \xFF x \xE2\x82y\n";
        let edited = replace(damaged, "\u{FFFD} x", "\u{FFFD} z").unwrap();
        assert_eq!(edited, b"\xC3\xA9\xC3\xA9\xC3\xA9 \xFF z \xE2\x82y\n");
        let edited = replace(damaged, "y", "w").unwrap();
        assert_eq!(edited, b"\xC3\xA9\xC3\xA9\xC3\xA9 \xFF x \xE2\x82w\n");
        let around = replace(damaged, " \u{FFFD} x", "-\u{FFFD}-z");
        assert_eq!(around, Err(Unwritable::Replacement));
    }

    #[test]
    fn refuses_what_the_encoding_cannot_hold() {
        let refused = replace(b"gr\xFCn\n", "gr", "語");
        assert_eq!(refused, Err(Unwritable::Character('語')));
    }
}
