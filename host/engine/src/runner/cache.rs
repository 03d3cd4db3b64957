//! Compiled components, kept on disk.
//!
//! An entry is native code. It is loaded only from a folder that nobody but this user can write
//! to, and which every policy denies to tools. Without such a folder, each process compiles anew.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use holdall_tree::create_private_folder;
use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use super::compiler::Compiler;

/// Whenever an entry is added, those not used for this long are deleted.
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(super) struct Cache {
    folder: PathBuf,
    compiler: Compiler,
}

impl Cache {
    pub(super) fn new(folder: PathBuf, compiler: Compiler) -> Self {
        Self { folder, compiler }
    }

    #[expect(unsafe_code)]
    pub(super) fn component(
        &self,
        engine: &Engine,
        wasm: &[u8],
        announce: &dyn Fn(),
    ) -> wasmtime::Result<Component> {
        let code = self.code(engine, wasm, announce)?;
        // SAFETY: wasmtime made these bytes. They come straight from the compiler, or from a file
        // that only this user can write, that no tool can reach, and whose hash is right.
        unsafe { Component::deserialize(engine, code) }
    }

    #[expect(unsafe_code)]
    pub(super) fn module(&self, engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Module> {
        let code = self.code(engine, wasm, &|| {})?;
        // SAFETY: as for a component.
        unsafe { Module::deserialize(engine, code) }
    }

    fn code(&self, engine: &Engine, wasm: &[u8], announce: &dyn Fn()) -> wasmtime::Result<Vec<u8>> {
        let compile = || {
            announce();
            self.compiler.compile(engine, wasm)
        };
        let folder = match self.open() {
            Ok(folder) => folder,
            Err(error) => {
                tracing::warn!("not caching in {}: {error}", self.folder.display());
                return compile();
            }
        };
        let entry = self.folder.join(key(engine, wasm));
        // Of several processes that start together, one compiles and the others wait for it.
        let after_waiting = || folder.lock().ok().and_then(|()| restore(&entry));
        if let Some(code) = restore(&entry).or_else(after_waiting) {
            return Ok(code);
        }
        let code = compile()?;
        if let Err(error) = self.add(&entry, &code) {
            tracing::warn!("cannot write {}: {error}", entry.display());
        }
        Ok(code)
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

fn key(engine: &Engine, wasm: &[u8]) -> String {
    let mut target = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut target);
    format!("{}-{:016x}", blake3::hash(wasm).to_hex(), target.finish())
}

/// An entry is wasmtime's serialised form, followed by its hash.
fn restore(entry: &Path) -> Option<Vec<u8>> {
    let mut code = Vec::new();
    open_own(entry).and_then(|mut file| file.read_to_end(&mut code)).ok()?;
    let hash = code.split_off(code.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::hash(&code) == *hash).then_some(code)
}

fn open_own(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("another user can write to it"));
    }
    Ok(file)
}
