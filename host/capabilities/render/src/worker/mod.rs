//! The worker process, and what is said to it.
//!
//! A message is a frame: its length, and then postcard. A request is followed by a frame with the
//! file's bytes, unless the worker has them from the request before.

mod pool;
mod serve;

use std::io::{self, Read, Write};

use holdall_documents::Tracking;
use serde::{Deserialize, Serialize};

pub(crate) use self::pool::Pool;
pub use self::serve::render_if_asked;
use crate::{Fit, MAX_UNPACKED_BYTES, View, WORKER_MEMORY_BYTES, conversion_memory};

const ROLE: &str = "--holdall-render";

#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    /// Gives a `Picture`.
    Draw(View, Fit),
    /// Gives a grey image for OCR, after so many quarter turns.
    Scan(View, u8),
    /// Gives the number of a PDF's pages.
    CountPages,
    /// Gives the `Batch` of this number.
    Convert(u32),
    /// Gives all of a document's Markdown.
    Markdown,
    /// Gives the bytes of a document that is changed to read as this, and its Markdown.
    Edit(String, Tracking),
    /// Gives the bytes of the file at this path inside it.
    Unpack(String),
    /// Gives the line and the path of each picture in a document.
    Pictures,
    /// Gives whether opening a file is refused.
    Probe,
}

impl Task {
    fn memory_bytes(&self, file_bytes: u64) -> u64 {
        match self {
            Self::Convert(_) | Self::Markdown | Self::Pictures => conversion_memory(file_bytes),
            _ => WORKER_MEMORY_BYTES,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Request {
    task: Task,
    /// The file's name, if its bytes follow.
    name: Option<String>,
    memory_bytes: u64,
}

/// A failure is its code's name and its message.
type Reply<T> = Result<T, (String, String)>;

fn write_frame(to: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(bytes)
}

fn read_frame(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_UNPACKED_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = vec![0; length as usize];
    from.read_exact(&mut bytes).map(|()| bytes)
}
