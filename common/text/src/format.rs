//! Telling text from binary, and one encoding from another.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};
use memchr::memchr;

/// A file is binary if this many leading bytes hold a NUL.
pub(crate) const HEAD: usize = 64 * 1024;
/// A guess looks at this many bytes, from just before the first one that is not ASCII.
const SAMPLE: usize = 8 * 1024;
/// The detector weighs a character by the ASCII just before it.
pub(crate) const LEAD: usize = 2;

/// How a file's bytes become text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub encoding: &'static Encoding,
    /// The length of the byte order mark, which is no part of the text.
    pub bom: usize,
    /// The encoding was inferred from the bytes, and is not UTF-8.
    pub guessed: bool,
    /// Lines end in a bare CR. It is decoded as LF.
    pub cr_lines: bool,
    /// False while everything seen is ASCII, which fits any encoding that we might yet guess.
    pub(crate) settled: bool,
}

impl Format {
    /// The format of a whole file, or `None` if it is binary. A `given` encoding is believed.
    pub fn detect(bytes: &[u8], given: Option<&'static Encoding>) -> Option<Self> {
        let mut format = Self::from_head(bytes, given)?;
        if !format.settled {
            let ascii = ascii_len(bytes);
            if ascii < bytes.len() {
                format.settle(&bytes[ascii.saturating_sub(LEAD)..]);
            }
        }
        Some(format)
    }

    /// Whether the bytes after the byte order mark can be searched as they are.
    pub fn is_plain_utf8(&self) -> bool {
        self.encoding == UTF_8 && !self.cr_lines
    }

    pub(crate) fn is_utf16(&self) -> bool {
        is_utf16(self.encoding)
    }

    /// As much of the format as the first [`HEAD`] bytes tell.
    pub(crate) fn from_head(bytes: &[u8], given: Option<&'static Encoding>) -> Option<Self> {
        let head = &bytes[..bytes.len().min(HEAD)];
        let marked = Encoding::for_bom(head).filter(|&(marked, _)| {
            given.is_none_or(|given| given == marked || is_utf16(given) && is_utf16(marked))
        });
        let (encoding, bom) = match (marked, given) {
            // UTF-32 starts with the mark of UTF-16.
            (_, None) if head.starts_with(b"\xFF\xFE\0\0") => return None,
            (Some((encoding, bom)), _) => (Some(encoding), bom),
            (None, Some(given)) => (Some(given), 0),
            (None, None) if head.starts_with(b"%PDF-") => return None,
            (None, None) if memchr(0, head).is_some() => (Some(unmarked_utf16(head)?), 0),
            (None, None) => (None, 0),
        };
        // The head's last bytes may be the first half of a CRLF.
        let certain = &head[..head.len().min(HEAD - 2)];
        Some(Self {
            encoding: encoding.unwrap_or(UTF_8),
            bom,
            guessed: encoding.is_some() && marked.is_none() && given.is_none(),
            cr_lines: memchr(b'\n', head).is_none() && memchr(b'\r', certain).is_some(),
            settled: encoding.is_some(),
        })
    }

    /// Chooses the encoding. `rest` starts [`LEAD`] bytes before the first one that is not ASCII.
    pub(crate) fn settle(&mut self, rest: &[u8]) {
        let sample = &rest[..rest.len().min(SAMPLE)];
        self.settled = true;
        if !is_mostly_utf8(sample) {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&without_lone_signs(sample), sample.len() < SAMPLE);
            self.encoding = detector.guess(None, Utf8Detection::Deny);
            self.guessed = true;
        }
    }
}

/// A sign that stands in no word, such as `£` or `©`, says nothing of the language, but the detector
/// would take it for a Polish or Czech word of one letter.
fn without_lone_signs(sample: &[u8]) -> Vec<u8> {
    let is_in_a_word =
        |at: usize| sample.get(at).is_some_and(|it| !it.is_ascii() || it.is_ascii_alphabetic());
    let is_lone = |at: usize| !is_in_a_word(at.wrapping_sub(1)) && !is_in_a_word(at + 1);
    let blanked =
        |(at, &byte)| if matches!(byte, 0x80 | 0xA1..=0xBF) && is_lone(at) { b' ' } else { byte };
    sample.iter().enumerate().map(blanked).collect()
}

/// How many leading bytes are ASCII. grep asks this of every file, so it takes long strides.
pub(crate) fn ascii_len(bytes: &[u8]) -> usize {
    const STRIDE: usize = 256;
    let is_ascii = |stride: &&[u8; STRIDE]| stride.iter().fold(0, |all, byte| all | byte) < 0x80;
    let passed = STRIDE * bytes.as_chunks().0.iter().take_while(is_ascii).count();
    passed + Encoding::ascii_valid_up_to(&bytes[passed..])
}

