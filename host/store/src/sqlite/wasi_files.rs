//! SQLite's files in the bundle.
//!
//! WASI has no shared memory, so SQLite stays with its rollback journal. It has no locks either, so
//! every transaction holds the process's [`Lease`].

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::OnceLock;

use holdall_system::{self as system, File, FileExt, Lease};
use sqlite_wasm_rs::vfs::{
    AccessMode, LockLevel, OpenOptions, OpenRequest, OpenedFile, SQLiteIoMethods, SQLiteVfs,
    SyncOptions, VfsError, VfsErrorCode, VfsFile, VfsResult, VfsStore, register_vfs,
};

use super::wasi_hooks::Services;
use crate::error::{Error, Result};

struct WasiFiles;

struct OpenFile {
    file: File,
    lease: Option<Lease>,
}

/// Makes these the files that SQLite opens.
#[expect(unsafe_code, reason = "SQLite takes a table of C functions")]
pub(super) fn register() -> Result<()> {
    static OUTCOME: OnceLock<Option<String>> = OnceLock::new();
    // SAFETY: the callbacks and the layout are the library's own, and there is one thread.
    let register = || unsafe { register_vfs::<WasiFiles, WasiFiles>("wasi", (), true) };
    let failure = OUTCOME.get_or_init(|| register().err().map(|it| it.to_string()));
    failure.clone().map_or(Ok(()), |it| Err(Error::Io(it)))
}

impl SQLiteIoMethods for WasiFiles {
    type Store = Self;
}

impl SQLiteVfs<Self> for WasiFiles {
    type Os = Services;

    fn os((): &()) -> &Services {
        &Services
    }
}

impl VfsStore for WasiFiles {
    type File = OpenFile;
    type AppData = ();

    fn open_file((): &(), request: OpenRequest<'_>) -> VfsResult<OpenedFile<OpenFile>> {
        let named = request.filename.map(|name| system::open_to_write(name.path().as_ref()));
        let file = named.unwrap_or_else(system::nameless_file).map_err(failed)?;
        Ok(OpenedFile { file: OpenFile { file, lease: None }, access: request.options.access() })
    }

    fn close_file((): &(), name: Option<&str>, _: OpenFile, options: OpenOptions) -> VfsResult<()> {
        name.filter(|_| options.delete_on_close())
            .map_or(Ok(()), |it| Self::delete_file(&(), it, false))
    }

    fn access((): &(), name: &str, _: AccessMode) -> VfsResult<bool> {
        Ok(system::is_present(name.as_ref()))
    }

    fn full_pathname((): &(), name: &str) -> VfsResult<String> {
        Ok(name.into())
    }

    /// Removing its journal is what commits a transaction.
    fn delete_file((): &(), name: &str, _: bool) -> VfsResult<()> {
        Lease::renew().and_then(|()| system::remove_file(name)).map_err(failed)?;
        // Not every system can sync a folder.
        let _ = system::open_folder(&Path::new(name).with_file_name("")).map(|it| it.sync());
        Ok(())
    }
}

impl VfsFile for OpenFile {
    fn read(&mut self, buffer: &mut [u8], offset: u64) -> VfsResult<usize> {
        Lease::renew().and_then(|()| self.file.read_at(buffer, offset)).map_err(failed)
    }

    fn write(&mut self, bytes: &[u8], offset: u64) -> VfsResult<()> {
        Lease::renew().and_then(|()| self.file.write_all_at(bytes, offset)).map_err(failed)
    }

    fn truncate(&mut self, size: u64) -> VfsResult<()> {
        Lease::renew().and_then(|()| self.file.set_len(size)).map_err(failed)
    }

    fn sync(&mut self, _: SyncOptions) -> VfsResult<()> {
        self.file.sync_all().map_err(failed)
    }

    fn size(&self) -> VfsResult<u64> {
        self.file.size().map_err(failed)
    }

    fn lock(&mut self, _: LockLevel) -> VfsResult<()> {
        self.lease = Some(Lease::take().map_err(failed)?);
        Ok(())
    }

    fn unlock(&mut self, level: LockLevel) -> VfsResult<()> {
        self.lease.take_if(|_| level == LockLevel::None);
        Ok(())
    }

    /// SQLite asks this while it holds the lease, so a journal that it finds is a dead process's.
    fn check_reserved_lock(&self) -> VfsResult<bool> {
        Ok(false)
    }
}

fn failed(error: io::Error) -> VfsError {
    let code = match error.kind() {
        ErrorKind::ResourceBusy => VfsErrorCode::Busy,
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => VfsErrorCode::Full,
        _ => VfsErrorCode::Io,
    };
    VfsError::new(code, error.to_string().into())
}
