//! `wasi:filesystem/types`, under the policy.
//!
//! wasmtime-wasi knows no deny rules, and its `open-at` blocks on a FIFO. So every call that takes
//! a path walks it as `resolve` does, every call that writes is refused, and only the calls on an
//! open descriptor are passed on. In a plugin's own folder all are passed on, within its quota.

use std::collections::VecDeque;
use std::path::Path;

use holdall_workspace::{Folder, Follow, Handle, Kind, Place};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Datetime, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::State;
use super::descriptors::folder_descriptor;
use super::private::ENTRY_BYTES;
use crate::audit::Intent;
use crate::{Code, Error};

type Fd = Resource<Descriptor>;

/// What a `directory-entry-stream` is in the table.
type Listing = VecDeque<DirectoryEntry>;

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

/// Calls that change something, each with what it costs of the quota.
macro_rules! changing {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty, costs $cost:expr;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $type),*) -> FsResult<$result> {
            self.admit_change(&fd, $cost)?;
            self.filesystem().$name(fd, $($argument),*).await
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
        sync() -> FsResult<()>;
        sync_data() -> FsResult<()>;
    }

    /// wasmtime-wasi gives the time of a file's birth as that of its last change.
    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        let about = match self.handle(&fd) {
            Ok(Handle::File(file)) => rustix::fs::fstat(file.file()).ok(),
            Ok(Handle::Folder(folder)) => rustix::fs::fstat(folder.dir()).ok(),
            Err(_) => None,
        };
        let changed = about.and_then(|it| {
            Some(Datetime {
                seconds: it.st_ctime.try_into().ok()?,
                nanoseconds: it.st_ctime_nsec.try_into().ok()?,
            })
        });
        let stat = self.filesystem().stat(fd).await?;
        Ok(DescriptorStat { status_change_timestamp: changed, ..stat })
    }

    changing! {
        create_directory_at(path: String) -> (), costs ENTRY_BYTES;
        remove_directory_at(path: String) -> (), costs 0;
        set_size(size: u64) -> (), costs size;
        set_times(accessed: NewTimestamp, modified: NewTimestamp) -> (), costs 0;
        set_times_at(flags: PathFlags, path: String, accessed: NewTimestamp, modified: NewTimestamp) -> (), costs 0;
        symlink_at(target: String, path: String) -> (), costs ENTRY_BYTES;
        unlink_file_at(path: String) -> (), costs 0;
        write(bytes: Vec<u8>, offset: u64) -> u64, costs (bytes.len() as u64).max(ENTRY_BYTES);
    }

    async fn link_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        old: String,
        to: Fd,
        new: String,
    ) -> FsResult<()> {
        self.admit_change(&fd, 0).and_then(|()| self.admit_change(&to, ENTRY_BYTES))?;
        self.filesystem().link_at(fd, flags, old, to, new).await
    }

    async fn rename_at(&mut self, fd: Fd, old: String, to: Fd, new: String) -> FsResult<()> {
        self.admit_change(&fd, 0).and_then(|()| self.admit_change(&to, 0))?;
        self.filesystem().rename_at(fd, old, to, new).await
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.admit_change(&fd, ENTRY_BYTES)?;
        let stream = self.filesystem().write_via_stream(fd, offset)?;
        self.metered(stream)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.admit_change(&fd, 0)?;
        let stream = self.filesystem().append_via_stream(fd)?;
        self.metered(stream)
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
            self.admit_change(&fd, if how.contains(OpenFlags::CREATE) { ENTRY_BYTES } else { 0 })?;
        }
        if self.is_full() {
            return Err(ErrorCode::Quota.into());
        } else if self.is_own(&fd) {
            let opened = self.filesystem().open_at(fd, path_flags, path, how, flags).await?;
            self.own.insert(opened.rep());
            return Ok(opened);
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
        if self.is_own(&fd) {
            return self.filesystem().stat_at(fd, flags, path).await;
        }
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
        if self.is_own(&fd) {
            return self.filesystem().metadata_hash_at(fd, flags, path).await;
        }
        let (parent, name) = self.parent_of(&fd, flags, &path)?;
        let borrowed = Fd::new_borrow(parent.rep());
        let hash = self.filesystem().metadata_hash_at(borrowed, PathFlags::empty(), name).await;
        self.table.delete(parent)?;
        hash
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        if self.is_own(&fd) {
            return self.filesystem().readlink_at(fd, path).await;
        }
        let place = self.locate(&fd, PathFlags::empty(), &path)?;
        let (parent, name) = place.in_folder().ok_or(ErrorCode::NoEntry)?;
        let target = parent.read_link_contents(name)?;
        let followed = self.call.grants().locate(place.path(), Follow::Yes);
        // A denied path's name is hidden too.
        let is_denied = followed.is_err_and(|error| error.code == Code::Denied);
        Ok(if is_denied { "(denied)".into() } else { target.to_string_lossy().into_owned() })
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        if self.is_own(&fd) {
            return self.list_own(fd).await;
        }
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
        self.own.remove(&fd.rep());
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

    fn is_own(&self, fd: &Fd) -> bool {
        self.own.contains(&fd.rep())
    }

    async fn list_own(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let (mut inner, mut listing) = (self.filesystem(), Listing::new());
        let stream = inner.read_directory(fd).await?;
        while let Some(entry) =
            inner.read_directory_entry(Resource::new_borrow(stream.rep())).await?
        {
            listing.push_back(entry);
        }
        self.table.delete(stream)?;
        Ok(Resource::new_own(self.table.push(listing)?.rep()))
    }

    fn metered(
        &mut self,
        stream: Resource<DynOutputStream>,
    ) -> FsResult<Resource<DynOutputStream>> {
        let stream = self.table.delete(stream)?;
        Ok(self.table.push(self.wasi.quota.meter(stream))?)
    }

    fn admit_change(&self, fd: &Fd, cost: u64) -> FsResult<()> {
        if self.is_own(fd) {
            return self
                .wasi
                .quota
                .spend(cost)
                .then_some(())
                .ok_or(ErrorCode::InsufficientSpace.into());
        }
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
