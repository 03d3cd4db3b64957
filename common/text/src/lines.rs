//! Small facts about lines.

use memchr::{memchr, memchr_iter, memrchr};

/// Splits a line into its content and its ending: CRLF, LF or nothing.
pub fn split_ending(line: &str) -> (&str, &str) {
    let content = match line.strip_suffix('\n') {
        Some(content) => content.strip_suffix('\r').unwrap_or(content),
        None => line,
    };
    line.split_at(content.len())
}

/// How many line endings `text` holds.
pub fn count_endings(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// How many lines `text` holds. The last one needs no ending.
pub fn count(text: &str) -> usize {
    count_endings(text.as_bytes()) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// How many characters start in a stretch of valid UTF-8, which may be cut anywhere.
pub fn count_chars(utf8: &[u8]) -> usize {
    if utf8.is_ascii() {
        return utf8.len();
    }
    utf8.iter().filter(|&&byte| starts_char(byte)).count()
}

pub fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// `text` up to its `chars`-th character.
pub fn first_chars(text: &str, chars: usize) -> &str {
    if text.len() <= chars {
        return text;
    }
    let end = text.char_indices().nth(chars);
    end.map_or(text, |(end, _)| &text[..end])
}

/// The ending in use around a position: its own line's, or else the previous line's.
pub fn ending_near(text: &str, position: usize) -> Option<&'static str> {
    let (before, after) = text.as_bytes().split_at(position);
    let newline =
        memchr(b'\n', after).map(|offset| position + offset).or_else(|| memrchr(b'\n', before))?;
    Some(if text[..newline].ends_with('\r') { "\r\n" } else { "\n" })
}

/// The lengths in bytes of what two texts share at the start and, beyond that, at the end.
pub fn shared_ends(a: &str, b: &str) -> (usize, usize) {
    const BLOCK: usize = 64;
    let (x, y) = (a.as_bytes(), b.as_bytes());
    let blocks = x.chunks_exact(BLOCK).zip(y.chunks_exact(BLOCK));
    let quick = blocks.take_while(|(x, y)| x == y).count() * BLOCK;
    let bytes = x[quick..].iter().zip(&y[quick..]);
    let prefix = a.floor_char_boundary(quick + bytes.take_while(|(x, y)| x == y).count());

    let (x, y) = (&x[prefix..], &y[prefix..]);
    let blocks = x.rchunks_exact(BLOCK).zip(y.rchunks_exact(BLOCK));
    let quick = blocks.take_while(|(x, y)| x == y).count() * BLOCK;
    let bytes = x.iter().rev().zip(y.iter().rev()).skip(quick);
    let suffix = quick + bytes.take_while(|(x, y)| x == y).count();
    (prefix, a.len() - a.ceil_char_boundary(a.len() - suffix))
}
