//! `wasi:filesystem/types`, under the policy. Every call that takes a path walks it as `resolve` does,
//! and every call that writes is refused.

use std::cell::RefCell;
use std::vec;

use holdall_base::{Code, Result};
use holdall_system::FileExt;
use holdall_tree::{FileHandle, Folder, Follow, Handle, Place, Stat};

use crate::Portable;
use crate::exports::wasi::filesystem::types::{
    self, Advice, Descriptor, DescriptorBorrow, DescriptorFlags, DescriptorStat, DescriptorType,
    DirectoryEntry, DirectoryEntryStream, ErrorCode, GuestDescriptor, GuestDirectoryEntryStream,
    InputStream, MetadataHashValue, NewTimestamp, OpenFlags, OutputStream, PathFlags,
};
use crate::workspace::Call;

const MAX_READ_BYTES: u64 = 1 << 20;

type Wasi<T = ()> = std::result::Result<T, ErrorCode>;

/// What a family's descriptor stands for.
pub struct Lent(pub(crate) Handle);

pub struct Listing(RefCell<vec::IntoIter<DirectoryEntry>>);

impl types::Guest for Portable {
    type Descriptor = Lent;
    type DirectoryEntryStream = Listing;

    fn filesystem_error_code(_: &types::Error) -> Option<ErrorCode> {
        Some(ErrorCode::Io)
    }
}

impl Lent {
    pub(crate) fn out(handle: Handle) -> Descriptor {
        Descriptor::new(Self(handle))
    }

    pub(crate) fn file(&self) -> Result<&FileHandle> {
        match &self.0 {
            Handle::File(file) => Ok(file),
            Handle::Folder(folder) => {
                let shown = Call::current().grants().shown(folder.path());
                Err(Code::InvalidArgument.because(format!("{shown} is a folder. Give a file.")))
            }
        }
    }

    fn folder(&self) -> Wasi<&Folder> {
        if let Handle::Folder(folder) = &self.0 { Ok(folder) } else { Err(ErrorCode::NotDirectory) }
    }

    fn locate(&self, flags: PathFlags, path: &str) -> Wasi<Place> {
        let follow =
            if flags.contains(PathFlags::SYMLINK_FOLLOW) { Follow::Yes } else { Follow::No };
        Ok(Call::current().grants().locate_under(self.folder()?, path.as_ref(), follow)?)
    }

    fn stat_under(&self, flags: PathFlags, path: &str) -> Wasi<Stat> {
        let place = self.locate(flags, path)?;
        let (folder, name) = place.in_folder().ok_or(ErrorCode::NoEntry)?;
        Ok(folder.stat(name)?)
    }
}

macro_rules! refused {
    ($($name:ident($($type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $(_: $type),*) -> Wasi<$result> {
            Err(ErrorCode::ReadOnly)
        }
    )*};
}

impl GuestDescriptor for Lent {
    refused! {
        append_via_stream() -> OutputStream;
        create_directory_at(String) -> ();
        link_at(PathFlags, String, DescriptorBorrow<'_>, String) -> ();
        remove_directory_at(String) -> ();
        rename_at(String, DescriptorBorrow<'_>, String) -> ();
        set_size(u64) -> ();
        set_times(NewTimestamp, NewTimestamp) -> ();
        set_times_at(PathFlags, String, NewTimestamp, NewTimestamp) -> ();
        symlink_at(String, String) -> ();
        unlink_file_at(String) -> ();
        write(Vec<u8>, u64) -> u64;
        write_via_stream(u64) -> OutputStream;
    }

    fn advise(&self, _: u64, _: u64, _: Advice) -> Wasi {
        Ok(())
    }

    fn sync(&self) -> Wasi {
        Ok(())
    }

    fn sync_data(&self) -> Wasi {
        Ok(())
    }

    fn get_flags(&self) -> Wasi<DescriptorFlags> {
        Ok(DescriptorFlags::READ)
    }

    fn get_type(&self) -> Wasi<DescriptorType> {
        Ok(self.0.stat()?.kind.into())
    }

    fn read(&self, length: u64, offset: u64) -> Wasi<(Vec<u8>, bool)> {
        let file = self.file()?;
        // It may have grown since it was opened.
        let likely = file.size().saturating_sub(offset).max(4096);
        let mut bytes = vec![0; length.min(likely).min(MAX_READ_BYTES) as usize];
        let count = file.file().read_at(&mut bytes, offset)?;
        bytes.truncate(count);
        Ok((bytes, count == 0))
    }

    fn read_via_stream(&self, offset: u64) -> Wasi<InputStream> {
        self.file()?.file().descriptor()?.read_via_stream(offset).map_err(|_| ErrorCode::Io)
    }

    fn read_directory(&self) -> Wasi<DirectoryEntryStream> {
        let entries = Call::current().grants().entries(self.folder()?)?;
        let entries = entries.iter().map(|it| DirectoryEntry {
            name: it.name().to_string_lossy().into(),
            type_: it.kind().into(),
        });
        Ok(DirectoryEntryStream::new(Listing(entries.collect::<Vec<_>>().into_iter().into())))
    }

    fn stat(&self) -> Wasi<DescriptorStat> {
        Ok(self.0.stat()?.into())
    }

    fn stat_at(&self, flags: PathFlags, path: String) -> Wasi<DescriptorStat> {
        self.stat_under(flags, &path).map(Into::into)
    }

    fn metadata_hash(&self) -> Wasi<MetadataHashValue> {
        Ok(self.0.stat()?.into())
    }

    fn metadata_hash_at(&self, flags: PathFlags, path: String) -> Wasi<MetadataHashValue> {
        self.stat_under(flags, &path).map(Into::into)
    }

    fn is_same_object(&self, other: DescriptorBorrow<'_>) -> bool {
        let identity = |it: &Self| it.0.stat().ok().map(|it| it.stamp.identity);
        identity(self).is_some_and(|it| Some(it) == identity(other.get()))
    }

    fn open_at(
        &self,
        path_flags: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> Wasi<Descriptor> {
        if how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE)
            || flags.intersects(DescriptorFlags::WRITE | DescriptorFlags::MUTATE_DIRECTORY)
        {
            return Err(ErrorCode::ReadOnly);
        }
        match Call::current().grants().open_place(&self.locate(path_flags, &path)?)? {
            Handle::File(_) if how.contains(OpenFlags::DIRECTORY) => Err(ErrorCode::NotDirectory),
            handle => Ok(Self::out(handle)),
        }
    }

    fn readlink_at(&self, path: String) -> Wasi<String> {
        Ok(Call::current().grants().shown_target(&self.locate(PathFlags::empty(), &path)?)?)
    }
}

impl GuestDirectoryEntryStream for Listing {
    fn read_directory_entry(&self) -> Wasi<Option<DirectoryEntry>> {
        Ok(self.0.borrow_mut().next())
    }
}
