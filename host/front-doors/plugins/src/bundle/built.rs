//! What the steps that generate and join components share.

use std::io::Read;

use flate2::read::GzDecoder;

/// Their libraries have errors of their own.
pub(super) type Built<T = Vec<u8>> = Result<T, Box<dyn std::error::Error>>;

pub(super) fn unpacked(gzipped: &[u8]) -> Built {
    let mut bytes = Vec::new();
    GzDecoder::new(gzipped).read_to_end(&mut bytes)?;
    Ok(bytes)
}
