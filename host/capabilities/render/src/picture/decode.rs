//! Raster formats.

use std::io::Cursor;

use holdall_base::{Code, Error, Result};
use image::codecs::gif::GifDecoder;
use image::metadata::Orientation;
use image::{
    AnimationDecoder, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
};
use moxcms::{ColorProfile, DataColorSpace};

use super::inspect::{self, Extras};
use super::{Frame, Size, turned};
use crate::{MAX_SOURCE_PIXELS, WORKER_MEMORY_BYTES, damaged, too_large};

pub(super) fn frame(bytes: &[u8]) -> Result<Frame> {
    let (format, name, extras) = match bytes {
        [0x89, ..] => (ImageFormat::Png, "PNG", inspect::png(bytes)?),
        [0xFF, ..] => (ImageFormat::Jpeg, "JPEG", inspect::jpeg(bytes)?),
        [b'R', ..] => (ImageFormat::WebP, "WebP", inspect::webp(bytes)),
        [b'G', ..] => (ImageFormat::Gif, "GIF", gif(bytes)?),
        [b'B', ..] => (ImageFormat::Bmp, "BMP", Extras::default()),
        [b'I' | b'M', ..] if let Some((grey, colours)) = inspect::tiff_palette(bytes) => {
            let frame = frame(&grey)?;
            let bytes =
                frame.pixels.as_bytes().iter().flat_map(|&it| colours[usize::from(it)]).collect();
            return Ok(Frame {
                pixels: super::from_bytes((frame.pixels.width(), frame.pixels.height()), 3, bytes)?,
                ..frame
            });
        }
        [b'I' | b'M', ..] => (ImageFormat::Tiff, "TIFF", inspect::tiff(bytes)),
        _ => return heif(bytes),
    };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(WORKER_MEMORY_BYTES / 2);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let size = checked(decoder.dimensions())?;
    // Some writers leave JPEG's prefix on the EXIF block of other formats.
    let exif = decoder.exif_metadata().ok().flatten().unwrap_or_default();
    let stated = Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif));
    let orientation =
        stated.or_else(|| decoder.orientation().ok()).unwrap_or(Orientation::NoTransforms);
    let icc = decoder.icc_profile().ok().flatten().filter(|icc| !is_srgb(icc));
    let pixels = DynamicImage::from_decoder(decoder).map_err(explain)?;

    let is_plain =
        extras == Extras::default() && icc.is_none() && orientation == Orientation::NoTransforms;
    let is_taken = !matches!(format, ImageFormat::Bmp | ImageFormat::Tiff)
        && pixels.as_flat_samples_u8().is_some();
    Ok(Frame {
        orientation,
        profile: icc.as_deref().and_then(profile),
        is_photograph: format == ImageFormat::Jpeg,
        has_more_frames: extras.more_frames,
        plain_type: (is_plain && is_taken).then(|| format.to_mime_type()),
        ..Frame::new(in_8_bits(pixels), name, turned(size, orientation))
    })
}

pub(super) fn checked((width, height): Size) -> Result<Size> {
    match u64::from(width) * u64::from(height) {
        0 => Err(damaged("it has no pixels")),
        1..=MAX_SOURCE_PIXELS => Ok((width, height)),
        _ => Err(too_large(format!(
            "it is {width}x{height}, and an image may have {} megapixels",
            MAX_SOURCE_PIXELS / 1_000_000
        ))),
    }
}

/// Without an alpha channel that hides nothing.
pub(super) fn in_8_bits(pixels: DynamicImage) -> DynamicImage {
    match (pixels.color().has_color(), pixels.color().has_alpha()) {
        (false, false) => pixels.into_luma8().into(),
        (true, false) => pixels.into_rgb8().into(),
        _ => {
            let pixels = pixels.into_rgba8();
            let is_opaque = pixels.pixels().all(|pixel| pixel[3] == u8::MAX);
            if is_opaque { DynamicImage::from(pixels).into_rgb8().into() } else { pixels.into() }
        }
    }
}

fn gif(bytes: &[u8]) -> Result<Extras> {
    let decoder = GifDecoder::new(Cursor::new(bytes)).map_err(explain)?;
    checked(decoder.dimensions())?;
    let has = |sign: &[u8]| bytes.windows(sign.len()).any(|it| it == sign);
    Ok(Extras {
        more_frames: decoder.into_frames().nth(1).is_some(),
        metadata: has(b"XMP DataXMP"),
    })
}

#[cfg(feature = "heif")]
fn heif(bytes: &[u8]) -> Result<Frame> {
    const DISPLAY_P3: u8 = 12;
    let info = oxideav_heif::info(bytes).map_err(damaged)?;
    checked((info.width, info.height))?;
    let threads = std::thread::available_parallelism().ok().map(|it| it.get().min(8));
    let image = oxideav_heif::decode_with(
        bytes,
        &oxideav_heif::DecodeOptions::default().with_threads(threads),
    )
    .map_err(damaged)?;
    // The container's own turns are applied by now. EXIF only repeats them.
    let size = checked((image.width, image.height))?;
    let pixels = in_8_bits(super::from_bytes(size, 4, image.to_rgba8())?);
    let named = || (image.color.primaries == DISPLAY_P3).then(ColorProfile::new_display_p3);
    Ok(Frame {
        profile: image.metadata.icc.as_deref().and_then(profile).or_else(named),
        is_photograph: !pixels.color().has_alpha(),
        has_more_frames: info.frames > 1,
        ..Frame::new(pixels, if bytes[8..].starts_with(b"avi") { "AVIF" } else { "HEIC" }, size)
    })
}

#[cfg(not(feature = "heif"))]
fn heif(_: &[u8]) -> Result<Frame> {
    Err(Code::Unsupported.because(
        "is HEIC or AVIF, and this build lacks the `heif` feature. Convert it to JPEG first.",
    ))
}

fn profile(icc: &[u8]) -> Option<ColorProfile> {
    ColorProfile::new_from_slice(icc).ok().filter(|it| it.color_space == DataColorSpace::Rgb)
}

/// By its description, which is ASCII or UTF-16.
fn is_srgb(icc: &[u8]) -> bool {
    let letters: Vec<_> = icc.iter().take(1024).copied().filter(|&it| it != 0).collect();
    [b"sRGB IEC", b"sRGB bui"].iter().any(|name| letters.windows(8).any(|it| it == *name))
}

fn explain(error: ImageError) -> Error {
    match error {
        ImageError::Limits(_) => {
            too_large(format!("an image may take {} GiB once decoded", WORKER_MEMORY_BYTES >> 31))
        }
        ImageError::Unsupported(cause) => Code::Unsupported
            .because(format!("cannot be decoded ({cause}). Convert it to PNG first.")),
        other => damaged(other),
    }
}
