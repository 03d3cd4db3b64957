//! What a component keeps in a session, and taking turns at it.

#[cfg(unix)]
use std::{fs, fs::File, os::unix::fs::MetadataExt, path::PathBuf};

use holdall_base::{Code, Interrupt, Result};
use holdall_store::Slot;
#[cfg(unix)]
use holdall_tree::{create_private_folder, wait_for_lock};

use crate::session::Session;

const MAX_KEY_BYTES: usize = 4 << 10;
const MAX_VALUE_BYTES: usize = 64 << 20;
const QUOTA_BYTES: u64 = 128 << 20;

/// One component's part of a session.
pub struct ComponentState<'a> {
    session: &'a Session,
    component: &'a str,
}

/// No other thread or process holds the same name until this is dropped, or its holder dies.
#[cfg(unix)]
pub struct Hold {
    path: PathBuf,
    _among_machines: Option<Box<dyn holdall_store::Lock>>,
    _locked: File,
}

/// The bundle has one lease for all of its state.
#[cfg(target_family = "wasm")]
pub type Hold = holdall_system::Lease;

impl Session {
    pub fn state_of<'a>(&'a self, component: &'a str) -> ComponentState<'a> {
        ComponentState { session: self, component }
    }
}

impl ComponentState<'_> {
    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.session.journal.store()?.kept(self.slot(key))?)
    }

    pub fn put(&self, key: &str, value: Option<&[u8]>) -> Result<()> {
        if let Some(value) = value {
            self.session.journal.reserve_storage(value.len() as u64)?;
        }
        let is_small =
            key.len() <= MAX_KEY_BYTES && value.map_or(0, <[u8]>::len) <= MAX_VALUE_BYTES;
        if is_small && self.session.journal.store()?.keep(self.slot(key), value, QUOTA_BYTES)? {
            return Ok(());
        }
        Err(Code::TooLarge.because(format!(
            "a tool may keep {} MiB in a session, {} MiB under one key. Commit or discard what is pending, or start a new session.",
            QUOTA_BYTES >> 20,
            MAX_VALUE_BYTES >> 20
        )))
    }

    #[cfg(unix)]
    pub fn hold(&self, name: &str, interrupt: Interrupt<'_>) -> Result<Hold> {
        let journal = &self.session.journal;
        let failed = |error| journal.state_failed(&error);
        let whole = [self.session.name(), self.component, name].join("\0");
        let folder = journal.own_dir().join("holds");
        let path = folder.join(&blake3::hash(whole.as_bytes()).to_hex()[..32]);
        create_private_folder(&folder).map_err(failed)?;
        loop {
            let file = File::options().append(true).create(true).open(&path).map_err(failed)?;
            wait_for_lock(&file, |error| journal.state_failed(error), interrupt)?;
            // The holder before may have removed the file that was waited for.
            if file.metadata().map_err(failed)?.nlink() > 0 {
                let among_machines = journal.lock_among_machines(&whole, interrupt)?;
                return Ok(Hold { path, _among_machines: among_machines, _locked: file });
            }
        }
    }

    #[cfg(target_family = "wasm")]
    pub fn hold(&self, _: &str, _: Interrupt<'_>) -> Result<Hold> {
        Hold::take().map_err(|error| self.session.journal.state_failed(&error))
    }

    fn slot<'a>(&'a self, key: &'a str) -> Slot<'a> {
        Slot { session: self.session.name(), component: self.component, key }
    }
}

#[cfg(unix)]
impl Drop for Hold {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
