//! Grants together with their stored state.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_store::{
    Backend, Blobs, Change, FileState, Key, Lock, Query, Retention, SessionSummary, Store,
    version_of,
};
use holdall_tree::{Aliases, Grants, Policy, create_private_folder, poll, secret};
#[cfg(unix)]
use holdall_tree::{folder_size, remove_folder};

use crate::keys;
use crate::quotas::Meter;

/// A workspace's grants and its store. It is known by the real path of its first root. Every process
/// that opens the same one, with the same state folder, shares its history.
pub struct Journal {
    grants: Grants,
    /// Shared by all workspaces.
    pub(crate) state_dir: PathBuf,
    /// This workspace's own part of `state_dir`.
    own_dir: PathBuf,
    retention: Retention,
    /// False if its history ends with this process.
    pub(crate) is_lasting: bool,
    store: OnceLock<Box<dyn Store>>,
    /// With the tenant's name.
    backend: Option<(Arc<dyn Backend>, String)>,
    pub(crate) meter: Meter,
    pub(crate) recorders: Recorders,
    pub(crate) aliases: Aliases,
    /// If it is a fork's: the fork's name, and the journal of its workspace.
    fork: Option<(String, Arc<Journal>)>,
}

/// What the recorders of one workspace's reads share, so that many sessions cost no more than a few.
#[derive(Default)]
pub(crate) struct Recorders {
    pub(crate) writers: AtomicUsize,
    /// Held while large files are in memory.
    pub(crate) loading: Mutex<()>,
}

/// No other process can open a workspace whose files do not last, so nothing of it is left behind.
#[cfg(unix)]
impl Drop for Journal {
    fn drop(&mut self) {
        if !self.is_lasting {
            let _ = remove_folder(&self.own_dir);
        }
    }
}

