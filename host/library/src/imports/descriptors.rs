//! Handles, as a guest holds them.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use holdall_workspace::{FileHandle, Handle};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{self, Descriptor, FsPerms, OpenMode};

use super::State;
use crate::{Code, Error, Result};

/// Each costs the process two file descriptors, which all calls share.
const MAX_OPEN: usize = 128;

impl State {
    /// Gives the guest a read-only descriptor.
    pub(super) fn lend(&mut self, handle: Handle) -> Result<Resource<Descriptor>> {
        let too_many = || {
            Code::TooLarge.because(format!("a call may hold {MAX_OPEN} files open. Close some."))
        };
        if self.is_full() {
            return Err(too_many());
        }
        let descriptor = match &handle {
            Handle::File(file) => file_descriptor(file.file()),
            Handle::Folder(folder) => folder_descriptor(folder.dir()),
        };
        let failed = |error| Error::io(self.call.grants().shown(handle.path()), &error);
        let lent = self.table.push(descriptor.map_err(failed)?).map_err(|_| too_many())?;
        self.handles.insert(lent.rep(), handle);
        self.searchable.remove(&lent.rep());
        Ok(lent)
    }

    pub(super) fn is_full(&self) -> bool {
        self.handles.len() + self.own.len() >= MAX_OPEN
    }

    pub(super) fn handle(&self, descriptor: &Resource<Descriptor>) -> Result<&Handle> {
        self.handles.get(&descriptor.rep()).ok_or_else(|| {
            Code::InvalidArgument.because("the descriptor is not one within the workspace.")
        })
    }

    pub(super) fn file(&self, descriptor: &Resource<Descriptor>) -> Result<&FileHandle> {
        match self.handle(descriptor)? {
            Handle::File(file) => Ok(file),
            Handle::Folder(folder) => Err(Code::InvalidArgument.because(format!(
                "{} is a folder. Give a file.",
                self.call.grants().shown(folder.path())
            ))),
        }
    }
}

// The call has a thread of its own, so WASI may block it and save the hop to another.
const MAY_BLOCK: bool = true;

fn file_descriptor(file: &File) -> io::Result<Descriptor> {
    let file =
        filesystem::File::new(file.try_clone()?, FsPerms::ReadOnly, OpenMode::READ, MAY_BLOCK);
    Ok(Descriptor::File(file))
}

pub(super) fn folder_descriptor(dir: impl AsFd) -> io::Result<Descriptor> {
    let dir = dir.as_fd().try_clone_to_owned()?.into();
    Ok(Descriptor::Dir(filesystem::Dir::new(dir, FsPerms::ReadOnly, OpenMode::READ, MAY_BLOCK)))
}
