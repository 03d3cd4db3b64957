//! From a file to pixels, and from those to a picture within the limits.

mod decode;
mod encode;
mod inspect;
mod vector;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x2, U8x3, U8x4};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use holdall_base::{Code, Result};
use holdall_text::signature::Kind;
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer};
use moxcms::{ColorProfile, Layout, TransformOptions};

use crate::{Fit, Picture, Region, View, damaged};
use holdall_documents::File;

const MAX_EDGE: u32 = 1568;
const MAX_PIXELS: u64 = 1_150_000;
const MAX_BYTES: usize = 350_000;
/// The long edge of a scan. Tesseract misreads letters under about 20 pixels high.
const SCAN_EDGE: std::ops::RangeInclusive<u32> = 2400..=4800;

type Size = (u32, u32);

/// A first frame, with 8 bits to a channel, as it is stored.
struct Frame {
    pixels: DynamicImage,
    orientation: Orientation,
    profile: Option<ColorProfile>,
    format: &'static str,
    /// Upright. Vector art may be drawn at another size.
    original_size: Size,
    is_photograph: bool,
    has_more_frames: bool,
    /// Its type, if a model takes the file as it is and it holds only pixels.
    plain_type: Option<&'static str>,
}

pub(crate) fn draw(input: &File, view: View, fit: Fit) -> Result<Picture> {
    let mut frame = load(input, view, |size| fitted(size, fit))?;
    let shown = frame.upright_size();
    let mut size = fitted(shown, fit);
    let unchanged = frame
        .plain_type
        .filter(|_| view.region.is_none() && size == shown && input.bytes().len() <= MAX_BYTES);
    let (bytes, mime_type) = match unchanged {
        Some(mime_type) => (input.bytes().to_vec(), mime_type),
        None => {
            frame.finish(size)?;
            loop {
                match encode::within(&frame.pixels, frame.is_photograph, MAX_BYTES)? {
                    Some(encoded) => break encoded,
                    None => size = scaled(size, 0.8),
                }
                frame.finish(size)?;
            }
        }
    };
    let Frame { format, original_size, has_more_frames, .. } = frame;
    Ok(Picture {
        bytes,
        mime_type: mime_type.into(),
        size,
        format: format.into(),
        original_size,
        has_more_frames,
        is_unchanged: unchanged.is_some(),
    })
}

/// As PGM.
pub(crate) fn scan(input: &File, view: View, turns: u8) -> Result<Vec<u8>> {
    let wanted = |size: Size| {
        let edge = size.0.max(size.1);
        // A tall screenshot is long, and not large.
        let room = (f64::from(*SCAN_EDGE.end()) / (f64::from(size.0) * f64::from(size.1)).sqrt())
            .min(30_000.0 / f64::from(edge));
        scaled(size, (f64::from(*SCAN_EDGE.start()) / f64::from(edge)).clamp(1.0, 3.0).min(room))
    };
    let mut frame = load(input, view, wanted)?;
    let mut grey = encode::on_white(&frame.pixels).into_owned().into_luma8();
    // What a page has as text is known exactly, and must not be read a second time.
    if input.kind() == Some(Kind::Pdf) && view.region.is_none() {
        let within = |from: f32, to: f32, size: u32| {
            (from * size as f32) as u32..((to * size as f32).ceil() as u32).min(size)
        };
        for [left, top, right, bottom] in input.typed_areas(view.page)? {
            let (across, down) =
                (within(left, right, grey.width()), within(top, bottom, grey.height()));
            down.for_each(|y| across.clone().for_each(|x| grey.put_pixel(x, y, [u8::MAX].into())));
        }
    }
    frame.pixels = grey.into();
    frame.finish(wanted(frame.upright_size()))?;
    let turn = [
        Orientation::NoTransforms,
        Orientation::Rotate90,
        Orientation::Rotate180,
        Orientation::Rotate270,
    ];
    frame.pixels.apply_orientation(turn[usize::from(turns % 4)]);
    let header = format!("P5 {} {} 255\n", frame.pixels.width(), frame.pixels.height());
    Ok([header.as_bytes(), frame.pixels.as_bytes()].concat())
}

/// Vector art is drawn at the size that is `wanted`, unless it is to be cropped.
fn load(input: &File, view: View, wanted: impl Fn(Size) -> Size) -> Result<Frame> {
    let wanted = |size| if view.region.is_some() { size } else { wanted(size) };
    let mut frame = match input.kind() {
        Some(Kind::Image) => decode::frame(input.bytes())?,
        Some(Kind::Pdf) => vector::page(input, view.page, wanted)?,
        _ => vector::svg(input.bytes(), wanted)?,
    };
    if let Some(region) = view.region {
        frame.crop(region)?;
    }
    Ok(frame)
}

