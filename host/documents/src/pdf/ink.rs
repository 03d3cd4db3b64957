//! What a page draws.

use hayro_interpret::font::{Glyph as Drawn, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::Dict;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, PathEl, PathSeg, Point, Rect, Shape, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, Paint, RenderContent, SoftMask, TransformExt,
    interpret_page,
};

use super::annotations::string;
use super::fonts::{Fonts, text_of};
use super::geometry::Area;

/// A filled shape that is thinner than this is a line.
const THIN: f32 = 3.5;
/// More lines or shades than this are a drawing, and no table.
const MAX_SHAPES: usize = 50_000;
/// A glyph's own space has so many units to the size of its font.
const UNITS: f64 = 1000.0;

#[derive(Default)]
pub(super) struct Ink {
    /// In the order of their drawing.
    pub(super) glyphs: Vec<Glyph>,
    /// Straight lines that run across or down.
    pub(super) lines: Vec<Area>,
    /// Rectangles that are filled with a colour.
    pub(super) shades: Vec<Area>,
    /// The middles of curves and slanted lines.
    pub(super) curves: Vec<(f32, f32)>,
    pub(super) has_any: bool,
    pub(super) has_pictures: bool,
    /// Pictures cover half of the page or more.
    pub(super) has_scan: bool,
    pub(super) has_invisible_text: bool,
}

/// Its places are those on the page once that is turned by `degrees`, so that it runs to the right.
pub(super) struct Glyph {
    pub(super) text: BfString,
    pub(super) left: f32,
    pub(super) right: f32,
    pub(super) baseline: f32,
    pub(super) size: f32,
    pub(super) degrees: i16,
    pub(super) is_bold: bool,
    pub(super) is_fixed: bool,
    /// The number by which the document's tags name it.
    pub(super) tag: Option<i32>,
}

/// Keeps fonts from one page to the next.
#[derive(Default)]
pub(super) struct Inspector<'a> {
    cache: InterpreterCache<'a>,
    settings: InterpreterSettings,
    fonts: Fonts<'a>,
    ink: Ink,
    page: Rect,
    pictured: f64,
    /// The marked content that is open: each one's tag, the text that stands for it, and its first glyph.
    marks: Vec<(Option<i32>, Option<String>, usize)>,
}

impl<'a> Inspector<'a> {
    pub(super) fn ink_of(&mut self, page: &Page<'a>) -> Ink {
        let (width, height) = page.render_dimensions();
        (self.page, self.pictured, self.marks) =
            (Rect::new(0.0, 0.0, width.into(), height.into()), 0.0, Vec::new());
        self.fonts.start_page(page.resources());
        // The values of fields and the text of comments are listed apart.
        let settings =
            InterpreterSettings { render_content: RenderContent::PAGE, ..self.settings.clone() };
        let mut context = Context::new(
            page.initial_transform(true).to_kurbo(),
            self.page,
            &self.cache.clone(),
            page.xref(),
            settings,
        );
        // One page must not fail the document. What it drew is kept, and OCR reads the rest.
        let has_failed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            interpret_page(page, &mut context, self)
        }))
        .is_err();
        self.ink.has_any |= has_failed;
        self.ink.has_scan = has_failed || 2.0 * self.pictured >= self.page.area();
        std::mem::take(&mut self.ink)
    }

    fn add_filled(&mut self, part: &[PathEl], paint: &Paint<'_>) {
        let area = Area::from(part.bounding_box());
        let is_white = || matches!(paint, Paint::Color(colour) if colour.to_rgba().to_rgba8()[..3] == [255; 3]);
        if area.width().min(area.height()) < THIN {
            self.ink.lines.push(area);
        } else if part.area().abs() < 0.95 * part.bounding_box().area() {
            self.ink.curves.push(area.middle());
        } else if !is_white() {
            self.ink.shades.push(area);
        }
    }
}

