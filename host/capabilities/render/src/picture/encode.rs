//! PNG where that is small enough, and otherwise JPEG.

use std::borrow::Cow;

use holdall_base::Result;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, Rgb, RgbImage};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use crate::damaged;

/// Below the last, a smaller picture reads better.
const QUALITIES: [u8; 3] = [85, 72, 55];

/// The bytes and their type. None if even a poor JPEG is too large.
pub(super) fn within(
    pixels: &DynamicImage,
    is_photograph: bool,
    max_bytes: usize,
) -> Result<Option<(Vec<u8>, &'static str)>> {
    // Slow compression saves two thirds at most, so it is tried only where that would do.
    for effort in
        [CompressionType::Fast, CompressionType::Default].into_iter().filter(|_| !is_photograph)
    {
        let mut png = Vec::new();
        pixels
            .write_with_encoder(PngEncoder::new_with_quality(
                &mut png,
                effort,
                FilterType::Adaptive,
            ))
            .map_err(damaged)?;
        if png.len() <= max_bytes {
            return Ok(Some((png, "image/png")));
        } else if png.len() > 3 * max_bytes {
            break;
        }
    }
    let flat = on_white(pixels);
    let colour = if flat.color().has_color() { ColorType::Rgb } else { ColorType::Luma };
    for quality in QUALITIES {
        let mut jpeg = Vec::new();
        let mut encoder = Encoder::new(&mut jpeg, quality);
        encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
        encoder
            .encode(flat.as_bytes(), flat.width() as u16, flat.height() as u16, colour)
            .map_err(damaged)?;
        if jpeg.len() <= max_bytes {
            return Ok(Some((jpeg, "image/jpeg")));
        }
    }
    Ok(None)
}

pub(super) fn on_white(pixels: &DynamicImage) -> Cow<'_, DynamicImage> {
    let Some(source) = pixels.as_rgba8() else { return Cow::Borrowed(pixels) };
    let blended = RgbImage::from_fn(source.width(), source.height(), |x, y| {
        let [red, green, blue, alpha] = source.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|it| (255 - (255 - it) * alpha / 255) as u8))
    });
    Cow::Owned(blended.into())
}
