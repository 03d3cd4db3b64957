//! Compiled components, kept on disk.
//!
//! An entry is native code. It is loaded only from a folder that nobody but this user can write
//! to, and which every policy denies to tools. Without such a folder, each process compiles anew.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use holdall_workspace::create_private_folder;
use wasmtime::Engine;
use wasmtime::component::Component;

/// Whenever an entry is added, those not used for this long are deleted.
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub(super) fn load(&self, engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Component> {
        let folder = match self.open() {
            Ok(folder) => folder,
            Err(error) => {
                tracing::warn!("not caching in {}: {error}", self.folder.display());
                return compile(engine, wasm);
            }
        };
        let entry = self.folder.join(key(engine, wasm));
        if let Ok(component) = restore(engine, &entry) {
            return Ok(component);
        }
        // Of several processes that start together, one compiles and the others wait for it.
        let _ = folder.lock();
        if let Ok(component) = restore(engine, &entry) {
            return Ok(component);
        }
        let component = compile(engine, wasm)?;
        if let Err(error) = self.add(&entry, &component.serialize()?) {
            tracing::warn!("cannot write {}: {error}", entry.display());
        }
        Ok(component)
    }

    fn open(&self) -> io::Result<File> {
        create_private_folder(&self.folder)?;
        open_own(&self.folder)
    }

    fn add(&self, entry: &Path, code: &[u8]) -> io::Result<()> {
        for old in fs::read_dir(&self.folder)?.flatten() {
            let used = old.metadata().and_then(|metadata| metadata.accessed());
            if used.is_ok_and(|used| used.elapsed().is_ok_and(|idle| idle > MAX_IDLE)) {
                let _ = fs::remove_file(old.path());
            }
        }
        let mut staged = tempfile::NamedTempFile::new_in(&self.folder)?;
        staged.write_all(code)?;
        staged.write_all(blake3::hash(code).as_bytes())?;
        staged.persist(entry)?;
        Ok(())
    }
}

fn compile(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Component> {
    let component = Component::from_binary(engine, wasm);
    // glibc would keep the compiler's scratch memory, which is more than all the rest.
    #[cfg(target_env = "gnu")]
    #[expect(unsafe_code)]
    // SAFETY: it has no preconditions, and takes the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
    component
}

fn key(engine: &Engine, wasm: &[u8]) -> String {
    let mut target = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut target);
    format!("{}-{:016x}", blake3::hash(wasm).to_hex(), target.finish())
}

/// An entry is wasmtime's serialised form, followed by its hash.
#[expect(unsafe_code)]
fn restore(engine: &Engine, entry: &Path) -> wasmtime::Result<Component> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut open_own(entry)?, &mut bytes)?;
    let Some((code, _)) =
        bytes.split_last_chunk().filter(|(code, sum)| blake3::hash(code) == **sum)
    else {
        wasmtime::bail!("the entry is damaged");
    };
    // SAFETY: these are the bytes that `add` had from `Component::serialize`: only this user can
    // write the file, no tool can reach it, and its hash shows that it has not been damaged.
    unsafe { Component::deserialize(engine, code) }
}

fn open_own(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("another user can write to it"));
    }
    Ok(file)
}
