//! Reading the records of the older Office formats.

use encoding_rs::{UTF_16LE, WINDOWS_1252};

/// A record's data. What lies past its end reads as zero.
#[derive(Clone, Copy)]
pub(crate) struct Data<'a>(pub(crate) &'a [u8]);

impl Data<'_> {
    pub(crate) fn number(self, at: usize, bytes: usize) -> u32 {
        self.0.iter().skip(at).take(bytes).rev().fold(0, |sum, byte| sum << 8 | u32::from(*byte))
    }

    pub(crate) fn index(self, at: usize, bytes: usize) -> usize {
        self.number(at, bytes) as usize
    }

    pub(crate) fn text(self, at: usize, units: usize, is_wide: bool) -> String {
        let rest = self.0.get(at..).unwrap_or_default();
        let (encoding, bytes) =
            if is_wide { (UTF_16LE, units.saturating_mul(2)) } else { (WINDOWS_1252, units) };
        encoding.decode_without_bom_handling(&rest[..bytes.min(rest.len())]).0.into()
    }

    pub(crate) fn after(self, at: usize) -> Self {
        Self(self.0.get(at..).unwrap_or_default())
    }

    pub(crate) fn part(self, at: usize, length: usize) -> Self {
        let rest = self.after(at).0;
        Self(&rest[..length.min(rest.len())])
    }
}
