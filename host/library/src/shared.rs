//! What all the workspaces of a host share.

use std::iter;
use std::sync::Arc;

use holdall_engine::{Family, Runner, Turns};
use holdall_manifest::Tool;
use holdall_ranking::ModelSlot;

use crate::audit::{AuditEvent, AuditLog};
use crate::folders::Folders;
use crate::foreign::{Foreign, Servers};
use crate::plugins::Plugins;
use crate::settings::Settings;

pub(crate) struct Shared {
    pub(crate) settings: Settings,
    pub(crate) folders: Folders,
    pub(crate) runner: Arc<Runner>,
    pub(crate) parsers: Arc<holdall_syntax::Pool>,
    /// A tenant's share of the runner.
    pub(crate) turns: Option<Turns>,
    pub(crate) audit: AuditLog,
    pub(crate) model: Arc<ModelSlot>,
    pub(crate) built_in: Arc<[Family]>,
    pub(crate) plugins: Arc<Plugins>,
    pub(crate) servers: Servers,
    pub(crate) foreign: Vec<Foreign>,
}

impl Shared {
    /// In the audit log, and to the embedder's hooks.
    pub(crate) fn record(&self, event: &AuditEvent<'_>) {
        self.audit.write(event);
        self.settings.hooks.tell(event);
    }

    /// A search that ends among the built-in ones does not look for new plugins.
    pub(crate) fn tools(&self) -> impl Iterator<Item = (&Family, &Tool)> {
        let plugins = iter::once_with(|| &self.plugins.current().families).flatten();
        self.built_in
            .iter()
            .chain(plugins)
            .flat_map(functions)
            .filter(|(_, tool)| !tool.traits.internal)
    }

    /// A function of a built-in family, which may be one that is no tool.
    pub(crate) fn built_in(&self, name: &str) -> Option<(&Family, &Tool)> {
        self.built_in.iter().flat_map(functions).find(|(_, tool)| tool.name == name)
    }
}

fn functions(family: &Family) -> impl Iterator<Item = (&Family, &Tool)> {
    family.manifest().tools.iter().map(move |tool| (family, tool))
}
