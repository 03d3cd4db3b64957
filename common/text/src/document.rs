//! A whole file, decoded.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::{Binary, Format, Rewrite};

/// A file's bytes together with their text.
pub struct Document {
    content: Content,
    format: Format,
}

enum Content {
    /// Valid UTF-8, with its byte order mark: the bytes are the text.
    Plain(String),
    Decoded {
        bytes: Vec<u8>,
        text: String,
        /// Some bytes did not decode, and stand as U+FFFD.
        lossy: bool,
    },
}

impl Document {
    /// Decodes a file, or gives its bytes back if it is binary. A `given` encoding is believed.
    pub fn decode(bytes: Vec<u8>, given: Option<&'static Encoding>) -> Result<Self, Binary> {
        let Some(format) = Format::detect(&bytes, given) else {
            return Err(Binary(bytes));
        };
        let plain = if format.is_plain_utf8() {
            String::from_utf8(bytes).map_err(|error| error.into_bytes())
        } else {
            Err(bytes)
        };
        let content = plain.map(Content::Plain).unwrap_or_else(|bytes| {
            let (text, lossy) = decode(&bytes, format);
            let text = text.into_owned();
            Content::Decoded { bytes, text, lossy }
        });
        Ok(Self { content, format })
    }

    /// Makes a UTF-8 byte order mark part of the text, as git's diffs have it.
    pub fn expose_bom(&mut self) {
        if self.format.encoding == UTF_8 && self.format.bom > 0 {
            self.format.bom = 0;
            if let Content::Decoded { text, .. } = &mut self.content {
                text.insert(0, '\u{FEFF}');
            }
        }
    }

    pub fn text(&self) -> &str {
        match &self.content {
            Content::Plain(text) => &text[self.format.bom..],
            Content::Decoded { text, .. } => text,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Plain(text) => text.as_bytes(),
            Content::Decoded { bytes, .. } => bytes,
        }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Starts on the document's next version.
    pub fn rewrite(&self) -> Rewrite<'_> {
        Rewrite::new(self)
    }

    /// Where each line starts in the bytes, and then where the last one ends.
    pub fn line_edges(&self) -> Vec<usize> {
        let text = self.text();
        let starts = memchr::memchr_iter(b'\n', text.as_bytes()).map(|ending| ending + 1);
        let starts = std::iter::once(0).chain(starts).filter(|&start| start < text.len());
        let mut edges = match self.is_plain() {
            true => starts.map(|start| start + self.format.bom).collect(),
            false => self.byte_offsets(starts),
        };
        edges.push(self.bytes().len());
        edges
    }

    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.content, Content::Plain(_))
    }

    pub(crate) fn is_lossy(&self) -> bool {
        matches!(self.content, Content::Decoded { lossy: true, .. })
    }

    /// Turns ascending offsets in the text into offsets in the bytes.
    pub(crate) fn byte_offsets(&self, offsets: impl Iterator<Item = usize>) -> Vec<usize> {
        let (bytes, text) = (self.bytes(), self.text());
        let mut decoder = self.format.encoding.new_decoder_without_bom_handling();
        let mut scratch = [0; 16 * 1024];
        let (mut read, mut decoded) = (self.format.bom, 0);
        let mut locate = |offset: usize| {
            while decoded < offset && read < bytes.len() {
                // A byte yields at most three, so this step cannot pass the offset unless it is 1.
                let step = ((offset - decoded) / 4).saturating_sub(4).clamp(1, 4096);
                let end = bytes.len().min(read + step);
                let last = end == bytes.len();
                decoded += decoder.decode_to_utf8(&bytes[read..end], &mut scratch, last).2;
                read = end;
            }
            // A damaged sequence is reported together with the character that gave it away.
            let overshoot = text.get(offset..decoded).unwrap_or_default();
            let unit = if self.format.is_utf16() { 2 } else { 1 };
            read.saturating_sub(overshoot.chars().count() * unit)
        };
        offsets.map(&mut locate).collect()
    }
}

/// The text of `bytes`, and whether any of them failed to decode.
pub(crate) fn decode(bytes: &[u8], format: Format) -> (Cow<'_, str>, bool) {
    let (text, lossy) = format.encoding.decode_without_bom_handling(&bytes[format.bom..]);
    if format.cr_lines { (text.replace('\r', "\n").into(), lossy) } else { (text, lossy) }
}
