//! The content of a new file, which may be too large for memory.

use std::borrow::Cow;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use holdall_system::{File, FileExt};

const BUFFER_BYTES: u64 = 256 << 10;

pub trait Content {
    fn copy_to(&self, sink: &mut dyn Write) -> io::Result<()>;

    fn whole(&self) -> io::Result<Cow<'_, [u8]>>;
}

/// A range of an open file. Reading it moves no offset of the file's, so a clone reads it afresh.
#[derive(Clone)]
pub struct FilePart {
    file: Arc<File>,
    range: Range<u64>,
}

impl Content for Vec<u8> {
    fn copy_to(&self, sink: &mut dyn Write) -> io::Result<()> {
        sink.write_all(self)
    }

    fn whole(&self) -> io::Result<Cow<'_, [u8]>> {
        Ok(self.into())
    }
}

impl FilePart {
    pub fn new(file: Arc<File>, range: Range<u64>) -> Self {
        Self { file, range }
    }

    /// What is left to read.
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }
}

impl Read for FilePart {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size().min(buffer.len() as u64) as usize;
        match self.file.read_at(&mut buffer[..wanted], self.range.start)? {
            0 if wanted > 0 => {
                Err(io::Error::new(ErrorKind::UnexpectedEof, "it shrank while it was read"))
            }
            count => {
                self.range.start += count as u64;
                Ok(count)
            }
        }
    }
}

impl Content for FilePart {
    fn copy_to(&self, sink: &mut dyn Write) -> io::Result<()> {
        let capacity = self.size().clamp(1, BUFFER_BYTES) as usize;
        io::copy(&mut BufReader::with_capacity(capacity, self.clone()), sink).map(drop)
    }

    fn whole(&self) -> io::Result<Cow<'_, [u8]>> {
        let mut bytes = vec![0; self.size() as usize];
        self.clone().read_exact(&mut bytes).map(|()| bytes.into())
    }
}
