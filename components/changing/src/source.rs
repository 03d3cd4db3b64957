//! A file that is about to be changed.

use holdall_sdk::host::changes::{size_limit, version_of};
use holdall_sdk::host::seen;
use holdall_sdk::{Code, Opened, Result, show};
use holdall_text::{Binary, Document, Encoding, Rewrite, Rewritten, encoding_named};

pub struct Source {
    pub version: String,
    pub content: Content,
    /// The encoding that this session last asked to read it in.
    pub asked_encoding: Option<String>,
}

pub enum Content {
    Text(Document),
    Binary(Vec<u8>),
}

impl Source {
    /// Loads a file, in the encoding that this session last asked to read it in.
    pub fn load(file: &Opened, name: &str) -> Result<Self> {
        check_size(name, file.file_size(name)?)?;
        let sighting = seen::last(&file.handle)?;
        let bytes = file.read_up_to(size_limit() + 1)?;
        check_size(name, bytes.len() as u64)?;
        let version = version_of(&bytes);
        // Another program may have converted it since.
        let is_utf8 = || !bytes.is_ascii() && str::from_utf8(&bytes).is_ok();
        let is_converted = |seen: &seen::Sighting| {
            seen.version.as_ref() != Some(&version)
                && (is_utf8() || Encoding::for_bom(&bytes).is_some())
        };
        let asked_encoding = sighting.filter(|it| !is_converted(it)).and_then(|it| it.encoding);
        let content = Content::decode(bytes, asked_encoding.as_deref().and_then(encoding_named));
        Ok(Self { version, content, asked_encoding })
    }

    pub fn encoding(&self) -> Option<&'static Encoding> {
        encoding_named(self.asked_encoding.as_deref()?)
    }
}

impl Content {
    pub fn decode(bytes: Vec<u8>, encoding: Option<&'static Encoding>) -> Self {
        Document::decode(bytes, encoding)
            .map_or_else(|Binary(bytes)| Self::Binary(bytes), Self::Text)
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(document) => Some(document.text()),
            Self::Binary(_) => None,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(document) => document.bytes(),
            Self::Binary(bytes) => bytes,
        }
    }

    pub fn document(&mut self, name: &str) -> Result<&mut Document> {
        match self {
            Self::Text(document) => Ok(document),
            Self::Binary(_) => Err(Code::Unsupported.because(format!(
                "{name} is a binary file, so it has no text to change. If it is text after all, read it with `encoding` first."
            ))),
        }
    }
}

pub fn check_size(name: &str, size: u64) -> Result<()> {
    let limit = size_limit();
    if size > limit {
        return Err(Code::TooLarge.because(format!(
            "{name} comes to {}, and files up to {} can be changed. Ask the user to raise `max_file_bytes`.",
            show::size(size),
            show::size(limit)
        )));
    }
    Ok(())
}

/// The new text in the encoding of `document`.
pub fn encode(rewrite: Rewrite<'_>, document: &Document, name: &str) -> Result<Rewritten> {
    rewrite.finish().map_err(|fault| {
        Code::Unsupported.because(fault.explain(name, document.format().encoding.name()))
    })
}
