//! The content of a file, in memory or on its way through a disk.

use std::borrow::Cow;
use std::io::{self, BufReader, Read, Write};

use holdall_base::{Error, Result};
use holdall_store::Version;
use holdall_tree::{Content, FilePart};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub(crate) enum Body {
    Bytes(Vec<u8>),
    Part(FilePart),
}

impl Body {
    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Part(part) => part.size(),
        }
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Part(part) => part
                .whole()
                .map(Cow::into_owned)
                .map_err(|error| Error::io("cannot read a file", &error)),
        }
    }

    /// For an approver: the bytes, or if there are more than `limit`, a line in their place.
    pub(crate) fn into_preview(self, version: &str, limit: u64) -> Result<Vec<u8>> {
        match self.size() {
            size if size > limit => {
                Ok(format!("[{size} bytes, too many to show. Their BLAKE3 hash is {version}.]\n")
                    .into())
            }
            _ => self.into_bytes(),
        }
    }
}

impl Content for Body {
    fn copy_to(&self, sink: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Bytes(bytes) => bytes.copy_to(sink),
            Self::Part(part) => part.copy_to(sink),
        }
    }

    fn whole(&self) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Bytes(bytes) => bytes.whole(),
            Self::Part(part) => part.whole(),
        }
    }
}

/// Copies content to a sink, and gives its version.
pub(crate) fn hash_into(source: impl Read, sink: &mut dyn Write) -> io::Result<Version> {
    let (mut source, mut hasher) =
        (BufReader::with_capacity(BUFFER_BYTES, source), blake3::Hasher::new());
    while let piece @ [_, ..] = io::BufRead::fill_buf(&mut source)? {
        let length = piece.len();
        hasher.update(piece);
        sink.write_all(piece)?;
        io::BufRead::consume(&mut source, length);
    }
    Ok(hasher.finalize().to_hex().as_str().into())
}
