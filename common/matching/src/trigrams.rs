//! A small summary of a text, which can tell that something is not in it.
//!
//! It is a Bloom filter of every run of three and of four bytes, in ASCII lower case. Runs of three
//! serve short words, and runs of four tell long ones apart in large files. Since each file has its
//! own, a change costs only that file.

use crate::needs::Need;

/// A longer text is asked for by its first runs only.
const MAX_RUNS_ASKED: usize = 64;

#[derive(Debug)]
pub struct TrigramFilter {
    /// Their number is a power of two. In each, the lowest bit comes first.
    pub bytes: Box<[u8]>,
}

/// The bits that are set in the filter of any text that contains a given one.
pub(crate) struct Probe(Vec<u32>);

impl Probe {
    pub(crate) fn of(text: &str) -> Need<Self> {
        let run = |bytes: &[u8]| bytes.iter().fold(0, |run, &byte| run << 8 | u32::from(byte));
        let runs = text.as_bytes().windows(4).chain(text.as_bytes().windows(3));
        let bits: Vec<_> = runs.take(MAX_RUNS_ASKED).map(|bytes| bit_of(run(bytes))).collect();
        if bits.is_empty() { Need::NOTHING } else { Need::This(Self(bits)) }
    }

    /// Whether the text of the filter with these bytes may contain it.
    pub(crate) fn passes(&self, filter: &[u8]) -> bool {
        let last = filter.len() - 1;
        self.0.iter().all(|&bit| filter[bit as usize >> 3 & last] >> (bit & 7) & 1 == 1)
    }
}

/// The bit that stands for a run, whose bytes are packed with the first one highest.
pub fn bit_of(run: u32) -> u32 {
    (u64::from(run).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 36) as u32
}
