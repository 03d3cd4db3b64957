//! The bundle's front door. It takes the same words as `holdall`, and prints the same text.
#![cfg(target_family = "wasm")]

mod grammar;
mod mcp;
mod terminal;
mod tools;

use clap::ArgMatches;
use holdall_base::{Code, Error};
use holdall_bundled::Contents;
use holdall_json::Format;
use holdall_manifest::Tool;
use serde_json::Value;
use wasip2::cli::{environment, exit};

use self::holdall::tools::workspace;
use self::tools::Tools;

wit_bindgen::generate!({ path: "../../wit", world: "command", generate_all });

const FAILED: u8 = 1;
const MISUSED: u8 = 2;
/// They build on an earlier call, of which a single run keeps nothing without a state folder.
const NEED_STATE: [&str; 4] = ["undo", "diff", "edit_segments", "checkpoint"];

/// An exit status, and what is left to say.
struct Stop(u8, String);

pub struct Bundle;

#[allow(unsafe_code, reason = "generated glue")]
const _: () = {
    wasip2::cli::command::export!(Bundle);
};

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self(FAILED, error.to_string())
    }
}

impl wasip2::exports::cli::run::Guest for Bundle {
    fn run() -> Result<(), ()> {
        run().map_err(|Stop(status, text)| {
            terminal::complain(&text);
            exit::exit_with_code(status);
        })
    }
}

fn run() -> Result<(), Stop> {
    let contents = serde_json::from_slice(&baked(0));
    let Contents { deny, tools } = contents.map_err(|error| {
        Code::Damaged.because(format!("this bundle is damaged ({error}). Make it again."))
    })?;
    let words = environment::get_arguments();
    let all = match grammar::command(tools.iter().map(|it| &it.tool)).try_get_matches_from(&words) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() => return Err(Stop(MISUSED, error.to_string())),
        Err(help) => return Ok(terminal::print(&help.to_string())?),
    };
    let (name, own) = all.subcommand().unwrap_or(("", &all));
    let options = grammar::options_given([&all, own], deny, &words).map_err(misuse)?;
    let called = if name == "call" { text(own, "tool").unwrap_or_default() } else { name };
    if options.state_dir.is_none() && NEED_STATE.contains(&called) {
        return Err(Code::Unsupported
            .because(format!("{called} needs what earlier runs did. Give every run a state folder, as in `wasmtime run --dir . --dir DIR::/state holdall.wasm --state-dir /state`."))
            .into());
    }
    let tools = Tools::open(tools, &options).map_err(misuse)?;
    match (name, tools.find(name)) {
        ("serve", _) => Ok(mcp::serve(&tools)?),
        ("tools", _) => Ok(terminal::print(&list(&tools, own.get_flag("json")))?),
        ("checkpoint", _) => Ok(terminal::print(&checkpoint(text(own, "name"))?)?),
        ("call", _) | (_, Err(_)) => {
            call(&tools, called, json_arguments(own).map_err(misuse)?, own, false)
        }
        (_, Ok((_, it))) => {
            let arguments =
                holdall_flags::arguments(&it.tool, own, terminal::input).map_err(misuse)?;
            // A patch must be whole, and have nothing else in it.
            call(&tools, name, arguments.into(), own, name == "diff" && !own.get_flag("json"))
        }
    }
}

fn call(
    tools: &Tools,
    name: &str,
    arguments: Value,
    matches: &ArgMatches,
    is_unpaged: bool,
) -> Result<(), Stop> {
    let result = tools.call(name, arguments, is_unpaged);
    if matches.get_flag("json") {
        terminal::print(&mcp::called(&result).to_string())?;
        return result.map(drop).map_err(|_| Stop(FAILED, String::new()));
    }
    let text = result?;
    Ok(if is_unpaged && text.is_empty() { Ok(()) } else { terminal::print(&text) }?)
}

fn json_arguments(matches: &ArgMatches) -> holdall_base::Result<Value> {
    let json = match text(matches, "arguments") {
        Some("-") => terminal::input()?,
        given => given.unwrap_or("null").into(),
    };
    serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
        Code::InvalidArgument.because(format!("the arguments are not JSON: {error}."))
    })
}

fn list(tools: &Tools, as_json: bool) -> String {
    if as_json {
        return format!(
            "{:#}",
            tools.on_offer().map(|it| Format::Mcp.definition(it)).collect::<Value>()
        );
    }
    let width = tools.on_offer().map(|it| it.name.len()).max().unwrap_or_default();
    tools
        .on_offer()
        .map(|it: &Tool| format!("{:width$}  {}\n", it.name, holdall_flags::summary(it)))
        .collect()
}

fn checkpoint(name: Option<&str>) -> holdall_base::Result<String> {
    if let Some(name) = name {
        workspace::checkpoint(name)?;
        return Ok(format!("Checkpoint {name}."));
    }
    let lines: String = workspace::checkpoints()?
        .iter()
        .map(|(name, id)| format!("{name}  after change {id}\n"))
        .collect();
    Ok(if lines.is_empty() { "No checkpoints.".into() } else { lines })
}

fn text<'a>(matches: &'a ArgMatches, name: &str) -> Option<&'a str> {
    matches.try_get_one::<String>(name).ok()?.map(String::as_str)
}

fn misuse(error: Error) -> Stop {
    Stop(MISUSED, error.to_string())
}
