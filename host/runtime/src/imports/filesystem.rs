//! `wasi:filesystem/types`, under the policy.
//!
//! wasmtime-wasi knows no deny rules, and its `open-at` blocks on a FIFO. So every call that takes
//! a path walks it as `resolve` does, every call that writes is refused, and only the calls on an
//! open descriptor are passed on.

use std::collections::VecDeque;
use std::path::Path;

use holdall_workspace::{Folder, Follow, Handle, Kind, Place};
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::State;
use super::descriptors::folder_descriptor;
use crate::audit::Intent;
use crate::{Code, Error};

type Fd = Resource<Descriptor>;

/// What a `directory-entry-stream` is in the table.
type Listing = VecDeque<DirectoryEntry>;

pub(super) fn replace_in(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    types::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    linker.allow_shadowing(false);
    Ok(())
}

impl types::Host for State {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}

macro_rules! passed_on {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $type),*) -> $result {
            self.filesystem().$name(fd, $($argument),*).await
        }
    )*};
}

macro_rules! refused {
    ($($name:ident($($type:ty),*) -> $result:ty;)*) => {$(
        async fn $name(&mut self, fd: Fd, $(_: $type),*) -> FsResult<$result> {
            self.refuse_change(&fd)
        }
    )*};
}

impl HostDescriptor for State {
    passed_on! {
        advise(offset: u64, length: u64, advice: Advice) -> FsResult<()>;
        get_flags() -> FsResult<DescriptorFlags>;
        get_type() -> FsResult<DescriptorType>;
        is_same_object(other: Fd) -> wasmtime::Result<bool>;
        metadata_hash() -> FsResult<MetadataHashValue>;
        read(length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)>;
        stat() -> FsResult<DescriptorStat>;
        sync() -> FsResult<()>;
        sync_data() -> FsResult<()>;
    }

    refused! {
        create_directory_at(String) -> ();
        link_at(PathFlags, String, Fd, String) -> ();
        remove_directory_at(String) -> ();
        rename_at(String, Fd, String) -> ();
        set_size(u64) -> ();
        set_times(NewTimestamp, NewTimestamp) -> ();
        set_times_at(PathFlags, String, NewTimestamp, NewTimestamp) -> ();
        symlink_at(String, String) -> ();
        unlink_file_at(String) -> ();
        write(Vec<u8>, u64) -> u64;
    }

    fn write_via_stream(&mut self, fd: Fd, _: u64) -> FsResult<Resource<DynOutputStream>> {
        self.refuse_change(&fd)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.refuse_change(&fd)
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.filesystem().read_via_stream(fd, offset)
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        if how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE)
            || flags.intersects(DescriptorFlags::WRITE | DescriptorFlags::MUTATE_DIRECTORY)
        {
            return self.refuse_change(&fd);
        }
        let place = self.locate(&fd, path_flags, &path)?;
        let grants = self.call.grants();
        let opened = grants.open_place(&place);
        if !matches!(opened, Ok(Handle::Folder(_))) {
            self.call.trail.note(&grants.shown(place.path()), Intent::Read, &opened);
        }
        match opened.map_err(code)? {
            Handle::File(_) if how.contains(OpenFlags::DIRECTORY) => {
                Err(ErrorCode::NotDirectory.into())
            }
            handle => self.lend(handle).map_err(code),
        }
    }

    async fn stat_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> FsResult<DescriptorStat> {
        let (parent, name) = self.parent_of(&fd, flags, &path)?;
        let stat =
            self.filesystem().stat_at(Fd::new_borrow(parent.rep()), PathFlags::empty(), name).await;
        self.table.delete(parent)?;
        stat
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        let (parent, name) = self.parent_of(&fd, flags, &path)?;
        let borrowed = Fd::new_borrow(parent.rep());
        let hash = self.filesystem().metadata_hash_at(borrowed, PathFlags::empty(), name).await;
        self.table.delete(parent)?;
        hash
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let place = self.locate(&fd, PathFlags::empty(), &path)?;
        let (parent, name) = place.in_folder().ok_or(ErrorCode::NoEntry)?;
        Ok(parent.read_link_contents(name)?.to_string_lossy().into_owned())
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let entries = self.call.grants().entries(self.folder(&fd)?)?;
        let entries = entries.iter().map(|entry| DirectoryEntry {
            name: entry.name().to_string_lossy().into_owned(),
            type_: match entry.kind() {
                Kind::File => DescriptorType::RegularFile,
                Kind::Folder => DescriptorType::Directory,
                Kind::Link => DescriptorType::SymbolicLink,
                Kind::Fifo => DescriptorType::Fifo,
                Kind::Socket => DescriptorType::Socket,
                Kind::Device => DescriptorType::CharacterDevice,
            },
        });
        Ok(Resource::new_own(self.table.push(entries.collect::<Listing>())?.rep()))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.handles.remove(&fd.rep());
        HostDescriptor::drop(&mut self.filesystem(), fd)
    }
}

impl HostDirectoryEntryStream for State {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        Ok(self.table.get_mut(&Resource::<Listing>::new_borrow(stream.rep()))?.pop_front())
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete(Resource::<Listing>::new_own(stream.rep()))?;
        Ok(())
    }
}

impl State {
    fn folder(&self, fd: &Fd) -> FsResult<&Folder> {
        match self.handle(fd).map_err(code)? {
            Handle::Folder(folder) => Ok(folder),
            Handle::File(_) => Err(ErrorCode::NotDirectory.into()),
        }
    }

    fn locate(&self, fd: &Fd, flags: PathFlags, path: &str) -> FsResult<Place> {
        let (grants, folder) = (self.call.grants(), self.folder(fd)?);
        let follow =
            if flags.contains(PathFlags::SYMLINK_FOLLOW) { Follow::Yes } else { Follow::No };
        let located = grants.locate_under(folder, Path::new(path), follow);
        if located.is_err() {
            self.call.trail.note(&grants.shown(&folder.path().join(path)), Intent::Read, &located);
        }
        located.map_err(code)
    }

    /// A passing descriptor for the folder that holds a path's end, and the name there.
    fn parent_of(&mut self, fd: &Fd, flags: PathFlags, path: &str) -> FsResult<(Fd, String)> {
        let place = self.locate(fd, flags, path)?;
        let (parent, name) = place.in_folder().ok_or(ErrorCode::NoEntry)?;
        let name = name.to_str().ok_or(ErrorCode::IllegalByteSequence)?;
        Ok((self.table.push(folder_descriptor(parent)?)?, name.into()))
    }

    fn refuse_change<T>(&self, fd: &Fd) -> FsResult<T> {
        let path = self.call.grants().shown(self.handle(fd).map_err(code)?.path());
        let refusal = Err(Code::ReadOnly.because("WASI cannot write"));
        self.call.trail.note(&path, Intent::Change, &refusal);
        refusal.map_err(code)
    }
}

fn code(error: Error) -> FsError {
    FsError::from(match error.code {
        Code::NotFound => ErrorCode::NoEntry,
        Code::Denied => ErrorCode::Access,
        Code::OutsideGrant => ErrorCode::NotPermitted,
        Code::ReadOnly => ErrorCode::ReadOnly,
        Code::Unsupported => ErrorCode::Unsupported,
        Code::InvalidArgument => ErrorCode::Invalid,
        Code::TooLarge => ErrorCode::Quota,
        _ => ErrorCode::Io,
    })
}
