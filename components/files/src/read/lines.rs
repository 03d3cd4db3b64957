//! Moving through lines of any length in constant memory.

use std::io::{self, BufRead};

use holdall_text::lines::{count_chars, count_endings, starts_char};
use memchr::{memchr, memchr_iter};

/// Each buffer that `source` gives must be whole UTF-8 characters.
pub(super) struct Lines<R> {
    pub(super) source: R,
    /// How many lines have been passed.
    pub(super) passed: u64,
}

impl<R: BufRead> Lines<R> {
    pub(super) fn new(source: R) -> Self {
        Self { source, passed: 0 }
    }

    pub(super) fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.source.fill_buf()?.is_empty())
    }

    /// Passes lines until `target` have been passed, or the text ends. `tick` hears each stretch's size.
    pub(super) fn pass_to(&mut self, target: u64, mut tick: impl FnMut(usize)) -> io::Result<()> {
        let mut is_mid_line = false;
        while self.passed < target {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() {
                self.passed += u64::from(is_mid_line);
                break;
            }
            let (wanted, endings) = (target - self.passed, count_endings(buffer) as u64);
            let last =
                (endings >= wanted).then(|| memchr_iter(b'\n', buffer).nth(wanted as usize - 1));
            let used = last.flatten().map_or(buffer.len(), |ending| ending + 1);
            is_mid_line = buffer[used - 1] != b'\n';
            self.passed += endings.min(wanted);
            self.source.consume(used);
            tick(used);
        }
        Ok(())
    }

    /// Passes one line, appending up to `width` of its characters from `start`. Returns its length.
    pub(super) fn take(&mut self, start: u64, width: u64, into: &mut Vec<u8>) -> io::Result<u64> {
        let (mut length, mut ends_in_cr) = (0, false);
        let wanted = start..start.saturating_add(width);
        self.passed += 1;
        loop {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() {
                return Ok(length);
            }
            let ending = memchr(b'\n', buffer);
            let piece = &buffer[..ending.unwrap_or(buffer.len())];
            let chars = count_chars(piece) as u64;
            let byte_at = |position: u64| match position.saturating_sub(length) {
                0 => 0,
                index if index >= chars => piece.len(),
                index => nth_char(piece, index as usize),
            };
            into.extend_from_slice(&piece[byte_at(wanted.start)..byte_at(wanted.end)]);
            length += chars;
            ends_in_cr = piece.last().map_or(ends_in_cr, |&last| last == b'\r');
            let used = piece.len() + usize::from(ending.is_some());
            self.source.consume(used);
            if ending.is_some() {
                length -= u64::from(ends_in_cr);
                if ends_in_cr && wanted.contains(&length) {
                    into.pop();
                }
                return Ok(length);
            }
        }
    }
}

fn nth_char(utf8: &[u8], index: usize) -> usize {
    let mut starts = (0..utf8.len()).filter(|&at| starts_char(utf8[at]));
    starts.nth(index).unwrap_or(utf8.len())
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    #[test]
    fn a_crlf_split_between_buffers_is_still_one_ending() {
        for capacity in 1..8 {
            let mut lines = Lines::new(BufReader::with_capacity(capacity, &b"x\nabc\r\nlast"[..]));
            let mut text = Vec::new();
            lines.pass_to(1, drop).unwrap();
            assert_eq!(lines.take(1, 10, &mut text).unwrap(), 3);
            lines.pass_to(9, drop).unwrap();
            assert_eq!((&text[..], lines.passed), (&b"bc"[..], 3));
        }
    }
}
