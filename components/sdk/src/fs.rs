//! Files and folders, through WASI.

use std::io;

use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};

use crate::host::paths;
use crate::{Call, Code, Failure, Result};

/// A file or folder, open for reading.
pub struct Opened {
    /// Where the path led, as results show it.
    pub path: String,
    pub handle: Descriptor,
    /// None for a folder.
    pub size: Option<u64>,
}

pub struct Entry {
    pub name: String,
    pub kind: Kind,
}

/// In the order of a listing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Folder,
    File,
    Link,
    Fifo,
    Socket,
    Device,
}

impl Opened {
    /// Opens exactly this path.
    pub fn at(path: &str) -> Result<Self> {
        let paths::Resolved { path, handle, size } = paths::resolve(path)?;
        Ok(Self { path, handle, size })
    }

    /// Refuses a folder, which the error calls `name`.
    pub fn file_size(&self, name: &str) -> Result<u64> {
        self.size.ok_or_else(|| {
            let call = Call::to("list").text("path", name);
            Code::InvalidArgument.because(format!("{name} is a folder. See its files with {call}"))
        })
    }

    /// A file's bytes, from the start.
    pub fn reader(&self) -> impl io::Read + '_ {
        Reader { handle: &self.handle, position: 0 }
    }

    /// A file's bytes, all at once, or as many as `limit` if it is larger.
    pub fn read_up_to(&self, limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size.unwrap_or(0).min(limit) as usize);
        loop {
            let position = bytes.len() as u64;
            let read = self.handle.read(limit - position, position);
            let (chunk, _) = read.map_err(|code| failure(&self.path, code))?;
            if chunk.is_empty() {
                return Ok(bytes);
            }
            bytes.extend(chunk);
        }
    }

    /// The entries of a folder at or below this one, by name. Use `.` for this one.
    pub fn entries(&self, relative: &str) -> Result<Vec<Entry>> {
        let failed = |code| failure(&crate::show::join(&self.path, relative), code);
        let opened = self.handle.open_at(
            PathFlags::empty(),
            relative,
            OpenFlags::DIRECTORY,
            DescriptorFlags::READ,
        );
        let folder = opened.map_err(failed)?;
        let stream = folder.read_directory().map_err(failed)?;
        let mut entries = Vec::new();
        while let Some(entry) = stream.read_directory_entry().map_err(failed)? {
            let kind = match entry.type_ {
                DescriptorType::Directory => Kind::Folder,
                DescriptorType::RegularFile => Kind::File,
                DescriptorType::SymbolicLink => Kind::Link,
                DescriptorType::Fifo => Kind::Fifo,
                DescriptorType::Socket => Kind::Socket,
                _ => Kind::Device,
            };
            entries.push(Entry { name: entry.name, kind });
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// The size of a file below this folder.
    pub fn size_of(&self, relative: &str) -> Option<u64> {
        Some(self.handle.stat_at(PathFlags::empty(), relative).ok()?.size)
    }

    /// The target of a link below this folder.
    pub fn target_of(&self, relative: &str) -> Option<String> {
        self.handle.readlink_at(relative).ok()
    }
}

/// Whether the last name of a path is a symbolic link.
pub fn is_link(path: &str) -> bool {
    let (folder, name) = split(path);
    Opened::at(folder).is_ok_and(|folder| folder.target_of(name).is_some())
}

/// A path's folder and its last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    if let Some((scheme, rest)) = path.split_once("://").filter(|_| crate::show::is_address(path))
        && !rest.trim_end_matches('/').contains('/')
    {
        return (&path[..scheme.len() + 3], rest.trim_end_matches('/'));
    }
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
        None => (".", path.trim_end_matches('/')),
    }
}

fn failure(path: &str, code: ErrorCode) -> Failure {
    match code {
        ErrorCode::Access | ErrorCode::NotPermitted => {
            Code::Denied.because(format!("{path} may not be read. Check its permissions."))
        }
        _ => Code::Io.because(format!("cannot read {path} ({}). Try again.", code.name())),
    }
}

struct Reader<'a> {
    handle: &'a Descriptor,
    position: u64,
}

impl io::Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.handle.read(buffer.len() as u64, self.position);
        let (chunk, _) = read.map_err(|code| io::Error::other(code.name()))?;
        buffer[..chunk.len()].copy_from_slice(&chunk);
        self.position += chunk.len() as u64;
        Ok(chunk.len())
    }
}
