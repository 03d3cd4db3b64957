//! The subcommands and options.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use holdall::Tool;

use crate::tool_command;

pub(crate) fn command(tools: &[Tool]) -> Command {
    let call = Command::new("call")
        .about("Calls a tool with the arguments that MCP would send")
        .arg(Arg::new("tool").value_name("TOOL").required(true))
        .arg(Arg::new("arguments").value_name("JSON").help("An object; - reads it from stdin"));
    let log =
        Command::new("log").about("Lists changes, latest first; --session narrows to one").arg(
            Arg::new("limit")
                .long("limit")
                .value_name("N")
                .value_parser(value_parser!(u32))
                .default_value("50")
                .help("How many changes to show"),
        );
    let printing = [
        call,
        Command::new("tools").about("Lists the tools on offer"),
        log,
        Command::new("status").about("Shows the grants, the stored state and the sessions"),
    ];
    let printing = tools.iter().map(tool_command::command).chain(printing);
    let silent = [
        Command::new("doctor").about("Reports what is enforced on this machine"),
        Command::new("purge")
            .about("Erases this workspace's history, snapshots, sessions and command logs"),
        Command::new("serve").about("Serves the tools over MCP on stdin and stdout"),
    ];
    // Not clap's global options: of those, one after the subcommand would replace one before it,
    // and a `--deny` must never be lost.
    let subcommands = printing.map(|it| it.arg(json())).chain(silent).map(|it| it.args(options()));
    Command::new("holdall")
        .version(env!("CARGO_PKG_VERSION"))
        .about("An AI agent's working tools, each run in a WebAssembly sandbox")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args(options())
        .subcommands(subcommands)
}

fn json() -> Arg {
    Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON")
}

fn options() -> impl Iterator<Item = Arg> {
    let option = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help);
    let path =
        |name, kind, help| option(name, help).value_name(kind).value_parser(value_parser!(PathBuf));
    let all = [
        path("root", "DIR", "Grant a folder; relative paths start at the first [default: .]")
            .action(ArgAction::Append),
        path("root-ro", "DIR", "Grant a folder for reading only").action(ArgAction::Append),
        option("deny", "Hide what matches this gitignore pattern")
            .value_name("GLOB")
            .action(ArgAction::Append),
        option("plan", "Refuse every change, and the shell").action(ArgAction::SetTrue),
        option("allow-shell", "Grant the shell, confined to the roots").action(ArgAction::SetTrue),
        option("session", "Join a stored session").value_name("NAME"),
        path("config", "FILE", "Read options from a TOML file"),
        path("state-dir", "DIR", "Keep history and the audit log here [env: HOLDALL_STATE_DIR]"),
        path("cache-dir", "DIR", "Keep compiled components here [env: HOLDALL_CACHE_DIR]"),
        option("max-result-tokens", "The budget of one result [default: 20000]")
            .value_name("N")
            .value_parser(value_parser!(u32)),
    ];
    all.into_iter().map(|option| option.help_heading("Workspace options"))
}

/// The options, whether they stand before or after the subcommand.
#[derive(Clone, Copy)]
pub(crate) struct Options<'a>(pub(crate) [&'a ArgMatches; 2]);

impl Options<'_> {
    pub(crate) fn all<T: Clone + Send + Sync + 'static>(self, name: &str) -> Vec<T> {
        self.0.iter().filter_map(|matches| matches.get_many(name)).flatten().cloned().collect()
    }

    pub(crate) fn last<T: Clone + Send + Sync + 'static>(self, name: &str) -> Option<T> {
        self.all(name).pop()
    }
}
