//! The tools on offer, and what runs them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::audit::AuditLog;
use crate::engine::{Family, Runner, Slots};
use crate::folders::Folders;
use crate::foreign::{Foreign, Servers};
use crate::indexes::ModelSlot;
use crate::{Code, Plugin, Policy, Result, Settings, Tool, Workspace};

/// Build one, and share it: a clone is the same host. Building compiles nothing and starts no server.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) settings: Settings,
    pub(crate) folders: Folders,
    pub(crate) runner: Arc<Runner>,
    pub(crate) parsers: Arc<holdall_syntax::Pool>,
    /// A tenant's share of the runner.
    pub(crate) turns: Option<Slots>,
    pub(crate) audit: AuditLog,
    pub(crate) model: Arc<ModelSlot>,
    pub(crate) families: Vec<Arc<Family>>,
    pub(crate) servers: Servers,
    pub(crate) foreign: Vec<Foreign>,
}

impl Host {
    /// A host with the built-in tools.
    pub fn new(settings: Settings) -> Result<Self> {
        Self::with_plugins(settings, [])
    }

    /// A host with the built-in tools and more. No two tools may have the same name.
    pub fn with_plugins(
        settings: Settings,
        plugins: impl IntoIterator<Item = Plugin>,
    ) -> Result<Self> {
        let mut built_in = Plugin::built_in()?;
        for tool in built_in.iter_mut().flat_map(|it| &mut it.manifest.tools) {
            tool.traits.unlisted.extend((!settings.suppress_repeat_reads).then(|| "fresh".into()));
        }
        Self::build(settings, families(built_in).chain(families(plugins)).collect(), None)
    }

    /// A host for one customer, who is named in [`Settings::tenant`].
    ///
    /// It has its own state, caches, plugins and hooks. It shares this host's engine and embedding
    /// model, so it is cheap. Its `max_concurrent_calls` is its share of this host's, and its calls
    /// run at a low priority, except those of the file tools.
    pub fn for_tenant(
        &self,
        mut settings: Settings,
        plugins: impl IntoIterator<Item = Plugin>,
    ) -> Result<Self> {
        if settings.tenant.is_none() {
            return Err(Code::InvalidArgument.because("the settings name no tenant. Set `tenant`."));
        }
        settings.suppress_repeat_reads = self.0.settings.suppress_repeat_reads;
        let built_in = self.0.families.iter().filter(|it| it.plugin.is_built_in).cloned();
        Self::build(settings, built_in.chain(families(plugins)).collect(), Some(&self.0))
    }

    fn build(
        settings: Settings,
        families: Vec<Arc<Family>>,
        parent: Option<&Shared>,
    ) -> Result<Self> {
        settings.check()?;
        refuse_clashes(&families)?;
        let folders = Folders::chosen(&settings)?;
        let servers = Servers::new(&settings, &folders);
        let (runner, model) = match parent {
            Some(parent) => (Arc::clone(&parent.runner), Arc::clone(&parent.model)),
            None => (
                Runner::new(folders.compiled(), &settings).into(),
                ModelSlot::new(settings.embedding_model.clone(), folders.model()).into(),
            ),
        };
        let compiler = Arc::clone(&runner);
        let parsers = match parent {
            Some(parent) => Arc::clone(&parent.parsers),
            None => holdall_syntax::Pool::new(move |wasm| compiler.module(wasm)).into(),
        };
        Ok(Self(Arc::new(Shared {
            parsers,
            foreign: servers.tools(families.iter().flat_map(|it| &it.plugin.manifest.tools)),
            servers,
            runner,
            turns: parent.map(|_| Slots::new(settings.max_concurrent_calls)),
            audit: AuditLog::new(folders.audit(), settings.storage.is_some()),
            model,
            families,
            folders,
            settings,
        })))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The tools that every host has.
    pub fn built_in_tools() -> Result<Vec<Tool>> {
        Ok(Plugin::built_in()?
            .into_iter()
            .flat_map(|plugin| plugin.manifest.tools)
            .filter(|it| !it.traits.internal)
            .collect())
    }

    /// Opens a policy's roots.
    pub fn open(&self, mut policy: Policy) -> Result<Workspace> {
        if self.0.settings.tenant.is_some() {
            crate::tenants::check_roots(&self.0.folders, &policy)?;
        }
        // Another process may trust the platform's folders, even if this one uses others.
        let platform = Folders::platform();
        policy.private.extend(platform.iter().chain([&self.0.folders]).flat_map(Folders::private));
        policy.private.extend(self.0.settings.embedding_model.clone());
        Workspace::open(self.clone(), policy)
    }

    /// Every tool that it has. A [`Workspace`] may offer fewer.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.0.tools().map(|(_, tool)| tool).chain(self.0.foreign.iter().map(|it| &it.tool))
    }

    /// Compiles and links a plugin as its first call would, without adding it or running it.
    pub fn check(&self, plugin: Plugin) -> Result<()> {
        self.0.runner.load(&Family::new(plugin), &|| {}).map(drop)
    }

    /// The file that records every call, as JSON Lines.
    pub fn audit_log(&self) -> &Path {
        self.0.audit.path()
    }

    /// For what the HTTP service keeps. No tool can reach it.
    #[doc(hidden)]
    pub fn service_dir(&self) -> PathBuf {
        self.0.folders.service()
    }

    pub fn cache_dir(&self) -> &Path {
        &self.0.folders.cache
    }
}

impl Shared {
    pub(crate) fn tools(&self) -> impl Iterator<Item = (&Family, &Tool)> {
        self.functions().filter(|(_, tool)| !tool.traits.internal)
    }

    /// It may be internal.
    pub(crate) fn built_in(&self, name: &str) -> Option<(&Family, &Tool)> {
        self.functions().find(|(family, tool)| family.plugin.is_built_in && tool.name == name)
    }

    fn functions(&self) -> impl Iterator<Item = (&Family, &Tool)> {
        self.families.iter().flat_map(|family| {
            family.plugin.manifest.tools.iter().map(move |tool| (&**family, tool))
        })
    }
}

fn families(plugins: impl IntoIterator<Item = Plugin>) -> impl Iterator<Item = Arc<Family>> {
    plugins.into_iter().map(|plugin| Family::new(plugin).into())
}

fn refuse_clashes(families: &[Arc<Family>]) -> Result<()> {
    let mut owners = HashMap::new();
    for plugin in families.iter().map(|it| &it.plugin) {
        for tool in plugin.manifest.tools.iter().filter(|it| !it.traits.internal) {
            if let Some(owner) = owners.insert(&tool.name, plugin.name()) {
                return Err(Code::Exists.because(format!(
                    "{owner} and {} both have a tool named {}. Give one a `prefix` in the configuration.",
                    plugin.name(),
                    tool.name
                )));
            }
        }
    }
    Ok(())
}
