//! `wasi:filesystem/types`, under the policy.
//!
//! wasmtime-wasi knows no deny rules, and its `open-at` blocks on a FIFO. So every call that takes
//! a path walks it as `resolve` does, every call that writes is refused, and only the calls on an
//! open descriptor are passed on. In a plugin's own folder all are passed on, within its quota.

use std::collections::VecDeque;
use std::path::Path;

use holdall_base::Code;
use holdall_tree::{Folder, Follow, Handle, Place, Stat};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue,
    NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::to_wasi::{code, identity_hash, wasi_stat, wasi_type};
use crate::private_folder::ENTRY_BYTES;
use crate::state::State;
use crate::trail::Intent;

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
        read(length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)>;
        sync() -> FsResult<()>;
        sync_data() -> FsResult<()>;
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        match self.is_private(&fd) {
            true => self.filesystem().stat(fd).await,
            false => Ok(wasi_stat(&self.stat_of(&fd)?)),
        }
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        match self.is_private(&fd) {
            true => self.filesystem().metadata_hash(fd).await,
            false => Ok(identity_hash(&self.stat_of(&fd)?)),
        }
    }

    async fn is_same_object(&mut self, fd: Fd, other: Fd) -> wasmtime::Result<bool> {
        match (self.stat_of(&fd), self.stat_of(&other)) {
            (Ok(one), Ok(other)) => Ok(one.stamp.identity == other.stamp.identity),
            _ => self.filesystem().is_same_object(fd, other).await,
        }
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
        } else if self.is_private(&fd) {
            let opened = self.filesystem().open_at(fd, path_flags, path, how, flags).await?;
            self.private_descriptors.insert(opened.rep());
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
        if self.is_private(&fd) {
            return self.filesystem().stat_at(fd, flags, path).await;
        }
        Ok(wasi_stat(&self.stat_under(&fd, flags, &path)?))
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        if self.is_private(&fd) {
            return self.filesystem().metadata_hash_at(fd, flags, path).await;
        }
        Ok(identity_hash(&self.stat_under(&fd, flags, &path)?))
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        if self.is_private(&fd) {
            return self.filesystem().readlink_at(fd, path).await;
        }
        let place = self.locate(&fd, PathFlags::empty(), &path)?;
        Ok(self.call.grants().shown_target(&place)?)
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        if self.is_private(&fd) {
            return self.list_private(fd).await;
        }
        let entries = self.call.grants().entries(self.folder(&fd)?)?;
        let entries = entries.iter().map(|entry| DirectoryEntry {
            name: entry.name().to_string_lossy().into_owned(),
            type_: wasi_type(entry.kind()),
        });
        Ok(Resource::new_own(self.table.push(entries.collect::<Listing>())?.rep()))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.lent.remove(&fd.rep());
        self.private_descriptors.remove(&fd.rep());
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

    fn stat_of(&self, fd: &Fd) -> FsResult<Stat> {
        Ok(self.handle(fd).map_err(code)?.stat()?)
    }

    fn stat_under(&self, fd: &Fd, flags: PathFlags, path: &str) -> FsResult<Stat> {
        let place = self.locate(fd, flags, path)?;
        let (folder, name) = place.in_folder().ok_or(ErrorCode::NoEntry)?;
        Ok(folder.stat(name)?)
    }

    fn is_private(&self, fd: &Fd) -> bool {
        self.private_descriptors.contains(&fd.rep())
    }

    async fn list_private(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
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
        if self.is_private(fd) {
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
