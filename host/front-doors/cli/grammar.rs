//! The subcommands and options.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use holdall::{Format, Tool};

use crate::{
    bundle, feeds, forks, index, manual, model, operator, plugin, reader, serve, servers, setup,
};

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
    let save_to = Arg::new("save-to").long("output").value_name("FILE").value_parser(path_value());
    let save_to = save_to.help("Save the result's image there; several are numbered");
    let printing = [
        call.arg(&save_to),
        Command::new("tools").about("Lists the tools on offer").arg(
            Arg::new("format")
                .long("format")
                .value_parser(Format::NAMES.to_vec())
                .help("Print their definitions as JSON, in this provider's shape"),
        ),
        log,
        index::command(),
        Command::new("status").about("Shows the grants, the stored state and the sessions"),
    ];
    let silent = [
        reader::command(),
        Command::new("prompt").about("Prints a section for a system prompt, for this set-up"),
        Command::new("doctor").about("Reports what is enforced on this machine"),
        Command::new("purge").about(
            "Erases this workspace's history, snapshots, sessions, indexes and command logs",
        ),
        Command::new("checkpoint")
            .about("Names the session's present point, for undo --to and diff --since")
            .arg(
                Arg::new("name").value_name("NAME").help("Without it, the checkpoints are listed"),
            ),
        Command::new("rejoin")
            .about("Gives a root that has moved the history that it had before")
            .arg(
                Arg::new("earlier")
                    .value_name("EARLIER_PATH")
                    .required(true)
                    .value_parser(path_value())
                    .help("Where the first root was"),
            ),
        serve::command(),
        setup::command(),
        Command::new("migrate")
            .about("Copies the state folder's stores and artifacts to [storage]"),
    ];
    // Not clap's global options: of those, one after the subcommand would replace one before it,
    // and a `--deny` must never be lost.
    let with_options = |command: Command| command.args(options());
    let plugin = Command::new("plugin").about("Makes, publishes and installs plugins");
    let plugin = plugin
        .subcommand_required(true)
        .subcommands(plugin::grammar::subcommands().map(with_options));
    let ours = printing
        .map(|it| it.arg(json()))
        .into_iter()
        .chain(silent)
        .chain(manual::commands())
        .map(with_options);
    let groups = feeds::commands().into_iter().chain([
        forks::command(),
        servers::command(),
        model::command(),
        operator::command(),
    ]);
    let groups = groups.map(|it| it.subcommand_required(true).mut_subcommands(with_options));
    let ours: Vec<_> = ours.chain([bundle::command(), plugin]).chain(groups).collect();

    let options: Vec<_> = options().collect();
    let taken: Vec<_> = options.iter().filter_map(Arg::get_long).chain(["json"]).collect();
    // A tool that is named like one of our own is reached by `call`.
    let is_free = |tool: &&Tool| {
        tool.name != "help"
            && tool.schema.is_none()
            && ours.iter().all(|it| it.get_name() != tool.name)
    };
    let tools = tools.iter().filter(is_free).map(|tool| {
        let save_to = (tool.name == "read").then_some(&save_to);
        holdall_flags::command(tool, &taken).arg(json()).args(save_to).args(&options)
    });
    let tools: Vec<_> = tools.collect();
    Command::new("holdall")
        .version(env!("CARGO_PKG_VERSION"))
        .about("An AI agent's working tools, each run in a WebAssembly sandbox")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args(options)
        .subcommands(tools)
        .subcommands(ours)
}

/// The options after a subcommand that is not known yet. None if it is known.
pub(crate) fn options_among_unknown(subcommand: &ArgMatches) -> Option<ArgMatches> {
    let mut words = subcommand.try_get_many::<OsString>("").ok()??.take_while(|word| *word != "--");
    let parser = Command::new("holdall").no_binary_name(true).args(options());
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let long = text.strip_prefix("--").and_then(|rest| rest.split('=').next());
        if let Some(option) = parser.get_arguments().find(|option| option.get_long() == long) {
            kept.push(word);
            if option.get_action().takes_values() && !text.contains('=') {
                kept.extend(words.next());
            }
        }
    }
    Some(parser.get_matches_from(kept))
}

