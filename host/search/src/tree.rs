//! What is searched: a workspace's handles on the host, and WASI's in the bundle.

pub(crate) use self::platform::*;

#[cfg(not(target_family = "wasm"))]
mod platform {
    use std::ffi::OsStr;
    pub(crate) use std::fs::File;
    use std::os::unix::ffi::OsStrExt;
    pub(crate) use std::os::unix::fs::FileExt as _;
    use std::path::Path;
    pub(crate) use std::time::Instant;

    pub(crate) use holdall_workspace::*;

    pub(crate) fn path_of(bytes: &[u8]) -> &Path {
        Path::new(OsStr::from_bytes(bytes))
    }
}

#[cfg(target_family = "wasm")]
mod platform {
    use std::path::Path;

    pub(crate) use holdall_tree::*;

    pub(crate) type Stamp = ();

    /// Every name in WASI is UTF-8, and paths are cut only at slashes.
    pub(crate) fn path_of(bytes: &[u8]) -> &Path {
        Path::new(str::from_utf8(bytes).unwrap_or_default())
    }
}

pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> std::io::Result<usize> {
    file.read_at(buffer, offset)
}
