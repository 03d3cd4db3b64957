//! The bytes that are to be decoded.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use crate::MAX_FILE_BYTES;
use holdall_base::{Code, Error, Result};

const HEAD_BYTES: u64 = 8 << 10;

pub(crate) struct Source {
    /// As errors show it.
    pub(crate) name: String,
    pub(crate) hash: blake3::Hash,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    Read(Arc<Vec<u8>>),
    /// Its hash was remembered, and its bytes may not be needed.
    Unread(File),
}

impl Source {
    pub(crate) fn size(&self) -> u64 {
        match &self.content {
            Content::Read(bytes) => bytes.len() as u64,
            Content::Unread(file) => file.metadata().map_or(0, |it| it.len()),
        }
    }

    pub(crate) fn of(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), hash: blake3::hash(&bytes), content: Content::Read(bytes.into()) }
    }

    /// Enough of its start to tell its kind.
    pub(crate) fn head(&self) -> Vec<u8> {
        let mut head = vec![0; self.size().min(HEAD_BYTES) as usize];
        let length = match &self.content {
            Content::Read(bytes) => io::Read::read(&mut &bytes[..], &mut head),
            Content::Unread(file) => file.read_at(&mut head, 0),
        };
        head.truncate(length.unwrap_or(0));
        head
    }

    pub(crate) fn bytes(&self) -> Result<Arc<Vec<u8>>> {
        let name = &self.name;
        match &self.content {
            Content::Read(bytes) => Ok(Arc::clone(bytes)),
            Content::Unread(file) => match read_all(file) {
                Ok(bytes) if blake3::hash(&bytes) == self.hash => Ok(bytes.into()),
                Ok(_) => Err(Code::Stale
                    .because(format!("{name} changed while it was being read. Try again."))),
                Err(error) => Err(Error::io(format!("cannot read {name}"), &error)),
            },
        }
    }
}

/// The handle's own position is left alone.
pub(crate) fn read_all(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len().min(MAX_FILE_BYTES) as usize];
    match file.read_exact_at(&mut bytes, 0) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
            Err(io::Error::other("it is being written"))
        }
        read => read.map(|()| bytes),
    }
}
