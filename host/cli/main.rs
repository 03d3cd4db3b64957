//! The `holdall` command.

mod config;
mod doctor;
mod grammar;
mod report;
mod shell;
mod terminal;
mod tool_command;

use std::io;
use std::process::ExitCode;

use clap::ArgMatches;
use holdall::{Access, Code, Error, Host, Session};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::Value;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config::Config;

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

fn main() -> ExitCode {
    holdall::serve_as_helper();
    let (error, status) = match run() {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Stop::Status(status)) => return status.into(),
        Err(Stop::Failed(error)) => (error, 1),
        Err(Stop::Usage(error)) => (error, 2),
    };
    terminal::complain(&error.to_string());
    ExitCode::from(status)
}

fn run() -> Outcome {
    let tools = Host::built_in_tools()?;
    let matches = grammar::command(&tools).get_matches();
    let Some((name, own)) = matches.subcommand() else {
        unreachable!("clap requires a subcommand");
    };
    start_logging(if name == "serve" { Level::INFO } else { Level::WARN });
    // A commit holds a folder open for each file, and the usual soft limit is 1,024.
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });

    let Config { settings, mut policy, session } =
        Config::of(&matches, own).map_err(Stop::Usage)?;
    let host = Host::new(settings.clone()).map_err(Stop::Usage)?;
    if name == "serve" {
        return serve(host, policy, session.as_deref());
    }
    if policy.roots.is_empty() {
        policy = policy.grant(".", Access::ReadWrite);
    }
    let workspace = host.open(policy.clone()).map_err(Stop::Usage)?;
    let join =
        || workspace.session(session.as_deref().unwrap_or(DEFAULT_SESSION)).map_err(Stop::Usage);
    match name {
        "tools" => report::tools(&workspace, own.get_flag("json")),
        "log" => report::log(&workspace, session.as_deref(), own),
        "status" => report::status(&host, &workspace, own.get_flag("json")),
        "doctor" => doctor::report(&workspace, &settings, &policy.programs),
        "purge" => report::purge(&workspace),
        "call" => {
            let (tool, arguments) = tool_command::from_json(own).map_err(Stop::Usage)?;
            call(&join()?, tool, arguments, own)
        }
        _ => {
            let tool = tools.iter().find(|tool| tool.name == name);
            let arguments = tool.map(|tool| tool_command::arguments(tool, own)).transpose();
            let arguments = arguments.map_err(Stop::Usage)?.into();
            if name == "shell" && !own.get_flag("json") {
                return shell::stream(&join()?, arguments);
            }
            call(&join()?, name, arguments, own)
        }
    }
}

fn call(session: &Session, tool: &str, arguments: Value, matches: &ArgMatches) -> Outcome {
    let result = match tool {
        "shell" => shell::finished(session, arguments),
        _ => terminal::with_progress(|options| session.call_with(tool, arguments, options)),
    };
    if !matches.get_flag("json") {
        return terminal::print(&result?.text());
    }
    let has_failed = result.is_err();
    terminal::print(&holdall_mcp::result(result).to_string())?;
    if has_failed { Err(Stop::Status(1)) } else { Ok(()) }
}

fn serve(host: Host, policy: holdall::Policy, session: Option<&str>) -> Outcome {
    let served = holdall_mcp::serve_stdio(host, policy, session);
    served.map_err(|error| match error.code {
        Code::Io => Stop::Failed(error),
        _ => Stop::Usage(error),
    })
}

/// `HOLDALL_LOG` names another level, for dependencies too.
fn start_logging(usual: Level) {
    let filter =
        match std::env::var("HOLDALL_LOG").ok().and_then(|level| level.parse::<Level>().ok()) {
            Some(level) => Targets::new().with_default(level),
            None => Targets::new().with_target("holdall", usual).with_default(Level::ERROR),
        };
    let lines = tracing_subscriber::fmt().with_max_level(Level::TRACE).with_target(false);
    let lines = lines.with_writer(io::stderr).log_internal_errors(false);
    let _ = tracing::subscriber::set_global_default(lines.finish().with(filter));
}
