//! A plugin's own folder, which it writes through plain WASI, within a quota.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamError, StreamResult};

pub(crate) const GUEST_PATH: &str = "/private";
/// What a new name costs.
pub(crate) const ENTRY_BYTES: u64 = 4096;
const MAX_BYTES: u64 = 64 << 20;

/// What one call may still write. Overwriting counts, and deleting gives nothing back until the next.
#[derive(Clone, Default)]
pub(crate) struct Quota(Arc<AtomicU64>);

impl Quota {
    pub(crate) fn left_in(folder: &Path) -> Self {
        let (mut used, mut folders) = (0_u64, vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            // What is too deep to measure could hold anything.
            let Ok(entries) = fs::read_dir(folder) else { return Self::default() };
            for (entry, metadata) in
                entries.flatten().filter_map(|it| it.metadata().ok().map(|metadata| (it, metadata)))
            {
                used = used.saturating_add(ENTRY_BYTES.max(metadata.blocks() * 512));
                folders.extend(metadata.is_dir().then(|| entry.path()));
            }
        }
        Self(Arc::new(MAX_BYTES.saturating_sub(used).into()))
    }

    pub(crate) fn spend(&self, bytes: u64) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok()
    }

    pub(crate) fn meter(&self, stream: DynOutputStream) -> DynOutputStream {
        Box::new(Metered { stream, quota: self.clone() })
    }
}

struct Metered {
    stream: DynOutputStream,
    quota: Quota,
}

#[wasmtime_wasi::async_trait]
impl OutputStream for Metered {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if !self.quota.spend(bytes.len() as u64) {
            return Err(StreamError::LastOperationFailed(
                std::io::Error::from(rustix::io::Errno::NOSPC).into(),
            ));
        }
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.stream.flush()
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        self.stream.check_write()
    }

    async fn cancel(&mut self) {
        self.stream.cancel().await;
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Metered {
    async fn ready(&mut self) {
        self.stream.ready().await;
    }
}
