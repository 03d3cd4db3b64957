//! The subcommands and options.

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use holdall_base::Result;
use holdall_json::{USUAL_RESULT_TOKENS, check_result_tokens, result_bytes};
use holdall_manifest::Tool;

use crate::holdall::tools::workspace::Options;

/// The session that single runs share unless told otherwise.
const DEFAULT_SESSION: &str = "cli";

pub(crate) fn command<'a>(tools: impl Iterator<Item = &'a Tool>) -> Command {
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON");
    let ours = [
        Command::new("call")
            .about("Calls a tool with the arguments that MCP would send")
            .arg(Arg::new("tool").value_name("TOOL").required(true))
            .arg(Arg::new("arguments").value_name("JSON").help("An object; - reads it from stdin"))
            .arg(&json),
        Command::new("tools").about("Lists the tools on offer").arg(&json),
        Command::new("checkpoint")
            .about("Names the session's present point, for undo --to and diff --since")
            .arg(
                Arg::new("name").value_name("NAME").help("Without it, the checkpoints are listed"),
            ),
        Command::new("serve").about("Serves the tools over MCP, on stdin and stdout"),
    ];
    let options = options();
    let taken: Vec<_> = options.iter().filter_map(Arg::get_long).chain(["json"]).collect();
    // A tool that is named like one of our own is reached by `call`.
    let tools = tools
        .filter(|tool| tool.name != "help" && ours.iter().all(|it| it.get_name() != tool.name));
    let tools: Vec<_> = tools.map(|tool| holdall_flags::command(tool, &taken).arg(&json)).collect();
    // Not clap's global options: of those, one after the subcommand would replace one before it.
    Command::new("holdall.wasm")
        .version(env!("CARGO_PKG_VERSION"))
        .about("An AI agent's working tools, in the folders that the runtime grants")
        .arg_required_else_help(true)
        .subcommand_required(true)
        .args(&options)
        .subcommands(tools.into_iter().chain(ours).map(|it| it.args(&options)))
}

/// `matches` are those before the subcommand and after it. `deny` is what has been baked in.
pub(crate) fn options_given(
    matches: [&ArgMatches; 2],
    deny: Vec<String>,
    words: &[String],
) -> Result<Options> {
    let all = |name| {
        matches
            .iter()
            .filter_map(|it| it.get_many::<String>(name))
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
    };
    let tokens = matches.iter().rev().find_map(|it| it.get_one("max-result-tokens"));
    let tokens = tokens.copied().unwrap_or(USUAL_RESULT_TOKENS);
    check_result_tokens(tokens)?;
    let is_a_server = matches[0].subcommand_name() == Some("serve");
    // The bundle may lie in a root, and a tool that replaced it would be rid of every rule.
    let own_name =
        words.first().and_then(|it| it.rsplit(['/', '\\']).next()).filter(|it| it.contains('.'));
    Ok(Options {
        roots: all("root"),
        read_only_roots: all("root-ro"),
        // The last rule that matches decides, so no option can lift one that is baked in.
        deny: [all("deny"), deny].concat(),
        protected: own_name.map(as_a_rule).into_iter().collect(),
        plan: matches.iter().any(|it| it.get_flag("plan")),
        state_dir: all("state-dir").pop(),
        session: all("session").pop().or((!is_a_server).then(|| DEFAULT_SESSION.into())),
        result_bytes: result_bytes(tokens),
    })
}

/// A rule for this name, and for any that differs only where this has odd characters.
fn as_a_rule(name: &str) -> String {
    name.chars()
        .map(|it| if it.is_alphanumeric() || ".-_".contains(it) { it } else { '?' })
        .collect()
}

fn options() -> Vec<Arg> {
    let option = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).help(help).help_heading("Workspace options")
    };
    let many = |name, kind: &'static str, help| {
        option(name, help).value_name(kind).action(ArgAction::Append)
    };
    vec![
        many("root", "DIR", "Use only this of the granted folders [default: all of them]"),
        many("root-ro", "DIR", "Let a granted folder, or one inside it, be read only"),
        many("deny", "GLOB", "Hide what matches this gitignore pattern"),
        option("plan", "Refuse every change").action(ArgAction::SetTrue),
        option("session", "Join a stored session").value_name("NAME"),
        option("state-dir", "Keep history in this granted folder, which is then no root")
            .value_name("DIR"),
        option("max-result-tokens", "The budget of one result [default: 15000]")
            .value_name("N")
            .value_parser(value_parser!(u32)),
    ]
}
