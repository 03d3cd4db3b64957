//! PDF pages and SVG, which have no pixels of their own.

use hayro::hayro_interpret::InterpreterSettings;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use holdall_base::{Code, Result};
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{self, FontdbResolver, fontdb};

use super::decode::{checked, in_8_bits};
use super::{Frame, Size, from_bytes};
use crate::damaged;
use holdall_documents::File;

const PIXELS_A_POINT: f32 = 200.0 / 72.0;
/// An icon is drawn at least this large.
const MIN_SVG_EDGE: f32 = 512.0;

pub(super) fn page(input: &File, index: u32, wanted: impl Fn(Size) -> Size) -> Result<Frame> {
    let document = input.pdf()?;
    let page = document.pages().get(index as usize).ok_or_else(|| {
        Code::InvalidArgument.because(format!("has no page {}.", u64::from(index) + 1))
    })?;
    let (across, down) = page.render_dimensions();
    let original = whole((across, down), PIXELS_A_POINT);
    let (width, height) = checked(wanted(original))?;
    // The renderer rounds its size down.
    let settings = PixmapSettings {
        x_scale: (width as f32 + 0.01) / across,
        y_scale: (height as f32 + 0.01) / down,
        bg_color: WHITE,
    };
    let drawn = hayro::render(
        page,
        &RenderCache::default(),
        &InterpreterSettings::default(),
        &RenderSettings::default(),
        &settings,
    );
    let pixels = from_bytes(
        (drawn.width().into(), drawn.height().into()),
        4,
        drawn.data_as_u8_slice().into(),
    )?;
    Ok(Frame::new(in_8_bits(pixels), "PDF", original))
}

pub(super) fn svg(bytes: &[u8], wanted: impl Fn(Size) -> Size) -> Result<Frame> {
    if memchr::memmem::find(bytes, b"<svg").is_none() {
        return Err(Code::Unsupported.because(
            "is not an image, an SVG or a PDF, so it cannot be drawn. Leave `view` out to read it.",
        ));
    }
    let fonts = FontdbResolver::new(fonts);
    let mut resolvers = usvg::Resolvers { font: &fonts, ..usvg::Resolvers::default() };
    resolvers.image_href.resolve_string = Box::new(|_, _, _| None);
    let tree =
        usvg::Tree::from_data(bytes, &usvg::Options::default(), &resolvers).map_err(damaged)?;
    let (across, down) = (tree.size().width(), tree.size().height());
    let original = whole((across, down), (MIN_SVG_EDGE / across.max(down)).max(1.0));
    let (width, height) = checked(wanted(original))?;
    let mut drawn = Pixmap::new(width, height).ok_or_else(|| damaged("it has no size"))?;
    drawn.fill(Color::WHITE);
    resvg::render(
        &tree,
        Transform::from_scale(width as f32 / across, height as f32 / down),
        &mut drawn.as_mut(),
    );
    Ok(Frame::new(in_8_bits(from_bytes((width, height), 4, drawn.take())?), "SVG", original))
}

/// A worker can open no file, so these stand in for every font.
fn fonts() -> fontdb::Database {
    let mut fonts = fontdb::Database::new();
    for font in [dejavu::sans::regular(), dejavu::sans::bold(), dejavu::sans_mono::regular()] {
        fonts.load_font_data(font.into());
    }
    fonts.set_serif_family("DejaVu Sans");
    fonts.set_sans_serif_family("DejaVu Sans");
    fonts.set_monospace_family("DejaVu Sans Mono");
    fonts
}

fn whole((across, down): (f32, f32), scale: f32) -> Size {
    (((across * scale).round() as u32).max(1), ((down * scale).round() as u32).max(1))
}
