//! Handles, as a guest holds them.

use std::any::Any;
use std::fs::File;
use std::io;

use holdall_base::{Code, Error, Result};
use holdall_tree::{FileHandle, Folder, Handle};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{self, Descriptor, FsPerms, OpenMode};

use crate::state::{Lent, State};

/// Each costs the process two file descriptors, which all calls share.
const MAX_OPEN: usize = 128;

impl State {
    /// Gives the guest a read-only descriptor.
    pub fn lend(&mut self, handle: Handle) -> Result<Resource<Descriptor>> {
        let too_many = || {
            Code::TooLarge.because(format!("a call may hold {MAX_OPEN} files open. Close some."))
        };
        if self.is_full() {
            return Err(too_many());
        }
        let descriptor = match &handle {
            Handle::File(file) => file_descriptor(file.file()),
            Handle::Folder(folder) => folder_descriptor(folder),
        };
        let failed = |error| Error::io(self.call.grants().shown(handle.path()), &error);
        let lent = self.table.push(descriptor.map_err(failed)?).map_err(|_| too_many())?;
        self.lent.insert(lent.rep(), Lent { handle, note: None });
        Ok(lent)
    }

    /// Keeps a value with a lent descriptor, for as long as the guest holds that.
    pub fn attach_note(&mut self, descriptor: &Resource<Descriptor>, note: impl Any + Send) {
        if let Some(lent) = self.lent.get_mut(&descriptor.rep()) {
            lent.note = Some(Box::new(note));
        }
    }

    pub fn note_on<T: Any>(&self, descriptor: &Resource<Descriptor>) -> Option<&T> {
        self.lent.get(&descriptor.rep())?.note.as_ref()?.downcast_ref()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.lent.len() + self.private_descriptors.len() >= MAX_OPEN
    }

    pub fn handle(&self, descriptor: &Resource<Descriptor>) -> Result<&Handle> {
        self.lent.get(&descriptor.rep()).map(|it| &it.handle).ok_or_else(|| {
            Code::InvalidArgument.because("the descriptor is not one within the workspace.")
        })
    }

    pub fn file(&self, descriptor: &Resource<Descriptor>) -> Result<&FileHandle> {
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

/// Every call that would look into it is answered from the [`Folder`], so for one that is on no disk
/// any handle can stand in.
fn folder_descriptor(folder: &Folder) -> io::Result<Descriptor> {
    let dir = match folder.directory().descriptor() {
        Some(descriptor) => descriptor.try_clone_to_owned()?.into(),
        None => File::open("/dev/null")?,
    };
    Ok(Descriptor::Dir(filesystem::Dir::new(dir, FsPerms::ReadOnly, OpenMode::READ, MAY_BLOCK)))
}