fn fitted((width, height): Size, fit: Fit) -> Size {
    let edge = |asked: Option<u32>| f64::from(asked.unwrap_or(MAX_EDGE).clamp(1, MAX_EDGE));
    let pixels = fit.max_pixels.unwrap_or(MAX_PIXELS).clamp(1, MAX_PIXELS) as f64;
    let (across, down) = (f64::from(width), f64::from(height));
    let scales = [
        edge(fit.max_width) / across,
        edge(fit.max_height) / down,
        (pixels / across / down).sqrt(),
    ];
    scaled((width, height), scales.into_iter().fold(1.0, f64::min))
}

fn scaled((width, height): Size, scale: f64) -> Size {
    let side = |length| ((f64::from(length) * scale + 1e-6) as u32).max(1);
    (side(width), side(height))
}

/// With the type named, no code is built for the kinds of pixel that never come here.
fn resized<P: PixelTrait>(from: &DynamicImage, (width, height): Size) -> Result<Vec<u8>> {
    let source = TypedImageRef::<P>::from_buffer(from.width(), from.height(), from.as_bytes());
    let mut bytes = vec![0; width as usize * height as usize * size_of::<P>()];
    let mut target = TypedImage::<P>::from_buffer(width, height, &mut bytes).map_err(damaged)?;
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom));
    Resizer::new()
        .resize_typed(&source.map_err(damaged)?, &mut target, &options)
        .map_err(damaged)?;
    Ok(bytes)
}

fn turned((width, height): Size, orientation: Orientation) -> Size {
    // EXIF numbers the orientations that lie on their side from 5.
    if orientation.to_exif() >= 5 { (height, width) } else { (width, height) }
}

impl Frame {
    fn new(pixels: DynamicImage, format: &'static str, original_size: Size) -> Self {
        Self {
            pixels,
            orientation: Orientation::NoTransforms,
            profile: None,
            format,
            original_size,
            is_photograph: false,
            has_more_frames: false,
            plain_type: None,
        }
    }

    fn upright_size(&self) -> Size {
        turned((self.pixels.width(), self.pixels.height()), self.orientation)
    }

    fn turn(&mut self) {
        self.pixels
            .apply_orientation(std::mem::replace(&mut self.orientation, Orientation::NoTransforms));
    }

    /// What reaches past an edge is cut off there.
    fn crop(&mut self, Region { x, y, width, height }: Region) -> Result<()> {
        let (across, down) = self.upright_size();
        if x >= across || y >= down || width == 0 || height == 0 {
            return Err(Code::InvalidArgument.because(format!("is {across}x{down}, and the region has none of it. Give x,y,width,height within that.")));
        }
        self.turn();
        self.pixels = self.pixels.crop_imm(x, y, width, height);
        Ok(())
    }

    /// Makes it this size, upright and sRGB. The rest is cheaper once it is small.
    fn finish(&mut self, size: Size) -> Result<()> {
        let (from, (width, height)) = (&self.pixels, turned(size, self.orientation));
        let channels = from.color().channel_count();
        let mut bytes = match channels {
            _ if (width, height) == (from.width(), from.height()) => from.as_bytes().to_vec(),
            1 => resized::<U8>(from, (width, height))?,
            2 => resized::<U8x2>(from, (width, height))?,
            3 => resized::<U8x3>(from, (width, height))?,
            _ => resized::<U8x4>(from, (width, height))?,
        };
        if let Some(profile) = self.profile.take().filter(|_| channels >= 3) {
            let layout = if channels == 3 { Layout::Rgb } else { Layout::Rgba };
            let transform = profile.create_transform_8bit(
                layout,
                &ColorProfile::new_srgb(),
                layout,
                TransformOptions::default(),
            );
            let mut converted = bytes.clone();
            // A profile that makes no sense is better ignored than fatal.
            if transform.and_then(|it| it.transform(&bytes, &mut converted)).is_ok() {
                bytes = converted;
            }
        }
        self.pixels = from_bytes((width, height), channels, bytes)?;
        self.turn();
        Ok(())
    }
}

fn from_bytes((width, height): Size, channels: u8, bytes: Vec<u8>) -> Result<DynamicImage> {
    let image = match channels {
        1 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLuma8),
        2 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageLumaA8),
        3 => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgb8),
        _ => ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgba8),
    };
    image.ok_or_else(|| damaged("it has too few pixels"))
}
