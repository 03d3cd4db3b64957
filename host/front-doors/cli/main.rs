//! The `holdall` command.

mod attachments;
mod bundle;
mod call;
mod config;
mod directory;
mod doctor;
mod feeds;
mod forks;
mod grammar;
mod index;
mod manual;
mod model;
mod operator;
mod plugin;
mod reader;
mod report;
mod serve;
mod servers;
mod setup;
mod shell;
mod terminal;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::ArgMatches;
use holdall::{Access, Code, Error, Host, Tool};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::config::{Config, Source};
use crate::plugin::load::Loader;

/// The session that commands share unless told otherwise.
const DEFAULT_SESSION: &str = "cli";

/// Why a command did not succeed.
enum Stop {
    /// The command line or the configuration is wrong.
    Usage(Error),
    Failed(Error),
    /// All has been said, and only the exit status is left.
    Status(u8),
}

type Outcome = Result<(), Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Stop {
    /// Prints what is left to say, and gives the exit status.
    fn report(self) -> u8 {
        let (error, status) = match self {
            Self::Status(status) => return status,
            Self::Failed(error) => (error, 1),
            Self::Usage(error) => (error, 2),
        };
        terminal::complain(&error.to_string());
        status
    }
}

fn main() -> ExitCode {
    holdall::serve_as_helper();
    run().map_or_else(|stop| stop.report().into(), |()| ExitCode::SUCCESS)
}

fn run() -> Outcome {
    let built_in = Host::built_in_tools()?;
    // A plugin's tool is no subcommand until the options have said where the plugins are.
    let early = grammar::command(&built_in).allow_external_subcommands(true).get_matches();
    let (name, own) = subcommand(&early);
    start_logging(if name == "serve" { Level::INFO } else { Level::WARN });
    // A commit holds a folder open for each file, and the usual soft limit is 1,024.
    let limit = getrlimit(Resource::Nofile);
    // macOS has no hard limit, and refuses a soft one above this.
    let current = limit.maximum.or(Some(10_240));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });

    if name == "bundle" {
        return bundle::run(&early, own);
    }
    let among_unknown = grammar::options_among_unknown(own);
    let innermost = own.subcommand().map_or(among_unknown.as_ref().unwrap_or(own), |(_, it)| it);
    let source = Source::read(&early, innermost).map_err(Stop::Usage)?;
    let config = source.config().map_err(Stop::Usage)?;
    match name {
        "plugin" => return plugin::run(subcommand(own).0, innermost, &config),
        "tenant" => return operator::run(subcommand(own).0, innermost, config),
        "setup" => return setup::run(grammar::Options([&early, own]), own, &config.policy),
        "completions" | "man" => return manual::print(grammar::command(&built_in), own),
        "artifacts"
            if let Some(outcome) =
                feeds::through_broker(subcommand(own).0, innermost, config.session.as_deref()) =>
        {
            return outcome;
        }
        _ => {}
    }
    let is_built_in = built_in.iter().any(|tool| tool.name == name);
    // The HTTP service loads them for each tenant, and again at each reload.
    let is_service = name == "serve" && own.contains_id("http");
    let mut loader =
        (!is_service).then(|| Loader::new(&config, &built_in)).transpose().map_err(Stop::Usage)?;
    // A built-in tool needs the plugins only if it meets a file that it cannot read by itself.
    let plugins = loader.iter_mut().filter(|_| !is_built_in).flat_map(Loader::load);
    let host = Host::with_plugins(config.settings.clone(), plugins).map_err(Stop::Usage)?;
    if let Some(loader) = loader.filter(|_| is_built_in || name == "serve") {
        loader.keep_current(&host);
    }
    if name == "serve" {
        return serve::run(own, host, config, source);
    } else if among_unknown.is_none() {
        return dispatch(&early, host, config);
    }
    let tools: Vec<Tool> = host.tools().cloned().collect();
    dispatch(&grammar::command(&tools).get_matches(), host, config)
}

fn subcommand(matches: &ArgMatches) -> (&str, &ArgMatches) {
    matches.subcommand().unwrap_or(("", matches))
}

fn dispatch(matches: &ArgMatches, host: Host, config: Config) -> Outcome {
    let ((name, own), Config { settings, mut policy, session, agent, prompt, .. }) =
        (subcommand(matches), config);
    let (action, innermost) = subcommand(own);
    match name {
        "migrate" => return operator::migrate(&host),
        "mcp" => return servers::run(action, innermost, &host),
        "model" => return model::run(action, innermost, &host),
        "tools" => host.check_mcp(Duration::from_secs(2)),
        _ => {}
    }
    if policy.roots.is_empty() && settings.tenant.is_some() {
        return Err(Stop::Usage(
            Code::InvalidArgument
                .because("this tenant has no root of its own. Name its --workspace."),
        ));
    } else if policy.roots.is_empty() {
        policy = policy.grant(".", Access::ReadWrite);
    }
    if let ("rejoin", Ok(Some(earlier))) = (name, own.try_get_one::<PathBuf>("earlier")) {
        return report::rejoin(&host, policy, earlier);
    }
    // A fork is made, merged and discarded from its workspace.
    policy.fork.take_if(|_| name == "fork");
    let workspace = host.open(policy.clone()).map_err(Stop::Usage)?;
    let join = || {
        let session = workspace.session(session.as_deref().unwrap_or(DEFAULT_SESSION));
        session
            .and_then(|it| agent.as_ref().map_or_else(|| Ok(it.clone()), |name| it.subagent(name)))
            .map_err(Stop::Usage)
    };
    match (name, host.tools().find(|tool| tool.name == name)) {
        ("tools", _) => report::tools(&workspace, own),
        ("log", _) => report::log(&workspace, session.as_deref(), own),
        ("status", _) => report::status(&host, &workspace, own.get_flag("json")),
        ("doctor", _) => doctor::report(&workspace, &settings, &policy),
        ("prompt", _) => terminal::print(&join()?.prompt(&prompt)),
        ("artifacts" | "agent" | "history", _) => {
            feeds::run(name, action, innermost, &join()?, agent.as_deref())
        }
        ("checkpoint", _) => report::checkpoint(&join()?, own.get_one("name")),
        ("fork", _) => forks::run(action, innermost, &join()?),
        ("index", _) => index::run(&workspace, own),
        ("reader", _) => reader::run(workspace, own),
        ("purge", _) => report::purge(&workspace),
        ("call", _) | (_, None) => call::with_json(&join()?, own),
        (_, Some(tool)) => call::with_flags(&join()?, tool, own),
    }
}

/// `HOLDALL_LOG` names another level, for dependencies too.
fn start_logging(usual: Level) {
    let filter =
        match std::env::var("HOLDALL_LOG").ok().and_then(|level| level.parse::<Level>().ok()) {
            Some(level) => Targets::new().with_default(level),
            None => Targets::new()
                .with_target("holdall", usual)
                // Another server's failure is in the call's result already.
                .with_target("rmcp::transport::worker", LevelFilter::OFF)
                .with_default(Level::ERROR),
        };
    let lines = tracing_subscriber::fmt().with_max_level(Level::TRACE).with_target(false);
    let lines = lines.with_writer(io::stderr).log_internal_errors(false);
    let _ = tracing::subscriber::set_global_default(lines.finish().with(filter));
}
