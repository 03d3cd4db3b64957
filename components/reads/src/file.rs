//! A document's bytes as text and blocks.

use holdall_sdk::host::records;
use holdall_sdk::wasi::clocks::wall_clock::Datetime;
use holdall_sdk::{Code, Opened, Result, show};
use holdall_text::signature::Kind;
use holdall_text::{Document, encoding_named, lines};

use crate::blocks::{self, Block, Style};

pub(crate) const MAX_BYTES: u64 = 64 << 20;

/// One version of a document.
pub(crate) struct Version {
    /// The host's name for its bytes.
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) style: Style,
    pub(crate) blocks: Vec<Block>,
    /// If it was converted: the line, from 0, at which each part starts.
    pub(crate) parts: Option<Vec<usize>>,
}

impl Version {
    pub(crate) fn of(path: &str, bytes: Vec<u8>, encoding: Option<&str>) -> Result<Self> {
        let name = name_of(&bytes);
        let converted = match Kind::of(path, &bytes[..bytes.len().min(2048)]) {
            // A plugin may know it.
            None if holdall_text::Format::detect(&bytes, encoding.and_then(encoding_named))
                .is_none() =>
            {
                records::convert(path, &bytes).ok()
            }
            None | Some(Kind::Image) => None,
            // `read` shows the source of such a file too.
            Some(kind) if kind.has_source() => records::convert(path, &bytes).ok(),
            Some(_) => Some(records::convert(path, &bytes)?),
        };
        let text = match &converted {
            Some(parts) => parts.concat(),
            None => match Document::decode(bytes, encoding.and_then(encoding_named)) {
                Ok(document) => document.text().into(),
                Err(_) => {
                    return Err(Code::Unsupported.because(format!(
                        "{path} is not text or a document, so it has no blocks."
                    )));
                }
            },
        };
        let start = |line: &mut usize, part: &String| {
            Some(std::mem::replace(line, *line + lines::count_endings(part.as_bytes())))
        };
        let parts = converted.map(|parts| parts.iter().scan(0, start).collect());
        let (style, blocks) = blocks::of(path, &text, parts.is_some());
        Ok(Self { name, text, style, blocks, parts })
    }
}

pub(crate) fn name_of(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().as_str().into()
}

pub(crate) fn bytes_of(file: &Opened) -> Result<Vec<u8>> {
    match file.file_size(&file.path)? {
        size @ ..=MAX_BYTES => file.read_up_to(size + 1),
        _ => Err(Code::TooLarge.because(format!(
            "{} is over {}, so its reads are not recorded.",
            file.path,
            show::size(MAX_BYTES)
        ))),
    }
}

/// When it was last modified, and when it last changed in any way, in milliseconds since 1970.
pub(crate) fn times_of(file: &Opened) -> (u64, u64) {
    let millis = |time: Option<Datetime>| {
        time.map_or(0, |it| it.seconds * 1000 + u64::from(it.nanoseconds / 1_000_000))
    };
    file.handle.stat().map_or((0, 0), |it| {
        (millis(it.data_modification_timestamp), millis(it.status_change_timestamp))
    })
}
