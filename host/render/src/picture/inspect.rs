//! What a file holds besides its first frame, and whether it is all there.
//!
//! The decoders forgive a file that is cut short. A model's API may not, and half a picture would
//! pass for the whole.

use holdall_workspace::{Error, Result};

use crate::damaged;

#[derive(Default, PartialEq)]
pub(super) struct Extras {
    /// Or anything else that a model should not be sent.
    pub(super) metadata: bool,
    pub(super) more_frames: bool,
}

pub(super) fn png(bytes: &[u8]) -> Result<Extras> {
    let (mut extras, mut at) = (Extras::default(), 8);
    loop {
        let header =
            bytes.get(at..).and_then(|rest| rest.first_chunk::<8>()).ok_or_else(cut_short)?;
        at += 12 + u32::from_be_bytes([header[0], header[1], header[2], header[3]]) as usize;
        match &header[4..] {
            b"IEND" => {
                return Ok(Extras { metadata: extras.metadata || at != bytes.len(), ..extras });
            }
            b"acTL" => extras.more_frames = true,
            b"tEXt" | b"zTXt" | b"iTXt" | b"eXIf" | b"caBX" => extras.metadata = true,
            _ => {}
        }
    }
}

pub(super) fn jpeg(bytes: &[u8]) -> Result<Extras> {
    const START_OF_SCAN: u8 = 0xDA;
    let (mut metadata, mut rest) = (false, &bytes[2..]);
    loop {
        rest = match *rest {
            [0xFF, START_OF_SCAN, ..] => break,
            [0xFF, marker @ 0xC0..=0xFE, high, low, ..] => {
                let is_cmyk = matches!(marker, 0xC0..=0xC2) && rest.get(9) == Some(&4);
                // APP0 is the header, APP2 a colour profile and APP14 the colour model.
                metadata |= is_cmyk || matches!(marker, 0xE1 | 0xE3..=0xED | 0xEF | 0xFE);
                rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..)
            }
            _ => rest.get(1..),
        }
        .ok_or_else(cut_short)?;
    }
    let end = memchr::memmem::find(rest, b"\xFF\xD9").ok_or_else(cut_short)?;
    Ok(Extras { metadata: metadata || end + 2 < rest.len(), more_frames: false })
}

pub(super) fn webp(bytes: &[u8]) -> Extras {
    const EXIF_OR_XMP: u8 = 0b1100;
    const ANIMATION: u8 = 0b10;
    let flags = bytes.get(20).filter(|_| bytes[12..].starts_with(b"VP8X")).unwrap_or(&0);
    Extras { metadata: flags & EXIF_OR_XMP != 0, more_frames: flags & ANIMATION != 0 }
}

pub(super) fn tiff(bytes: &[u8]) -> Extras {
    let number = |at: usize, length: usize| {
        let digits = bytes.get(at..at + length)?.iter().map(|&it| usize::from(it));
        let append = |number, digit| number << 8 | digit;
        Some(if bytes[0] == b'I' { digits.rev().fold(0, append) } else { digits.fold(0, append) })
    };
    let second_page = || {
        let first = number(4, 4).filter(|_| number(2, 2) == Some(42))?;
        number(first + 2 + 12 * number(first, 2)?, 4)
    };
    Extras { metadata: false, more_frames: second_page().is_some_and(|at| at != 0) }
}

fn cut_short() -> Error {
    damaged("it is cut short")
}
