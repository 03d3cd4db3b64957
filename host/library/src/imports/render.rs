//! `holdall:host/render`.

use base64::prelude::{BASE64_STANDARD, Engine};
use holdall_render::{self as render, Document, Job, Renderer};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use super::State;
use super::wit::render::{Failure, Fit, Host, Media, Parts, Picture, Piece, Takes, View};
use crate::Result;

const PIECE_BYTES: usize = 64 << 10;

impl Host for State {
    fn model_takes(&mut self) -> Takes {
        let media = self.call.settings().media;
        let flag = |is_taken, flag| if is_taken { flag } else { Takes::empty() };
        flag(media.image, Takes::IMAGE) | flag(media.pdf, Takes::PDF)
    }

    fn draw(&mut self, file: Resource<Descriptor>, view: View, fit: Fit) -> Rendered<Picture> {
        let fit = render::Fit {
            max_width: fit.max_width,
            max_height: fit.max_height,
            max_pixels: fit.max_pixels,
        };
        let picture = self.render(&file, |renderer, document, job| {
            renderer.draw(document, view.into(), fit, job)
        })?;
        let render::Picture {
            bytes,
            mime_type,
            size,
            format,
            original_size,
            has_more_frames,
            is_unchanged,
        } = picture;
        let media = Media { mime_type, base64: BASE64_STANDARD.encode(bytes) };
        Ok(Picture { media, size, format, original_size, has_more_frames, is_unchanged })
    }

    fn recognise(&mut self, file: Resource<Descriptor>, view: View) -> Rendered<String> {
        self.render(&file, |renderer, document, job| renderer.recognise(document, view.into(), job))
    }

    fn attach(&mut self, file: Resource<Descriptor>) -> Rendered<Media> {
        let bytes = self.render(&file, |renderer, document, job| renderer.attach(document, job))?;
        Ok(Media { mime_type: "application/pdf".into(), base64: BASE64_STANDARD.encode(&*bytes) })
    }

    fn parts_of(&mut self, file: Resource<Descriptor>) -> Rendered<Parts> {
        Ok(match self.render(&file, Renderer::parts)? {
            render::Parts::Whole => Parts::Whole,
            render::Parts::Pages(count) => Parts::Pages(count),
            render::Parts::Slides(count) => Parts::Slides(count),
            render::Parts::Sheets(names) => Parts::Sheets(names),
        })
    }

    fn markdown(&mut self, file: Resource<Descriptor>, part: u32, offset: u32) -> Rendered<Piece> {
        self.render(&file, |renderer, document, job| {
            let part = renderer.part(document, part, job)?;
            let rest = &part.markdown[part.markdown.floor_char_boundary(offset as usize)..];
            let text = &rest[..rest.floor_char_boundary(PIECE_BYTES)];
            Ok(Piece {
                text: text.into(),
                more: text.len() < rest.len(),
                is_unread: part.is_unread,
            })
        })
    }
}

type Rendered<T> = std::result::Result<T, Failure>;

impl State {
    fn render<T>(
        &mut self,
        file: &Resource<Descriptor>,
        work: impl FnOnce(&Renderer, &mut Document, Job<'_>) -> Result<T>,
    ) -> Rendered<T> {
        let kept = self.document.take();
        let (call, file) = (&self.call, self.file(file)?);
        let renderer = &call.session.workspace().renderer;
        let (path, mut document) = match kept.filter(|(path, _)| path == file.path()) {
            Some(kept) => kept,
            None => {
                (file.path().into(), renderer.open(file.file(), &call.grants().shown(file.path()))?)
            }
        };
        let result = work(
            renderer,
            &mut document,
            Job { deadline: call.early_deadline(), interrupt: &call.interrupt() },
        );
        self.document = Some((path, document));
        Ok(result?)
    }
}

impl From<View> for render::View {
    fn from(View { page, region }: View) -> Self {
        Self {
            page,
            region: region.map(|it| render::Region {
                x: it.x,
                y: it.y,
                width: it.width,
                height: it.height,
            }),
        }
    }
}
