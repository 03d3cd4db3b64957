//! Images and files in a result. One bad block makes a model's API refuse every later request, so
//! none leaves the host unchecked.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use holdall_base::Patience;
use holdall_json::Val;
use holdall_render::Renderer;

use crate::{Code, Content, Media, Result};

/// What the model providers take in one request at full size.
const MAX_ATTACHMENTS: usize = 20;
const MAX_AUDIO_BYTES: usize = 20 << 20;
const MAX_LABEL_BYTES: usize = 2048;
const PDF: &str = "application/pdf";

pub(crate) struct Gate<'a> {
    pub(crate) media: Media,
    pub(crate) renderer: &'a Renderer,
    pub(crate) patience: Patience<'a>,
}

/// Images, files and audio are in base64.
pub(crate) enum Block<'a> {
    Text(Cow<'a, str>),
    Image(&'a str),
    File(&'a str),
    Audio(&'a str),
    Resource { uri: &'a str, mime_type: &'a str, text: &'a str },
}

impl Gate<'_> {
    /// None unless the value is a list of `content`.
    pub(crate) fn contents(&self, value: &Val) -> Option<Vec<Content>> {
        let Val::List(items) = value else { return None };
        let blocks =
            items.iter().map(Block::of).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())?;
        Some(self.admit_all(blocks))
    }

    pub(crate) fn admit_all(&self, blocks: Vec<Block<'_>>) -> Vec<Content> {
        let mut attached = 0;
        let content = |block| {
            attached += usize::from(!matches!(block, Block::Text(_) | Block::Resource { .. }));
            self.admit(block, attached)
                .unwrap_or_else(|error| Content::Text(format!("[Not sent: {}]", error.message)))
        };
        blocks.into_iter().map(content).collect()
    }

    fn admit(&self, block: Block<'_>, attached: usize) -> Result<Content> {
        let decode = |base64| {
            BASE64_STANDARD
                .decode(base64)
                .map_err(|_| Code::Damaged.because("the tool's data is not base64."))
        };
        match block {
            Block::Text(text) => Ok(Content::Text(text.into())),
            Block::Image(_) | Block::File(_) | Block::Audio(_) if attached > MAX_ATTACHMENTS => {
                Err(Code::TooLarge
                    .because(format!("a result may have {MAX_ATTACHMENTS} images and files.")))
            }
            Block::Image(base64) if self.media.image => {
                let (bytes, mime_type) =
                    self.renderer.conform_image(decode(base64)?, self.patience)?;
                Ok(Content::Image { mime_type: mime_type.into(), bytes })
            }
            Block::File(base64) if self.media.pdf => {
                let bytes = decode(base64)?;
                self.renderer.check_pdf(&bytes, self.patience)?;
                Ok(Content::File { mime_type: PDF.into(), bytes })
            }
            Block::Audio(base64) if self.media.audio => {
                let bytes = decode(base64)?;
                let mime_type = audio_type(&bytes)
                    .filter(|_| bytes.len() <= MAX_AUDIO_BYTES)
                    .ok_or_else(|| {
                        Code::Unsupported.because(format!(
                            "audio must be WAV, MP3, Ogg or FLAC, of {} MiB at most.",
                            MAX_AUDIO_BYTES >> 20
                        ))
                    })?;
                Ok(Content::Audio { mime_type: mime_type.into(), bytes })
            }
            Block::Resource { uri, mime_type, text }
                if uri.len() + mime_type.len() <= MAX_LABEL_BYTES =>
            {
                Ok(Content::Resource {
                    uri: uri.into(),
                    mime_type: mime_type.into(),
                    text: text.into(),
                })
            }
            Block::Resource { text, .. } => Ok(Content::Text(text.into())),
            Block::Audio(_) => {
                Err(Code::Unsupported.because("audio, which this model does not take."))
            }
            Block::Image(_) => {
                Err(Code::Unsupported.because("an image, which this model does not take."))
            }
            Block::File(_) => {
                Err(Code::Unsupported.because("a file, which this model does not take."))
            }
        }
    }
}

impl<'a> Block<'a> {
    fn of(value: &'a Val) -> Option<Self> {
        let Val::Variant(case, Some(payload)) = value else { return None };
        match (&**case, &**payload) {
            ("text", Val::String(text)) => Some(Self::Text(text.into())),
            (case, Val::Record(fields)) => match (case, &fields[..]) {
                ("image", [_, (name, Val::String(data))]) if name == "base64" => {
                    Some(Self::Image(data))
                }
                ("file", [_, (name, Val::String(data))]) if name == "base64" => {
                    Some(Self::File(data))
                }
                ("audio", [_, (name, Val::String(data))]) if name == "base64" => {
                    Some(Self::Audio(data))
                }
                (
                    "resource",
                    [(name, Val::String(uri)), (_, Val::String(mime_type)), (_, Val::String(text))],
                ) if name == "uri" => Some(Self::Resource { uri, mime_type, text }),
                _ => None,
            },
            _ => None,
        }
    }
}

fn audio_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] => Some("audio/wav"),
        [b'I', b'D', b'3', ..] | [0xFF, 0xE0..=0xFF, ..] => Some("audio/mpeg"),
        [b'O', b'g', b'g', b'S', ..] => Some("audio/ogg"),
        [b'f', b'L', b'a', b'C', ..] => Some("audio/flac"),
        _ => None,
    }
}