impl Journal {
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
        // The inner ones are named as well in case the state folder is itself a root.
        let private = [
            &all_workspaces,
            &state_dir.join("commit.lock"),
            &state_dir.join(keys::LINKS),
            state_dir,
        ];
        policy.private.extend(private.map(Path::to_owned));
        let grants = Grants::open(&policy)?;
        let first = grants.roots().next().map_or(Path::new(""), |(path, _)| path);
        let key = match (grants.is_lasting(), grants.is_on_disk(first)) {
            (true, true) => keys::of_root(state_dir, first),
            (true, false) => keys::of_tree(first),
            (false, _) => secret()?.into(),
        };
        Ok(Self {
            is_lasting: grants.is_lasting(),
            grants,
            state_dir: state_dir.to_owned(),
            own_dir: all_workspaces.join(key),
            retention: policy.history(),
            meter: Meter::new(policy.quotas),
            recorders: Recorders::default(),
            aliases: Aliases::default(),
            backend: None,
            store: OnceLock::new(),
            fork: None,
        })
    }

    /// One with no state folder. Its history is in memory, and nothing settles its commit after a crash.
    #[cfg(target_family = "wasm")]
    pub fn in_memory(policy: Policy) -> Result<Self> {
        Ok(Self { is_lasting: false, ..Self::open(policy, "/(no state)".as_ref())? })
    }

    /// A fork has its own history, and shares the workspace's quotas and the files behind addresses.
    pub(crate) fn of_fork(self: &Arc<Self>, name: &str, grants: Grants, own_dir: PathBuf) -> Self {
        Self {
            grants,
            state_dir: self.state_dir.clone(),
            own_dir,
            retention: self.retention,
            is_lasting: self.is_lasting,
            store: OnceLock::new(),
            backend: self.backend.clone(),
            meter: Meter::default(),
            recorders: Recorders::default(),
            aliases: Aliases::default(),
            fork: Some((name.into(), Arc::clone(self))),
        }
    }

    pub fn fork_name(&self) -> Option<&str> {
        self.fork.as_ref().map(|it| &*it.0)
    }

    /// That of the workspace which this is a fork of, or else itself.
    pub(crate) fn workspace(&self) -> &Self {
        self.fork.as_ref().map_or(self, |it| &it.1)
    }

    /// Keeps the store where other machines share it. `tenant` is empty if there are none.
    #[must_use]
    pub fn shared_through(mut self, backend: Option<Arc<dyn Backend>>, tenant: &str) -> Self {
        self.backend = backend.filter(|_| self.is_lasting).map(|it| (it, tenant.into()));
        self
    }

    /// Whether other machines may be working in it.
    pub fn is_shared(&self) -> bool {
        self.backend.is_some()
    }

    /// PostgreSQL cannot index a longer path.
    pub(crate) fn can_store(&self, path: &Path) -> bool {
        !self.is_shared() || path.as_os_str().len() <= Self::MAX_SHARED_PATH_BYTES
    }

    /// Where artifacts are kept, if not in [`Journal::files_dir`].
    pub fn artifact_blobs(&self) -> Option<Box<dyn Blobs>> {
        self.workspace().backend().and_then(|(backend, key)| backend.artifacts(key))
    }

    pub(crate) fn backend(&self) -> Option<(&dyn Backend, Key<'_>)> {
        let (backend, tenant) = self.backend.as_ref()?;
        Some((&**backend, Key { tenant, workspace: self.key() }))
    }

    pub fn grants(&self) -> &Grants {
        &self.grants
    }

    /// Where this workspace's state is kept.
    pub fn own_dir(&self) -> &Path {
        &self.own_dir
    }

    /// Names this workspace among all: in the state, in the cache and in a database.
    pub fn key(&self) -> &str {
        self.own_dir.file_name().and_then(|it| it.to_str()).unwrap_or_default()
    }

    /// Where the files behind addresses are kept.
    pub fn files_dir(&self) -> PathBuf {
        self.workspace().own_dir.join(Self::FILES)
    }

    /// Changes made by any session, latest first.
    pub fn changes(&self, query: &Query<'_>) -> Result<Vec<Change>> {
        Ok(self.store()?.changes(query)?)
    }

    /// The bytes of a version that was changed or read, unless they have expired.
    pub fn content(&self, version: &String) -> Result<Option<Vec<u8>>> {
        Ok(self.store()?.content(version)?)
    }

    /// The content of a state that `path` is to get back.
    pub(crate) fn stored_content(
        &self,
        grants: &Grants,
        path: &Path,
        state: &FileState,
    ) -> Result<Vec<u8>> {
        self.content(&state.version)?.filter(|it| version_of(it) == state.version).ok_or_else(
            || {
                Code::Damaged.because(format!(
                "the store has lost the earlier content of {}. Restore it from version control.",
                grants.shown(path)
            ))
            },
        )
    }

    /// False if no change can be undone.
    pub(crate) fn keeps_history(&self) -> bool {
        !self.retention.max_age.is_zero()
    }

    pub fn sessions(&self) -> Result<Vec<SessionSummary>> {
        Ok(self.store()?.sessions()?)
    }

    pub fn stored_bytes(&self) -> Result<u64> {
        Ok(self.store()?.size()?)
    }

    /// Refuses to store more than the quota leaves room for.
    pub fn reserve_storage(&self, bytes: u64) -> Result<()> {
        let whole = self.workspace();
        whole.meter.reserve(bytes, || whole.count_storage())
    }

    /// What counts against the quota of stored bytes, and that quota, if there is one.
    pub fn storage_quota(&self) -> Result<Option<(u64, u64)>> {
        let whole = self.workspace();
        whole.meter.storage_limit().map(|limit| Ok((whole.count_storage()?, limit))).transpose()
    }

    #[cfg(unix)]
    fn count_storage(&self) -> Result<u64> {
        // The files beside the folders are the store's. Only the shell could empty its scratch folder,
        // so that must not keep it from running.
        let entries = std::fs::read_dir(self.own_dir()).into_iter().flatten().flatten();
        let entries = entries.filter(|it| it.file_name() != Self::SCRATCH);
        let files: u64 = entries.map(|it| folder_size(&it.path())).sum();
        let blobs = self.artifact_blobs().map(|it| it.list("")).transpose()?;
        Ok(files + self.stored_bytes()? + blobs.iter().flatten().map(|it| it.bytes).sum::<u64>())
    }

    /// Erases all of its state. It is of no use afterwards.
    #[cfg(unix)]
    pub fn erase(&self) -> Result<()> {
        self.backend().iter().try_for_each(|(backend, key)| backend.remove(*key))?;
        remove_folder(&self.own_dir).map_err(|error| self.state_failed(&error))
    }

    pub(crate) fn store(&self) -> Result<&dyn Store> {
        if let Some(store) = self.store.get() {
            return Ok(&**store);
        }
        let opened = self.open_store(&self.own_dir, self.first_root())?;
        Ok(&**self.store.get_or_init(|| opened))
    }

    /// The store of the workspace that has this folder and this first root.
    pub(crate) fn open_store(&self, folder: &Path, root: &Path) -> Result<Box<dyn Store>> {
        if !self.is_lasting {
            return Ok(holdall_store::open_in_memory(self.retention)?);
        }
        create_private_folder(folder).map_err(|error| self.state_failed(&error))?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let store = match &self.backend {
            Some((backend, tenant)) => {
                backend.open(Key { tenant, workspace: &name }, self.retention)
            }
            None => holdall_store::open_file(&folder.join(Self::STORE_FILE), self.retention),
        };
        Ok(holdall_store::rooted(store?, root)?)
    }

    /// Empty if there is none.
    pub(crate) fn first_root(&self) -> &Path {
        self.grants.roots().next().map_or(Path::new(""), |(path, _)| path)
    }

    /// Takes a turn among machines, if there are several. The caller holds a file's lock already,
    /// which a shared volume may or may not extend to them.
    pub(crate) fn lock_among_machines(
        &self,
        name: &str,
        interrupt: Interrupt<'_>,
    ) -> Result<Option<Box<dyn Lock>>> {
        let Some((backend, key)) = self.backend() else { return Ok(None) };
        let name = format!("{}\0{name}", key.tenant);
        poll(interrupt, || Ok(backend.try_lock(&name)?)).map(Some)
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
        if error.kind() == io::ErrorKind::ResourceBusy {
            return Code::Busy.because(format!("{error}. Try again."));
        }
        Code::Io.because(format!(
            "cannot keep state in {}: {error}. Make room there, or choose another --state-dir.",
            self.state_dir.display()
        ))
    }
}
