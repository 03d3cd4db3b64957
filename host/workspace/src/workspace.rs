//! Grants together with their stored state.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use holdall_store::{Backend, Blobs, Key, Retention, Store};

use crate::aliases::Aliases;
use crate::quotas::Meter;
use crate::recorder::Recorders;
use crate::{
    Change, Error, Grants, Mount, Policy, Query, Result, SessionSummary, create_private_folder,
};

/// A set of grants, known by the real path of its first root. Every process that opens the same
/// one, with the same state folder, shares its history.
pub struct Workspace {
    grants: Grants,
    /// Shared by all workspaces.
    pub(crate) state_dir: PathBuf,
    /// This workspace's own part of `state_dir`.
    own_dir: PathBuf,
    retention: Retention,
    /// The home folder, in which memory can be changed.
    home: Option<PathBuf>,
    store: OnceLock<Box<dyn Store>>,
    /// With the tenant's name.
    backend: Option<(Arc<dyn Backend>, String)>,
    pub(crate) meter: Meter,
    pub(crate) recorders: Recorders,
    pub(crate) aliases: Aliases,
}

impl Workspace {
    pub(crate) const MAX_SHARED_PATH_BYTES: usize = 2000;
    /// In the state folder: a folder for each workspace.
    pub const FOLDERS: &str = "workspaces";
    /// In a workspace's folder.
    pub const STORE_FILE: &str = "store.sqlite";
    /// In a workspace's folder: the shell's temporary files.
    pub const SCRATCH: &str = "scratch";
    /// In a workspace's folder. The number is the version of its layout.
    pub const FILES: &str = "files-1";

    /// Opens the roots. Nothing is created under `state_dir` until there is something to keep.
    pub fn open(mut policy: Policy, state_dir: &Path) -> Result<Self> {
        let all_workspaces = state_dir.join(Self::FOLDERS);
        // These two are named as well in case the state folder is itself a root.
        let private = [&all_workspaces, &state_dir.join("commit.lock"), state_dir];
        policy.private.extend(private.map(Path::to_owned));
        let grants = Grants::open(&policy)?;
        let first = grants.roots().next().map_or(Path::new(""), |(path, _)| path);
        let key = blake3::hash(first.as_os_str().as_encoded_bytes()).to_hex();
        Ok(Self {
            grants,
            state_dir: state_dir.to_owned(),
            own_dir: all_workspaces.join(&key[..32]),
            retention: policy.history(),
            meter: Meter::new(policy.quotas),
            recorders: Recorders::default(),
            aliases: Aliases::default(),
            backend: None,
            home: policy.sources.home,
            store: OnceLock::new(),
        })
    }

    /// Keeps the store where other machines share it. `tenant` is empty if there are none.
    #[must_use]
    pub fn shared_through(self, backend: Option<Arc<dyn Backend>>, tenant: &str) -> Self {
        Self { backend: backend.map(|it| (it, tenant.into())), ..self }
    }

    /// Whether other machines may be working in it.
    pub fn is_shared(&self) -> bool {
        self.backend.is_some()
    }

    /// PostgreSQL cannot index a longer path.
    pub(crate) fn can_store(&self, path: &Path) -> bool {
        !self.is_shared() || path.as_os_str().len() <= Self::MAX_SHARED_PATH_BYTES
    }

    /// Where artifacts are kept, if not in [`Workspace::files_dir`].
    pub fn artifact_blobs(&self) -> Option<Box<dyn Blobs>> {
        self.backend().and_then(|(backend, key)| backend.artifacts(key))
    }

    pub(crate) fn backend(&self) -> Option<(&dyn Backend, Key<'_>)> {
        let (backend, tenant) = self.backend.as_ref()?;
        Some((&**backend, Key { tenant, workspace: self.own_dir.file_name()?.to_str()? }))
    }

    pub fn grants(&self) -> &Grants {
        &self.grants
    }

    /// Where this workspace's state is kept.
    pub fn own_dir(&self) -> &Path {
        &self.own_dir
    }

    /// Where the files behind addresses are kept.
    pub fn files_dir(&self) -> PathBuf {
        self.own_dir.join(Self::FILES)
    }

    /// Where any session's interrupted change can be.
    pub(crate) fn grants_for_recovery(&self, grants: &Grants) -> Grants {
        let memory = self.home.iter().flat_map(|home| {
            [".holdall/memory", ".agents/memory"].map(|it| Mount::new("memory://", home.join(it)))
        });
        grants.with_mounts(memory.chain([Mount::new("work://", self.files_dir()).own()]))
    }

    /// Changes made by any session, latest first.
    pub fn changes(&self, query: &Query<'_>) -> Result<Vec<Change>> {
        Ok(self.store()?.changes(query)?)
    }

    /// The bytes of a version that was changed or read, unless they have expired.
    pub fn content(&self, version: &String) -> Result<Option<Vec<u8>>> {
        Ok(self.store()?.content(version)?)
    }

    pub fn sessions(&self) -> Result<Vec<SessionSummary>> {
        Ok(self.store()?.sessions()?)
    }

    pub fn stored_bytes(&self) -> Result<u64> {
        Ok(self.store()?.size()?)
    }

    /// Erases the history, the snapshots and the sessions.
    pub fn purge(&self) -> Result<()> {
        Ok(self.store()?.purge()?)
    }

    pub(crate) fn store(&self) -> Result<&dyn Store> {
        if let Some(store) = self.store.get() {
            return Ok(&**store);
        }
        create_private_folder(&self.own_dir).map_err(|error| self.state_failed(&error))?;
        let opened = match self.backend() {
            Some((backend, key)) => backend.open(key, self.retention)?,
            None => holdall_store::open_file(&self.own_dir.join(Self::STORE_FILE), self.retention)?,
        };
        Ok(&**self.store.get_or_init(|| opened))
    }

    /// False if its folder cannot be made, for a cause other than a full disk.
    pub(crate) fn can_keep_state(&self) -> bool {
        let is_full = |it: io::Error| {
            matches!(it.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
        };
        create_private_folder(&self.own_dir).err().is_none_or(is_full)
    }

    pub(crate) fn retention(&self) -> Retention {
        self.retention
    }

    pub(crate) fn state_failed(&self, error: &io::Error) -> Error {
        crate::Code::Io.because(format!(
            "cannot keep state in {}: {error}. Make room there, or choose another --state-dir.",
            self.state_dir.display()
        ))
    }
}
