//! `holdall:host/render`.

use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use holdall_base::{Patience, Result};
use holdall_engine::{CallState, Capability, Import, import};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;

use crate::wit::render::{Edited, Failure, Fit, Host, Media, Parts, Picture, Piece, Takes, View};
use crate::{self as render, Document, Renderer, wit};
use holdall_engine::State;

const PIECE_BYTES: usize = 64 << 10;

/// A workspace's renderer, and what its model takes besides text.
pub struct Rendering {
    pub renderer: Arc<Renderer>,
    pub takes_images: bool,
    pub takes_pdf: bool,
}

/// The file that this call rendered last, whose next part it is likely to ask for.
#[derive(Default)]
struct LastDocument(Option<(PathBuf, Document)>);

impl CallState for LastDocument {}

impl Capability for Rendering {
    fn imports(&self) -> Vec<Import> {
        vec![import!(wit::render)]
    }

    fn purge(&self) -> Result<()> {
        self.renderer.purge()
    }
}

impl Host for State {
    fn model_takes(&mut self) -> Takes {
        let rendering = self.capability::<Rendering>();
        let flag = |is_taken, flag| if is_taken { flag } else { Takes::empty() };
        flag(rendering.takes_images, Takes::IMAGE) | flag(rendering.takes_pdf, Takes::PDF)
    }

    fn draw(&mut self, file: Resource<Descriptor>, view: View, fit: Fit) -> Rendered<Picture> {
        let fit = render::Fit {
            max_width: fit.max_width,
            max_height: fit.max_height,
            max_pixels: fit.max_pixels,
        };
        let picture = with_document(self, &file, |renderer, document, patience| {
            renderer.draw(document, view.into(), fit, patience)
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
        with_document(self, &file, |renderer, document, patience| {
            renderer.recognise(document, view.into(), patience)
        })
    }

    fn attach(&mut self, file: Resource<Descriptor>) -> Rendered<Media> {
        let bytes = with_document(self, &file, |renderer, document, patience| {
            renderer.attach(document, patience)
        })?;
        Ok(Media { mime_type: "application/pdf".into(), base64: BASE64_STANDARD.encode(&*bytes) })
    }

    fn added_extensions(&mut self) -> Vec<String> {
        let all = self.capability::<Rendering>().renderer.added_extensions();
        all.split_ascii_whitespace().map(Into::into).collect()
    }

    fn parts_of(&mut self, file: Resource<Descriptor>) -> Rendered<Parts> {
        Ok(match with_document(self, &file, Renderer::parts)? {
            render::Parts::Whole => Parts::Whole,
            render::Parts::Pages(count) => Parts::Pages(count),
            render::Parts::Slides(count) => Parts::Slides(count),
            render::Parts::Sheets(names) => Parts::Sheets(names),
        })
    }

    fn markdown(&mut self, file: Resource<Descriptor>, part: u32, offset: u32) -> Rendered<Piece> {
        with_document(self, &file, |renderer, document, patience| {
            let part = renderer.part(document, part, patience)?;
            let rest = &part.markdown[part.markdown.floor_char_boundary(offset as usize)..];
            let text = &rest[..rest.floor_char_boundary(PIECE_BYTES)];
            Ok(Piece {
                text: text.into(),
                more: text.len() < rest.len(),
                is_unread: part.is_unread,
            })
        })
    }

    fn markdown_of(&mut self, name: String, content: Vec<u8>) -> Rendered<String> {
        with_renderer(self, |renderer, patience| renderer.markdown_of(&name, content, patience))
    }

    fn edit(
        &mut self,
        name: String,
        content: Vec<u8>,
        markdown: String,
        track_changes: Option<bool>,
    ) -> Rendered<Edited> {
        let (content, markdown) = with_renderer(self, |renderer, patience| {
            renderer.edit(&name, content, markdown, track_changes, patience)
        })?;
        Ok(Edited { content, markdown })
    }
}

fn with_renderer<T>(
    state: &State,
    work: impl FnOnce(&Renderer, Patience<'_>) -> Result<T>,
) -> Rendered<T> {
    let patience =
        Patience { deadline: state.call.early_deadline(), interrupt: &state.call.interrupt() };
    Ok(work(&state.capability::<Rendering>().renderer, patience)?)
}

type Rendered<T> = std::result::Result<T, Failure>;

fn with_document<T>(
    state: &mut State,
    file: &Resource<Descriptor>,
    work: impl FnOnce(&Renderer, &mut Document, Patience<'_>) -> Result<T>,
) -> Rendered<T> {
    let kept = state.states.of::<LastDocument>().0.take();
    let (call, file) = (&state.call, state.file(file)?);
    let renderer = &state.capability::<Rendering>().renderer;
    let (path, mut document) = match kept.filter(|(path, _)| path == file.path()) {
        Some(kept) => kept,
        None => {
            (file.path().into(), renderer.open(file.file(), &call.grants().shown(file.path()))?)
        }
    };
    let result = work(
        renderer,
        &mut document,
        Patience { deadline: call.early_deadline(), interrupt: &call.interrupt() },
    );
    state.states.of::<LastDocument>().0 = Some((path, document));
    Ok(result?)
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
