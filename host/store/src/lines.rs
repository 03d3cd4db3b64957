//! Ranges of lines, stored as pairs of little-endian 64-bit numbers.

/// Ranges that touch become one.
pub(crate) fn encode(mut ranges: Vec<(u64, u64)>) -> Vec<u8> {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let joins = next.0 <= kept.1.saturating_add(1);
        if joins {
            kept.1 = kept.1.max(next.1);
        }
        joins
    });
    let numbers = ranges.into_iter().flat_map(<[u64; 2]>::from);
    numbers.flat_map(u64::to_le_bytes).collect()
}

pub(crate) fn decode(bytes: &[u8]) -> Vec<(u64, u64)> {
    let pairs = bytes.as_chunks::<8>().0.as_chunks::<2>().0.iter();
    pairs.map(|pair| pair.map(u64::from_le_bytes).into()).collect()
}