/// Looks an encoding up by its WHATWG label, or by the spelling that Python and Windows use.
pub fn encoding_named(name: &str) -> Option<&'static Encoding> {
    let name = name.trim().to_ascii_lowercase();
    let label = match name.replace(['-', '_'], "").as_str() {
        "utf8sig" | "utf8bom" => "utf-8".to_owned(),
        "utf16" | "utf16le" => "utf-16le".to_owned(),
        "utf16be" => "utf-16be".to_owned(),
        "latin1" => "latin1".to_owned(),
        "cp932" => "shift_jis".to_owned(),
        "cp936" => "gbk".to_owned(),
        "cp949" => "euc-kr".to_owned(),
        "cp950" => "big5".to_owned(),
        "macroman" => "macintosh".to_owned(),
        _ => name.replace('_', "-"),
    };
    Encoding::for_label_no_replacement(label.as_bytes())
        .or_else(|| Encoding::for_label_no_replacement(name.as_bytes()))
}

/// Whether text in this encoding can be cut and joined between any two characters.
pub(crate) fn is_stateless(encoding: &'static Encoding) -> bool {
    encoding != ISO_2022_JP
}

fn is_utf16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

/// UTF-8 with a few damaged bytes is still UTF-8; legacy text is almost never valid by chance.
fn is_mostly_utf8(sample: &[u8]) -> bool {
    if Encoding::utf8_valid_up_to(sample) == sample.len() {
        return true;
    }
    let (mut valid, mut invalid, mut seen) = (0, 0, 0);
    for chunk in sample.utf8_chunks() {
        valid += chunk.valid().bytes().filter(|&byte| byte >= 0xC0).count();
        seen += chunk.valid().len() + chunk.invalid().len();
        let cut_by_sample = seen == SAMPLE;
        invalid += usize::from(!chunk.invalid().is_empty() && !cut_by_sample);
    }
    valid >= invalid
}

/// Recognises UTF-16 without a byte order mark, if it is mostly Latin and has no control codes.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let (pairs, odd) = head.as_chunks::<2>();
    let pairs = &pairs[..pairs.len().min(1024)];
    let reads_as_text = |unit: fn([u8; 2]) -> u16| {
        let units = || pairs.iter().map(|&pair| unit(pair));
        units().all(|unit| unit >= 0x20 || matches!(unit, 0x09 | 0x0A | 0x0D))
            && units().filter(|&unit| unit < 0x80).count() * 3 > pairs.len() * 2
    };
    if !odd.is_empty() || pairs.len() < 2 {
        None
    } else if reads_as_text(u16::from_le_bytes) {
        Some(UTF_16LE)
    } else {
        reads_as_text(u16::from_be_bytes).then_some(UTF_16BE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detected(bytes: &[u8]) -> Option<&'static str> {
        Format::detect(bytes, None).map(|format| format.encoding.name())
    }

    #[test]
    fn tells_encodings_apart() {
        assert_eq!(detected(b""), Some("UTF-8"));
        assert_eq!(detected(b"\xFF\xFEo\0k\0\n\0"), Some("UTF-16LE"));
        assert_eq!(detected(b"\0o\0k\0\n"), Some("UTF-16BE"));
        assert_eq!(detected(b"n=1\n# gr\xFCn\n"), Some("windows-1252"));
        assert_eq!(detected(b"\xC3\xA9t\xC3\xA9 \xFF"), Some("UTF-8"));
        assert_eq!(detected(b"ab\0cd"), None);
        assert_eq!(detected(b"\xFF\xFE\0\0a\0\0\0"), None);
    }

    #[test]
    fn a_character_cut_by_the_sample_is_not_damage() {
        for padding in 0..4 {
            let text = format!("é{}語", " ".repeat(SAMPLE - 2 - padding));
            assert_eq!(detected(text.as_bytes()), Some("UTF-8"));
        }
    }

    #[test]
    fn knows_encodings_by_their_common_names() {
        let name = |label| encoding_named(label).map(Encoding::name);
        assert_eq!(name("Latin-1"), Some("windows-1252"));
        assert_eq!(name("shift_jis"), Some("Shift_JIS"));
        assert_eq!(name("euc_kr"), Some("EUC-KR"));
        assert_eq!(name("UTF16"), Some("UTF-16LE"));
        assert_eq!(name("klingon"), None);
    }
}
