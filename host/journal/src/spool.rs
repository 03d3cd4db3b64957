//! What a program sends, on its way through a disk.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_store::{Attributes, Version};
use holdall_tree::FilePart;

use crate::body::hash_into;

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
