//! The content of a file, in memory or on its way through a disk.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_store::{Attributes, Version};
use holdall_tree::{Content, FilePart};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub(crate) enum Body {
    Bytes(Vec<u8>),
    Part(FilePart),
}

/// A file with no name, which holds what a program sends until that is committed.
pub struct Spool {
    file: Arc<File>,
    size: u64,
    limit: u64,
}

/// One file's content in a [`Spool`].
#[derive(Clone)]
pub struct Spooled {
    pub(crate) version: Version,
    pub(crate) part: FilePart,
    /// Those of a new file, if it is to be executable.
    pub(crate) attributes: Option<Attributes>,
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

impl Spool {
    pub(crate) fn new(file: File, limit: u64) -> Self {
        Self { file: file.into(), size: 0, limit }
    }

    /// Takes in all of `source`.
    pub fn add(
        &mut self,
        source: &mut dyn Read,
        is_executable: bool,
        interrupt: Interrupt<'_>,
    ) -> Result<Spooled> {
        let failed = |error| {
            interrupt().err().unwrap_or_else(|| {
                Error::io("nothing was changed; the content did not arrive whole", &error)
            })
        };
        let source =
            Interruptible(source, interrupt).take((self.limit - self.size).saturating_add(1));
        let version = hash_into(source, &mut &*self.file).map_err(failed)?;
        let about = self.file.metadata().map_err(failed)?;
        if about.len() > self.limit {
            return Err(self.too_large());
        }
        let part = FilePart::new(Arc::clone(&self.file), self.size..about.len());
        self.size = about.len();
        let attributes =
            Attributes { mode: 0o755, user: about.uid(), group: about.gid(), extended: Vec::new() };
        Ok(Spooled { version, part, attributes: is_executable.then_some(attributes) })
    }

    /// The file itself, with all that has been added.
    pub fn into_file(self) -> Arc<File> {
        self.file
    }

    fn too_large(&self) -> Error {
        Code::TooLarge.because(format!(
            "one change may bring {} bytes here, by `shell.max_file_bytes` and the quotas. Nothing was changed. Send less.",
            self.limit
        ))
    }
}

struct Interruptible<'a>(&'a mut dyn Read, Interrupt<'a>);

impl Read for Interruptible<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.1)().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}
