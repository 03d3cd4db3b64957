//! The little that the store, the tree and the journal ask of the system, under one set of names.
//!
//! Those three crates are built twice: for Unix, as part of the host, and for WebAssembly, as part of
//! the bundle. There the standard library has no files, so [`File`] and the functions here call WASI.
//! Nothing here applies a policy.

#[cfg(not(any(unix, target_family = "wasm")))]
compile_error!(
    "unsupported: Holdall's host needs Linux or macOS. On Windows, use WSL 2, or run holdall.wasm under wasmtime."
);

#[cfg(unix)]
mod unix;
#[cfg(target_family = "wasm")]
mod wasi;

#[cfg(unix)]
pub use self::unix::*;
#[cfg(target_family = "wasm")]
pub use self::wasi::*;