/// The workspace options that are on the command line.
pub(crate) fn given_options(matches: &ArgMatches) -> impl Iterator<Item = String> {
    options()
        .map(|it| it.get_id().to_string())
        .filter(|it| matches.value_source(it) == Some(ValueSource::CommandLine))
}

/// For every argument that is a path on the host. An MCP client has no shell to expand its `~`.
pub(crate) fn path_value() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| holdall_tree::expand_home(&path))
}

fn json() -> Arg {
    Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON")
}

pub(crate) fn options() -> impl Iterator<Item = Arg> {
    let option = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help);
    let path = |name, kind, help| option(name, help).value_name(kind).value_parser(path_value());
    let all = [
        path("root", "DIR", "Grant a folder; relative paths start at the first [default: .]")
            .action(ArgAction::Append),
        path("root-ro", "DIR", "Grant a folder for reading only").action(ArgAction::Append),
        option("deny", "Hide what matches this gitignore pattern")
            .value_name("GLOB")
            .action(ArgAction::Append),
        option("plan", "Refuse the shell, and every change outside work://")
            .action(ArgAction::SetTrue),
        option("allow-checkers", "Let edit_segments run compilers and checkers, confined")
            .action(ArgAction::SetTrue),
        option("allow-shell", "Grant the shell, confined to the roots").action(ArgAction::SetTrue),
        option(
            "allow-host",
            "Let commands reach this host: example.com, *.example.com or host:port",
        )
        .value_name("HOST")
        .action(ArgAction::Append),
        path(
            "plugin",
            "FILE",
            "Load a component for this run, with only what the configuration grants",
        )
        .action(ArgAction::Append),
        option("fork", "Work inside this fork of the workspace").value_name("NAME"),
        option("session", "Join a stored session").value_name("NAME"),
        path("config", "FILE", "Read options from a TOML file"),
        path("state-dir", "DIR", "Keep history and the audit log here [env: HOLDALL_STATE_DIR]"),
        path(
            "cache-dir",
            "DIR",
            "Keep compiled code and conversions here [env: HOLDALL_CACHE_DIR]",
        ),
        option("tenant", "Act as this tenant of the configuration").value_name("NAME"),
        option("workspace", "Work in this workspace, which the service has made for the tenant")
            .value_name("NAME"),
        option("agent", "Act as this sub-agent of the session").value_name("NAME"),
        option("unattended", "Nobody is watching: no skills in the prompt, and --media none")
            .action(ArgAction::SetTrue),
        option(
            "media",
            "What the model takes: none, or a list of image, pdf and audio [default: image]",
        )
        .value_name("KINDS"),
        option("max-result-tokens", "The budget of one result [default: 15000]")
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

    /// The words that give the same options from any folder.
    pub(crate) fn spelt_out(self) -> Vec<OsString> {
        let mut words = Vec::new();
        for (option, matches) in
            options().flat_map(|it| self.0.map(|matches| (it.clone(), matches)))
        {
            let name = option.get_id().as_str();
            let flag = OsString::from(format!("--{name}"));
            if !option.get_action().takes_values() {
                words.extend(matches.get_flag(name).then_some(flag));
            } else if let Ok(Some(paths)) = matches.try_get_many::<PathBuf>(name) {
                let absolute = |path: &PathBuf| {
                    holdall_tree::without_dots(
                        &std::path::absolute(path).unwrap_or_else(|_| path.clone()),
                    )
                };
                words.extend(paths.flat_map(|it| [flag.clone(), absolute(it).into()]));
            } else {
                for value in matches.get_raw(name).into_iter().flatten() {
                    words.push([&*flag, value].join("=".as_ref()));
                }
            }
        }
        words
    }

    pub(crate) fn last<T: Clone + Send + Sync + 'static>(self, name: &str) -> Option<T> {
        self.all(name).pop()
    }
}
