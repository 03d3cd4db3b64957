//! The one place that names every capability.

use std::sync::Arc;
use std::time::Duration;

use holdall_addresses::{Addresses, Providers, Schemes, Unpack};
use holdall_base::Code;
use holdall_changes::Changes;
use holdall_engine::{Intent, Registry, Trail};
use holdall_journal::{Journal, family_of};
use holdall_processes::{Connection, Processes, Runner, RunnerOptions};
use holdall_ranking::{RankedSearch, RankingOptions, Readers};
use holdall_records::ReadRecords;
use holdall_render::{Renderer, Rendering};
use holdall_search::{Finder, FinderOptions};
use holdall_syntax::Parser;
use holdall_tree::Policy;
use holdall_web::Web;

use crate::added_formats::PluginFormats;
use crate::audit::AuditEvent;
use crate::shared::Shared;

/// The capabilities of one workspace. Making them starts nothing.
pub(crate) fn assemble(
    host: &Arc<Shared>,
    journal: &Arc<Journal>,
    policy: &Policy,
) -> Arc<Registry> {
    Arc::new_cyclic(|all| {
        let formats = PluginFormats {
            host: Arc::clone(host),
            journal: Arc::clone(journal),
            capabilities: all.clone(),
        };
        registry(host, journal, policy, formats)
    })
}

fn registry(
    host: &Arc<Shared>,
    journal: &Arc<Journal>,
    policy: &Policy,
    formats: PluginFormats,
) -> Registry {
    let (settings, grants) = (&host.settings, journal.grants());
    let runner = Arc::new(Runner::new(Arc::clone(journal), runner_options(host, journal, policy)));
    let renderer =
        Arc::new(Renderer::new(render_options(host, journal, formats), Arc::clone(&runner)));
    let (takes_images, takes_pdf) = (settings.media.image, settings.media.pdf);
    let suppress_repeat_reads = settings.suppress_repeat_reads;

    let mut all = Registry::default();
    let addresses = all.add(addresses(host, journal, policy, &runner, renderer.clone()));
    let finder = all.add(Finder::new(finder_options(host, journal), grants, renderer.clone()));
    all.add(Changes {
        grants: grants.clone(),
        addresses: addresses.clone(),
        suppress_repeat_reads,
    });
    let parser = all.add(Parser::new(Arc::clone(&host.parsers)));
    all.add(Processes::new(runner, addresses.schemes.clone(), policy));
    all.add(RankedSearch::new(
        ranking_options(host, journal),
        grants,
        finder.clone(),
        Readers { renderer: renderer.clone(), parser },
    ));
    all.add(ReadRecords { addresses, finder, renderer: renderer.clone() });
    all.add(Rendering { renderer, takes_images, takes_pdf });
    all.add(Web { research: settings.research.clone() });
    all
}

fn addresses(
    host: &Shared,
    journal: &Arc<Journal>,
    policy: &Policy,
    runner: &Arc<Runner>,
    renderer: Arc<Renderer>,
) -> Addresses {
    let plugins = Arc::clone(&host.plugins);
    let skills = move || {
        let current = plugins
            .current()
            .families
            .iter()
            .filter(|it| !it.manifest().skills.is_empty() && it.check_current().is_ok());
        current.map(|it| (it.manifest().name.clone(), it.manifest().skills.clone())).collect()
    };
    // A broker's thread must not keep the commands alive.
    let commands = Arc::downgrade(runner);
    let logs = move |family: &str| {
        let all = commands.upgrade().map(|it| it.commands(&|session| family_of(session) == family));
        all.into_iter().flatten().map(|it| (it.id().to_owned(), it.log())).collect()
    };
    let (sources, cache) = (policy.sources.clone(), host.folders.built_in());
    let schemes = Schemes::new(
        Arc::clone(journal),
        sources,
        cache,
        Box::new(skills),
        Box::new(logs),
        policy.history().max_age,
    );
    let mut servers = Providers::default();
    servers.add("mcp", host.servers.clone());
    let unpack: Unpack = Box::new(move |file, name, path, patience| {
        renderer.unpack(&renderer.open(file, name)?, path, patience)
    });
    Addresses::new(schemes, [servers, host.settings.providers.clone()], unpack)
}

fn runner_options(host: &Arc<Shared>, journal: &Journal, policy: &Policy) -> RunnerOptions {
    let (auditor, workspace) =
        (Arc::clone(host), journal.grants().roots().next().map(|(root, _)| root.to_owned()));
    let fork = journal.fork_name().map(String::from);
    let on_connection = move |session: &str, Connection { target, is_allowed, .. }| {
        let (trail, outcome) =
            (Trail::default(), if is_allowed { Ok(()) } else { Err(Code::Denied.because("")) });
        trail.note(&target, Intent::Connect, &outcome);
        auditor.record(&AuditEvent {
            tenant: auditor.settings.tenant.as_deref(),
            workspace: workspace.as_deref(),
            fork: fork.as_deref(),
            session,
            tool: "shell",
            paths: &trail.take().paths,
            more_paths: false,
            failure: outcome.err().map(|it| it.code),
            duration: Duration::ZERO,
        });
    };
    RunnerOptions {
        policy: policy.programs.clone(),
        helper: host.settings.helper.clone(),
        retention: policy.history(),
        on_connection: Arc::new(on_connection),
    }
}

fn render_options(
    Shared { settings, folders, .. }: &Shared,
    journal: &Journal,
    formats: PluginFormats,
) -> holdall_render::Options {
    holdall_render::Options {
        helper: settings.helper.clone(),
        cache_dir: folders.documents().join(journal.key()),
        // The text of a file that is only in memory is not put on a disk.
        cache_bytes: if journal.grants().is_lasting() { settings.document_cache_bytes } else { 0 },
        ocr_languages: settings.ocr_languages.clone(),
        added_formats: Box::new(formats),
    }
}

fn finder_options(Shared { settings, folders, .. }: &Shared, journal: &Journal) -> FinderOptions {
    FinderOptions {
        folder: folders.indexes().join(journal.key()).join("grep"),
        // A partial answer needs some of the call's time to be printed.
        time_limit: settings.search_timeout.min(settings.call_timeout * 9 / 10),
        index_bytes: settings.grep_index_bytes,
        index_min_files: settings.grep_index_min_files,
        indexes_in_background: settings.index_in_background,
    }
}

fn ranking_options(host: &Shared, journal: &Journal) -> RankingOptions {
    RankingOptions {
        folder: host.folders.indexes().join(journal.key()),
        model: Arc::clone(&host.model),
        in_background: host.settings.index_in_background,
    }
}
