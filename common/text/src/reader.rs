//! Decoding a stream.

use std::io::{self, BufRead, Read};
use std::mem;

use encoding_rs::{Decoder, Encoding};

use crate::format::{Format, HEAD, LEAD, ascii_len};

/// Reads a file as valid UTF-8, in constant memory.
///
/// It decides as [`Format::detect`] does for the whole file. ASCII passes straight through, so
/// the encoding can be chosen at the first other byte, however far in that is.
pub struct TextReader<R> {
    source: R,
    format: Format,
    decoder: Option<Decoder>,
    raw: Vec<u8>,
    source_ended: bool,
    text: Vec<u8>,
    consumed: usize,
    finished: bool,
}

/// The first bytes of a file that is not text.
#[derive(Debug)]
pub struct Binary(pub Vec<u8>);

impl<R: Read> TextReader<R> {
    /// Reads the head of `source` to see whether it is text. A `given` encoding is believed.
    pub fn new(
        mut source: R,
        given: Option<&'static Encoding>,
    ) -> io::Result<Result<Self, Binary>> {
        let mut raw = Vec::new();
        let source_ended = top_up(&mut source, &mut raw)?;
        let Some(format) = Format::from_head(&raw, given) else {
            return Ok(Err(Binary(raw)));
        };
        raw.drain(..format.bom);
        Ok(Ok(Self {
            source,
            format,
            decoder: None,
            raw,
            source_ended,
            text: Vec::new(),
            consumed: 0,
            finished: false,
        }))
    }

    /// The format of what has been read so far.
    pub fn format(&self) -> Format {
        self.format
    }

    fn refill(&mut self) -> io::Result<()> {
        if !self.source_ended {
            self.source_ended = top_up(&mut self.source, &mut self.raw)?;
        }
        self.consumed = 0;
        if self.format.settled || !self.pass_ascii() {
            self.decode();
        }
        self.finished = self.source_ended && self.raw.is_empty();
        if self.format.cr_lines {
            for byte in self.text.iter_mut().filter(|byte| **byte == b'\r') {
                *byte = b'\n';
            }
        }
        Ok(())
    }

    /// Hands on leading ASCII as it is. When there is none left, settles the encoding instead.
    fn pass_ascii(&mut self) -> bool {
        let ascii = ascii_len(&self.raw);
        let passed = if ascii == self.raw.len() && self.source_ended {
            ascii
        } else if ascii > LEAD {
            ascii - LEAD
        } else {
            self.format.settle(&self.raw);
            return false;
        };
        mem::swap(&mut self.raw, &mut self.text);
        self.raw.clear();
        self.raw.extend(self.text.drain(passed..));
        true
    }

    fn decode(&mut self) {
        let encoding = self.format.encoding;
        let decoder =
            self.decoder.get_or_insert_with(|| encoding.new_decoder_without_bom_handling());
        let room = decoder.max_utf8_buffer_length(self.raw.len());
        self.text.resize(room.expect("a chunk is far too small to overflow"), 0);
        let (_, _, written, _) =
            decoder.decode_to_utf8(&self.raw, &mut self.text, self.source_ended);
        self.text.truncate(written);
        self.raw.clear();
    }
}

/// Fills `buffer` to [`HEAD`] bytes, and says whether the source ended first.
fn top_up(source: &mut impl Read, buffer: &mut Vec<u8>) -> io::Result<bool> {
    let mut filled = buffer.len();
    buffer.resize(HEAD, 0);
    while filled < HEAD {
        match source.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(read) => filled += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => {
                buffer.truncate(filled);
                return Err(error);
            }
        }
    }
    buffer.truncate(filled);
    Ok(filled < HEAD)
}

impl<R: Read> BufRead for TextReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.text.len() && !self.finished {
            self.refill()?;
        }
        Ok(&self.text[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl<R: Read> Read for TextReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.fill_buf()?.read(buffer)?;
        self.consume(read);
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;

    #[test]
    fn agrees_with_whole_file_decoding_wherever_a_chunk_ends() {
        let tails: [&[u8]; 4] = [
            "語語語\n".as_bytes(),
            b"gr\xFCn und sch\xF6n\n",
            b"\x93\xFA\x96\x7B\x8C\xEA\x82\xCC\x83\x65\x83\x4C\x83\x58\x83\x67\n",
            b"\r\nend",
        ];
        for tail in tails {
            for ascii in (0..4).chain(HEAD - 6..HEAD + 4).chain(2 * HEAD - 6..2 * HEAD) {
                let bytes = [&b"a".repeat(ascii), tail].concat();
                let mut reader = TextReader::new(&bytes[..], None).unwrap().unwrap();
                let mut streamed = String::new();
                reader.read_to_string(&mut streamed).unwrap();
                let whole = Document::decode(bytes.clone(), None).unwrap();
                assert!(streamed == whole.text(), "{ascii} bytes, then {tail:?}");
                assert_eq!(reader.format(), whole.format());
            }
        }
    }
}
