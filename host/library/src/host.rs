//! The tools on offer, and what runs them.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use holdall_engine::{Family, Runner, RunnerOptions, Turns};
use holdall_manifest::Manifest;
use holdall_ranking::ModelSlot;

use crate::audit::AuditLog;
use crate::folders::Folders;
use crate::foreign::Servers;
use crate::plugins::Plugins;
use crate::shared::Shared;
use crate::{Code, Plugin, Result, Settings, Tool};

/// Build one, and share it: a clone is the same host. Building compiles nothing and starts no server.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Shared>);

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
        let mut built_in = built_in_families()?;
        for tool in built_in.iter_mut().flat_map(Family::tools_mut) {
            tool.traits.unlisted.extend((!settings.suppress_repeat_reads).then(|| "fresh".into()));
        }
        Self::build(settings, built_in.into(), plugins, None)
    }

    /// A host for one customer, who is named in [`Settings::tenant`].
    ///
    /// It has its own state, caches, plugins and hooks. It shares this host's engine and embedding
    /// model, so it is cheap. Its `max_concurrent_calls` is its share of this host's, and its calls
    /// run at a low priority, except those of the file tools.
    pub fn for_tenant(
        &self,
        settings: Settings,
        plugins: impl IntoIterator<Item = Plugin>,
    ) -> Result<Self> {
        if settings.tenant.is_none() {
            return Err(Code::InvalidArgument.because("the settings name no tenant. Set `tenant`."));
        }
        self.reconfigured(settings, plugins)
    }

    /// A host with other settings and plugins, which shares this one's engine and embedding model. What belongs to those, such as
    /// the folder of compiled code, stays as it is.
    pub fn reconfigured(
        &self,
        settings: Settings,
        plugins: impl IntoIterator<Item = Plugin>,
    ) -> Result<Self> {
        let settings =
            Settings { suppress_repeat_reads: self.0.settings.suppress_repeat_reads, ..settings };
        Self::build(settings, Arc::clone(&self.0.built_in), plugins, Some(&self.0))
    }

    /// Lets the plugins change while the host runs. Whenever they are listed or one is called, `source` is asked first. It gives
    /// them all anew, or None if they have not changed, and must not use this host. One with a tool whose name is taken is left out.
    pub fn follow_plugins(&self, mut source: impl FnMut() -> Option<Vec<Plugin>> + Send + 'static) {
        let fixed = self
            .0
            .built_in
            .iter()
            .flat_map(|it| &it.manifest().tools)
            .chain(self.0.foreign.iter().map(|it| &it.tool));
        let fixed: HashSet<_> =
            fixed.filter(|it| !it.traits.internal).map(|it| it.name.clone()).collect();
        self.0.plugins.follow(Box::new(move || {
            let (mut plugins, mut taken) = (source()?, fixed.clone());
            plugins.retain(|plugin| {
                let Manifest { name, tools, .. } = plugin.manifest();
                let clash = tools.iter().find(|it| taken.contains(&it.name));
                match clash {
                    Some(tool) => tracing::warn!(
                        "the plugin {name} is left out, since the name {} is taken",
                        tool.name
                    ),
                    None => taken.extend(tools.iter().map(|it| it.name.clone())),
                }
                clash.is_none()
            });
            Some(plugins)
        }));
    }

    /// How often [its plugins have changed](Host::follow_plugins).
    pub fn plugin_changes(&self) -> u64 {
        self.0.plugins.current().number
    }

    fn build(
        settings: Settings,
        built_in: Arc<[Family]>,
        plugins: impl IntoIterator<Item = Plugin>,
        parent: Option<&Shared>,
    ) -> Result<Self> {
        settings.check()?;
        let plugins: Vec<_> = plugins.into_iter().map(Family::new).collect();
        let manifests: Vec<_> = built_in.iter().chain(&plugins).map(Family::manifest).collect();
        refuse_clashes(&manifests)?;
        let folders = Folders::chosen(&settings)?;
        let servers = Servers::new(&settings, &folders);
        let (runner, model) = match parent {
            Some(parent) => (Arc::clone(&parent.runner), Arc::clone(&parent.model)),
            None => (
                Arc::new(Runner::new(RunnerOptions {
                    cache: folders.compiled(),
                    helper: settings.helper.clone(),
                    compile_timeout: settings.compile_timeout,
                    calls: settings.max_concurrent_calls,
                    idle_modules: holdall_syntax::Pool::MAX_IDLE + holdall_ranking::MAX_PARSES,
                })),
                ModelSlot::new(settings.embedding_model.clone(), folders.model()).into(),
            ),
        };
        let (compiler, clock) = (Arc::clone(&runner), Arc::clone(&runner));
        let parsers = match parent {
            Some(parent) => Arc::clone(&parent.parsers),
            None => {
                holdall_syntax::Pool::new(move |wasm| compiler.module(wasm), move || clock.tick())
                    .into()
            }
        };
        Ok(Self(Arc::new(Shared {
            parsers,
            foreign: servers.tools(manifests.iter().flat_map(|it| &it.tools)),
            servers,
            runner,
            turns: parent
                .and(settings.tenant.as_ref())
                .map(|_| Turns::new(settings.max_concurrent_calls)),
            audit: AuditLog::new(folders.audit(), settings.storage.is_some()),
            model,
            built_in,
            plugins: Plugins::new(plugins).into(),
            folders,
            settings,
        })))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The tools that every host has.
    pub fn built_in_tools() -> Result<Vec<Tool>> {
        Ok(built_in_families()?
            .iter()
            .flat_map(|family| family.manifest().tools.clone())
            .filter(|it| !it.traits.internal)
            .collect())
    }

    /// Every tool that it has. A [`Workspace`](crate::Workspace) may offer fewer.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.0.tools().map(|(_, tool)| tool).chain(self.0.foreign.iter().map(|it| &it.tool))
    }

    /// The file that records every call, as JSON Lines.
    pub fn audit_log(&self) -> &Path {
        self.0.audit.path()
    }

    pub fn cache_dir(&self) -> &Path {
        &self.0.folders.cache
    }
}

#[expect(unsafe_code)]
fn built_in_families() -> Result<Vec<Family>> {
    static FILES_CODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/files.cwasm"));
    let families = holdall_components::FAMILIES.iter().map(|&(name, wasm)| {
        let family = Family::built_in(name, wasm)?;
        // SAFETY: build.rs has wasmtime compile this very family.
        Ok(if name == "files" { unsafe { family.with_code(FILES_CODE) } } else { family })
    });
    families.collect()
}

fn refuse_clashes(manifests: &[&Manifest]) -> Result<()> {
    let mut owners = HashMap::new();
    for plugin in manifests {
        for tool in plugin.tools.iter().filter(|it| !it.traits.internal) {
            if let Some(owner) = owners.insert(&tool.name, &plugin.name) {
                return Err(Code::Exists.because(format!(
                    "{owner} and {} both have a tool named {}. Give one a `prefix` in the configuration.",
                    plugin.name,
                    tool.name
                )));
            }
        }
    }
    Ok(())
}
