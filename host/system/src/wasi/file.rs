//! An open file.

use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};

use holdall_base::locked;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, ErrorCode, OpenFlags, PathFlags};

use super::errors::io_error;

/// A clone is the same open file.
#[derive(Clone)]
pub struct File(Arc<Backing>);

enum Backing {
    Open(Descriptor),
    /// For reading, with its folder and its name there, and its size at the time.
    Entry(Descriptor, Arc<Descriptor>, String, u64),
    Memory(Mutex<Vec<u8>>),
}

/// The methods that Unix gives a file, by a trait of the same name.
pub trait FileExt {
    /// Fills the buffer, unless the file ends.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let is_full = self.read_at(buffer, offset)? == buffer.len();
        if is_full { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
}

pub fn nameless_file() -> io::Result<File> {
    Ok(File(Backing::Memory(Mutex::default()).into()))
}

impl File {
    pub fn new(descriptor: Descriptor) -> Self {
        Self(Backing::Open(descriptor).into())
    }

    /// One that has been opened in `folder`, and found to have that size.
    pub fn entry(descriptor: Descriptor, folder: Arc<Descriptor>, name: &str, size: u64) -> Self {
        Self(Backing::Entry(descriptor, folder, name.into(), size).into())
    }

    /// It fails for a file in memory.
    pub fn descriptor(&self) -> io::Result<&Descriptor> {
        match &*self.0 {
            Backing::Open(descriptor) | Backing::Entry(descriptor, ..) => Ok(descriptor),
            Backing::Memory(_) => Err(ErrorKind::Unsupported.into()),
        }
    }

    /// WASI does not show a mode, so this opens the file for writing to find out.
    pub fn is_write_protected(&self) -> bool {
        let Backing::Entry(_, folder, name, _) = &*self.0 else { return false };
        let opened =
            folder.open_at(PathFlags::empty(), name, OpenFlags::empty(), DescriptorFlags::WRITE);
        matches!(opened, Err(ErrorCode::Access))
    }

    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(self.clone())
    }

    pub fn size(&self) -> io::Result<u64> {
        match &*self.0 {
            Backing::Memory(bytes) => Ok(locked(bytes).len() as u64),
            _ => Ok(self.descriptor()?.stat().map_err(io_error)?.size),
        }
    }

    pub fn set_len(&self, size: u64) -> io::Result<()> {
        self.descriptor()?.set_size(size).map_err(io_error)
    }

    pub fn sync_all(&self) -> io::Result<()> {
        self.descriptor()?.sync().map_err(io_error)
    }
}

impl FileExt for File {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let known_size = match &*self.0 {
            Backing::Memory(bytes) => {
                let start = usize::try_from(offset).unwrap_or(usize::MAX);
                return io::Read::read(&mut locked(bytes).get(start..).unwrap_or_default(), buffer);
            }
            Backing::Entry(.., size) => Some(*size),
            Backing::Open(_) => None,
        };
        let (descriptor, mut filled) = (self.descriptor()?, 0);
        while filled < buffer.len() {
            let wanted = (buffer.len() - filled) as u64;
            let (chunk, _) = descriptor.read(wanted, offset + filled as u64).map_err(io_error)?;
            buffer[filled..][..chunk.len()].copy_from_slice(&chunk);
            filled += chunk.len();
            // Stopping where the file is known to end saves a search one call for each file.
            if chunk.is_empty() || known_size == Some(offset + filled as u64) {
                break;
            }
        }
        Ok(filled)
    }

    fn write_all_at(&self, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
        if let Backing::Memory(held) = &*self.0 {
            let mut held = locked(held);
            let mut cursor = io::Cursor::new(&mut *held);
            cursor.set_position(offset);
            return io::Write::write_all(&mut cursor, bytes);
        }
        while !bytes.is_empty() {
            let written = self.descriptor()?.write(bytes, offset).map_err(io_error)?;
            (bytes, offset) = (&bytes[written as usize..], offset + written);
        }
        Ok(())
    }
}
