//! The tenants and workspaces that are made at run time.
//!
//! They are small files in the state folder, which every replica mounts. Each request reads its own, so a change holds
//! at once, and nothing has to be told of it.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use holdall::{Code, Error, Result, tenant_folder_name};
use holdall_tree::{children, create_private_folder, lock_file, remove_folder, save_file, secret};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::token::{new_token, token_hash};

/// Keys of the configuration, with the values that an operator has given one tenant.
pub type Limits = serde_json::Map<String, serde_json::Value>;

const TENANT_FILE: &str = "tenant.json";
const WORKSPACES: &str = "workspaces";

#[derive(Clone)]
pub struct Roster {
    /// It has a folder for each tenant. The number in its name is the version of its layout.
    tenants: PathBuf,
    /// It has a link from the hash of each token to the folder of its tenant.
    tokens: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct TenantRecord {
    name: String,
    limits: Limits,
    token_sha256: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkspaceRecord {
    pub(crate) tenant: String,
    pub(crate) name: String,
    /// No other workspace ever has the same, so none can come into an earlier one's history.
    pub root: PathBuf,
    /// These are seconds since 1970.
    pub(crate) created: i64,
    pub(crate) expires: Option<i64>,
}

impl Roster {
    /// `folder` is the service's own, in the state folder.
    pub fn new(folder: &Path) -> Self {
        Self { tenants: folder.join("tenants-1"), tokens: folder.join("tokens-1") }
    }

    /// None unless the tenant was made here.
    pub fn limits(&self, tenant: &str) -> Result<Option<Limits>> {
        Ok(self.tenant(tenant)?.map(|it| it.limits))
    }

    /// It may have expired.
    pub fn workspace(&self, tenant: &str, name: &str) -> Result<Option<WorkspaceRecord>> {
        read(&self.workspace_file(tenant, name)?)
    }

    pub(crate) fn holder_of(&self, hash: &str) -> Result<Option<String>> {
        let record = read::<TenantRecord>(&self.tokens.join(hash).join(TENANT_FILE))?;
        Ok(record.filter(|it| it.token_sha256 == hash).map(|it| it.name))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        children(&self.tenants)
            .filter_map(|it| read::<TenantRecord>(&it.join(TENANT_FILE)).ok()?)
            .map(|it| it.name)
    }

    /// In the order of their names.
    pub(crate) fn workspaces(&self, tenant: &str) -> Result<Vec<WorkspaceRecord>> {
        let mut all: Vec<_> = workspaces_in(&self.folder_of(tenant)?).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    pub(crate) fn expired(&self) -> impl Iterator<Item = WorkspaceRecord> {
        children(&self.tenants)
            .flat_map(|it| workspaces_in(&it))
            .filter(WorkspaceRecord::has_expired)
    }

    /// Hold it for each change, from the look that the change depends on.
    pub(crate) fn lock(&self) -> Result<File> {
        lock_file(&self.tenants.with_extension("lock"), &|| Ok(()))
    }

    /// A new tenant gets a token, and so does one that `wants_token`. That replaces its earlier one.
    pub(crate) fn put_tenant(
        &self,
        name: &str,
        limits: Limits,
        wants_token: bool,
    ) -> Result<Option<String>> {
        let earlier = self.tenant(name)?.map(|it| it.token_sha256);
        let token = (wants_token || earlier.is_none()).then(new_token).transpose()?;
        let token_sha256 = token.as_deref().map(token_hash).or(earlier.clone()).unwrap_or_default();
        if token.is_some() {
            let target = Path::new("..")
                .join(self.tenants.file_name().unwrap_or_default())
                .join(tenant_folder_name(name)?);
            let linked = create_private_folder(&self.tokens)
                .and_then(|()| symlink(target, self.tokens.join(&token_sha256)));
            linked.map_err(|error| Error::io(self.tokens.display(), &error))?;
        }
        write(
            &self.folder_of(name)?.join(TENANT_FILE),
            &TenantRecord { name: name.into(), limits, token_sha256 },
        )?;
        earlier.filter(|_| token.is_some()).map(|it| remove(&self.tokens.join(it))).transpose()?;
        Ok(token)
    }

    /// From then on, nobody can call as a tenant that was made here.
    pub(crate) fn withdraw_token(&self, tenant: &str) -> Result<()> {
        self.tenant(tenant)?.map_or(Ok(()), |it| remove(&self.tokens.join(it.token_sha256)))
    }

    pub(crate) fn remove_tenant(&self, tenant: &str) -> Result<()> {
        let folder = self.folder_of(tenant)?;
        remove_folder(&folder).map_err(|error| Error::io(folder.display(), &error))
    }

    pub(crate) fn put_workspace(&self, record: &WorkspaceRecord) -> Result<()> {
        write(&self.workspace_file(&record.tenant, &record.name)?, record)
    }

    /// A later workspace of the same name stays.
    pub(crate) fn remove_workspace(
        &self,
        WorkspaceRecord { tenant, name, root, .. }: &WorkspaceRecord,
    ) -> Result<()> {
        match self.workspace(tenant, name)? {
            Some(present) if present.root == *root => remove(&self.workspace_file(tenant, name)?),
            _ => Ok(()),
        }
    }

    fn tenant(&self, name: &str) -> Result<Option<TenantRecord>> {
        self.folder_of(name).map_or(Ok(None), |it| read(&it.join(TENANT_FILE)))
    }

    fn folder_of(&self, tenant: &str) -> Result<PathBuf> {
        Ok(self.tenants.join(tenant_folder_name(tenant)?))
    }

    fn workspace_file(&self, tenant: &str, name: &str) -> Result<PathBuf> {
        Ok(self.folder_of(tenant)?.join(WORKSPACES).join(workspace_folder_name(name)? + ".json"))
    }
}

impl WorkspaceRecord {
    /// Its root is not made yet.
    pub(crate) fn new(tenant: &str, name: &str, workspaces_dir: &Path) -> Result<Self> {
        let folder = format!("{}.{}", workspace_folder_name(name)?, &secret()?[..10]);
        let root = workspaces_dir.join(tenant_folder_name(tenant)?).join(folder);
        Ok(Self {
            tenant: tenant.into(),
            name: name.into(),
            root,
            created: Timestamp::now().as_second(),
            expires: None,
        })
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|it| it <= Timestamp::now().as_second())
    }
}

fn workspace_folder_name(name: &str) -> Result<String> {
    tenant_folder_name(name)
        .map_err(|it| Code::InvalidArgument.because(it.message.replace("tenant", "workspace")))
}

fn workspaces_in(tenant: &Path) -> impl Iterator<Item = WorkspaceRecord> + use<> {
    let files = children(&tenant.join(WORKSPACES))
        .filter(|it| it.extension().is_some_and(|it| it == "json"));
    files.filter_map(|it| read(&it).inspect_err(|error| tracing::warn!("{error}")).ok()?)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => serde_json::from_slice(&bytes.map_err(|error| Error::io(path.display(), &error))?)
            .map_err(|error| {
                Code::Damaged.because(format!(
                    "{}: {error}. Restore it from a backup, or delete it.",
                    path.display()
                ))
            }),
    }
}

fn write(path: &Path, record: &impl Serialize) -> Result<()> {
    let saved = serde_json::to_vec(record).map_err(Into::into).and_then(|it| save_file(path, &it));
    saved.map_err(|error| Error::io(path.display(), &error))
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(path.display(), &error)),
        _ => Ok(()),
    }
}