impl<'a> Device<'a> for Inspector<'a> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let face = run.glyphs().first().and_then(|it| self.fonts.face_of(it, &self.settings));
        let (is_vertical, tag) = (
            run.writing_mode() == WritingMode::Vertical,
            self.marks.iter().rev().find_map(|it| it.0),
        );
        let mut frame = None;
        for glyph in run.glyphs() {
            let to_page = props.transform * glyph.transform();
            let along = |x: f64, y: f64| to_page * Point::new(x, y) - to_page * Point::ZERO;
            let (degrees, turn) = *frame.get_or_insert_with(|| {
                let angle = if is_vertical { along(0.0, -1.0) } else { along(1.0, 0.0) }
                    .angle()
                    .to_degrees();
                // The lines of a scan lean a little, and a mirrored font is still read from the left.
                let square = (angle / 90.0).round() * 90.0;
                let is_mirrored = square.abs() == 180.0 && along(0.0, 1.0).y < 0.0 && !is_vertical;
                let degrees = if is_mirrored {
                    0.0
                } else if (angle - square).abs() < 4.0 {
                    square
                } else {
                    angle.round()
                }
                .rem_euclid(360.0);
                (degrees as i16, Affine::rotate(-degrees.to_radians()))
            });
            let advance = match &**glyph {
                Drawn::Outline(own) => own.advance_width(),
                Drawn::Type3(own) => own.advance_width(),
            };
            let (start, end) = match is_vertical {
                true => {
                    (Point::new(0.2 * UNITS, 0.88 * UNITS), Point::new(0.2 * UNITS, -0.12 * UNITS))
                }
                false => (Point::ZERO, Point::new(advance.map_or(0.5 * UNITS, f64::from), 0.0)),
            };
            let (start, end, height): (_, _, Vec2) =
                (to_page * start, to_page * end, along(0.0, UNITS));
            let size =
                if is_vertical { height.hypot() } else { (turn * height.to_point()).y.abs() };
            if !self.page.inflate(size, size).contains(start) || !end.is_finite() {
                continue;
            }
            let (start, end) = (turn * start, turn * end);
            self.ink.glyphs.push(Glyph {
                text: text_of(glyph, face.as_deref()),
                left: start.x.min(end.x) as f32,
                right: start.x.max(end.x) as f32,
                baseline: start.y as f32,
                size: size as f32,
                degrees,
                is_bold: face.as_ref().is_some_and(|it| it.is_bold),
                is_fixed: face.as_ref().is_some_and(|it| it.is_fixed),
                tag,
            });
        }
        // A Type 3 font has no size of its own. Its letters are about half as wide as they are high.
        if let Some(Drawn::Type3(_)) = run.glyphs().first().map(|it| &**it) {
            let added = self.ink.glyphs.len().saturating_sub(run.glyphs().len());
            let width = super::geometry::median(
                self.ink.glyphs[added..].iter().map(|it| it.right - it.left),
            );
            self.ink.glyphs[added..]
                .iter_mut()
                .filter(|it| width > 0.0 && !(0.15..1.5).contains(&(width / it.size)))
                .for_each(|it| it.size = 2.0 * width);
        }
        self.ink.has_invisible_text |= matches!(mode, DrawMode::Invisible);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.ink.has_any = true;
        if self.ink.lines.len() + self.ink.shades.len() + self.ink.curves.len() > MAX_SHAPES {
            return;
        }
        let path = props.transform * path;
        if matches!(mode, DrawMode::Fill(_) | DrawMode::FillAndStroke(..)) {
            let parts = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
            parts
                .filter(|it| it.len() > 2)
                .for_each(|it| self.add_filled(&[it, &[PathEl::ClosePath]].concat(), &props.paint));
        }
        for segment in path
            .segments()
            .filter(|_| matches!(mode, DrawMode::Stroke(_) | DrawMode::FillAndStroke(..)))
        {
            match (segment, Area::from(segment.bounding_box())) {
                (PathSeg::Line(_), area) if area.width().min(area.height()) < 1.0 => {
                    self.ink.lines.push(area)
                }
                (_, area) => self.ink.curves.push(area.middle()),
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let rect = props.transform.transform_rect_bbox(Rect::new(
            0.0,
            0.0,
            image.width().into(),
            image.height().into(),
        ));
        self.ink.has_any = true;
        if rect.width().min(rect.height()) < THIN.into() {
            self.ink.lines.push(rect.into());
        } else {
            (self.ink.has_pictures, self.pictured) =
                (true, self.pictured + rect.intersect(self.page).area());
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.marks.push((
            properties.and_then(|it| it.get(b"MCID")),
            properties.and_then(|it| string(it, b"ActualText")),
            self.ink.glyphs.len(),
        ));
    }

    /// The text that the document gives for some glyphs replaces theirs, if they are on one line.
    fn end_marked_content(&mut self) {
        let Some((_, Some(text), start)) = self.marks.pop() else { return };
        let [first, rest @ ..] = &mut self.ink.glyphs[start..] else { return };
        let text: String =
            text.replace('\u{AD}', "-").chars().filter(|it| !it.is_control()).collect();
        if !text.trim().is_empty()
            && rest.iter().all(|it| (it.baseline - first.baseline).abs() < first.size)
        {
            rest.iter().for_each(|it| {
                (first.left, first.right) = (first.left.min(it.left), first.right.max(it.right))
            });
            first.text = BfString::String(text);
            self.ink.glyphs.truncate(start + 1);
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_clip_rect(&mut self, _: &Rect) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
