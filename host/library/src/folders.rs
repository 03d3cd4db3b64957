//! Where a host keeps things.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use holdall_tree::{expand_home, spellings};

use crate::{Code, Result, Settings, tenant_folders};

const TENANTS: &str = "tenants";
const DOCUMENTS: &str = "documents";
const INDEXES: &str = "indexes";

#[derive(Clone)]
pub(crate) struct Folders {
    /// These two are the tenant's own, if there is one.
    pub(crate) state: PathBuf,
    pub(crate) cache: PathBuf,
    /// These two hold every tenant's, and what all of them share.
    pub(crate) top_state: PathBuf,
    pub(crate) top_cache: PathBuf,
}

impl Settings {
    /// For what the HTTP service keeps. No tool can reach it.
    #[doc(hidden)]
    pub fn service_dir(&self) -> Result<PathBuf> {
        Ok(Folders::top(self)?.service())
    }

    /// The folder for installed plugins and signing keys. No tool can reach it.
    pub fn plugin_dir(&self) -> Result<PathBuf> {
        Ok(Folders::chosen(self)?.plugins())
    }
}

impl Folders {
    pub(crate) fn chosen(settings: &Settings) -> Result<Self> {
        let top = Self::top(settings)?;
        let Some(name) = &settings.tenant else { return Ok(top) };
        let [state, cache] = tenant_folders::make(top.tenants(), name, settings.storage.is_some())?;
        Ok(Self { state, cache, ..top })
    }

    pub(crate) fn top(settings: &Settings) -> Result<Self> {
        let (state, cache) = Self::platform().map(|it| (it.state, it.cache)).unzip();
        let Some((state, cache)) = settings
            .state_dir
            .as_deref()
            .map(expand_home)
            .or(state)
            .zip(settings.cache_dir.as_deref().map(expand_home).or(cache))
        else {
            return Err(Code::InvalidArgument
                .because("there is no home folder. Give --state-dir and --cache-dir."));
        };
        Ok(Self::at(state, cache))
    }

    pub(crate) fn platform() -> Option<Self> {
        let base = etcetera::choose_base_strategy().ok()?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        Some(Self::at(state.join("holdall"), base.cache_dir().join("holdall")))
    }

    fn at(state: PathBuf, cache: PathBuf) -> Self {
        Self { top_state: state.clone(), top_cache: cache.clone(), state, cache }
    }

    pub(crate) fn compiled(&self) -> PathBuf {
        self.top_cache.join("compiled")
    }

    pub(crate) fn model(&self) -> PathBuf {
        self.top_state.join("model")
    }

    /// In the state and in the cache: a folder for each tenant. Services with different state may
    /// share a cache, and none may take another's tenants for erased ones of its own.
    pub(crate) fn tenants(&self) -> [PathBuf; 2] {
        let real = spellings(&self.top_state).into_iter().next().unwrap_or_default();
        let key = blake3::hash(real.as_os_str().as_encoded_bytes()).to_hex();
        [self.top_state.join(TENANTS), self.top_cache.join(TENANTS).join(&key[..32])]
    }

    pub(crate) fn documents(&self) -> PathBuf {
        self.cache.join(DOCUMENTS)
    }

    /// The parts of a cache folder that have a folder for each workspace.
    pub(crate) fn of_workspaces(cache: &Path) -> [PathBuf; 2] {
        [DOCUMENTS, INDEXES].map(|it| cache.join(it))
    }

    pub(crate) fn indexes(&self) -> PathBuf {
        self.cache.join(INDEXES)
    }

    pub(crate) fn built_in(&self) -> PathBuf {
        self.cache.join("built-in")
    }

    pub(crate) fn mcp(&self) -> PathBuf {
        self.state.join("mcp")
    }

    pub(crate) fn audit(&self) -> PathBuf {
        self.state.join("audit")
    }

    pub(crate) fn plugins(&self) -> PathBuf {
        self.state.join("plugins")
    }

    pub(crate) fn service(&self) -> PathBuf {
        self.top_state.join("service")
    }

    /// What no tool may reach. The inner folders count if an outer one is itself granted.
    pub(crate) fn private(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let inner = [
            Self::compiled,
            Self::model,
            Self::documents,
            Self::indexes,
            Self::built_in,
            Self::mcp,
            Self::audit,
            Self::plugins,
            Self::service,
        ];
        let outer = [self.top_state.clone(), self.top_cache.clone()];
        let tenants = outer.each_ref().map(|it| it.join(TENANTS));
        outer.into_iter().chain(tenants).chain(inner.map(|folder| folder(self)))
    }
}
