//! What a file holds besides its first frame, and whether it is all there.
//!
//! The decoders forgive a file that is cut short. A model's API may not, and half a picture would
//! pass for the whole.

use holdall_base::{Error, Result};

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
    let second_page = || Tiff(bytes).number(Tiff(bytes).entries()?.end, 4);
    Extras { metadata: false, more_frames: second_page().is_some_and(|at| at != 0) }
}

/// The decoder knows no palettes. This gives the file as grey, and the colour of each grey.
pub(super) fn tiff_palette(bytes: &[u8]) -> Option<(Vec<u8>, Vec<[u8; 3]>)> {
    const PHOTOMETRIC: usize = 262;
    const COLOUR_MAP: usize = 320;
    let tiff = Tiff(bytes);
    let entry = |tag| tiff.entries()?.step_by(12).find(|&at| tiff.number(at, 2) == Some(tag));
    let (kind, map) =
        (entry(PHOTOMETRIC).filter(|at| tiff.number(at + 8, 2) == Some(3))?, entry(COLOUR_MAP)?);
    let (count, start) = (
        Some(tiff.number(map + 4, 4)? / 3).filter(|it| (2..=256).contains(it))?,
        tiff.number(map + 8, 4)?,
    );
    let colour = |grey: usize| {
        [0, 1, 2].map(|channel| {
            (tiff.number(start + 2 * (channel * count + grey * (count - 1) / 255), 2).unwrap_or(0)
                >> 8) as u8
        })
    };
    let mut grey = bytes.to_vec();
    grey[kind + 8 + usize::from(bytes[0] == b'M')] = 1;
    Some((grey, (0..256).map(colour).collect()))
}

struct Tiff<'a>(&'a [u8]);

impl Tiff<'_> {
    fn number(&self, at: usize, length: usize) -> Option<usize> {
        let digits = self.0.get(at..at + length)?.iter().map(|&it| usize::from(it));
        let append = |number, digit| number << 8 | digit;
        Some(if self.0[0] == b'I' { digits.rev().fold(0, append) } else { digits.fold(0, append) })
    }

    /// The bytes of the first page's entries.
    fn entries(&self) -> Option<std::ops::Range<usize>> {
        let first = self.number(4, 4).filter(|_| self.number(2, 2) == Some(42))?;
        Some(first + 2..first + 2 + 12 * self.number(first, 2)?)
    }
}

fn cut_short() -> Error {
    damaged("it is cut short")
}
