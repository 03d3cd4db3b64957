//! The bundle's command line. It takes the same words as `holdall TOOL`, and prints the same text.

use std::io::{self, Write};

use clap::Command;
use holdall_manifest::{Shape, Tool};
use holdall_sdk::Failure;
use holdall_sdk::host::types::Content;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use wasip2::cli::{environment, exit, stderr, stdin, stdout};

use self::holdall::tools::{files, search};

wit_bindgen::generate!({
    path: "../../wit",
    world: "command",
    additional_derives: [serde::Deserialize],
    with: { "holdall:host/types@1.0.0": holdall_sdk::host::types },
});

const TOOLS: &str = include_str!(concat!(env!("OUT_DIR"), "/tools.json"));
const FAILED: u8 = 1;
const MISUSED: u8 = 2;

/// An exit status, and what to say.
type Stop = (u8, String);

pub struct Bundle;

#[cfg(target_family = "wasm")]
#[allow(unsafe_code, reason = "generated glue")]
const _: () = {
    wasip2::cli::command::export!(Bundle);
};

impl wasip2::exports::cli::run::Guest for Bundle {
    fn run() -> Result<(), ()> {
        let outcome = run();
        let (mut stream, text) = match &outcome {
            Ok(text) => (stdout::get_stdout(), text),
            Err((_, text)) => (stderr::get_stderr(), text),
        };
        // A reader that has gone is no failure.
        let _ = writeln!(stream, "{}", text.strip_suffix('\n').unwrap_or(text));
        outcome.map(drop).map_err(|(status, _)| exit::exit_with_code(status))
    }
}

fn run() -> Result<String, Stop> {
    let tools: Vec<Tool> = serde_json::from_str(TOOLS).map_err(internal)?;
    let command = Command::new("holdall.wasm")
        .about("Holdall's file and search tools, in the folders that the runtime grants")
        .arg_required_else_help(true)
        .subcommand_required(true)
        .subcommands(tools.iter().map(|tool| holdall_flags::command(tool, &[])));
    let matches = match command.try_get_matches_from(environment::get_arguments()) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() => return Err((MISUSED, error.to_string())),
        Err(help) => return Ok(help.to_string()),
    };
    let chosen =
        tools.iter().find_map(|tool| Some((tool, matches.subcommand_matches(&tool.name)?)));
    let (tool, matches) = chosen.ok_or_else(|| internal("no tool was chosen"))?;
    let read_stdin = || {
        io::read_to_string(stdin::get_stdin()).map_err(|_| {
            (
                MISUSED,
                "invalid-argument: stdin is not UTF-8. Convert it first, as with iconv.".into(),
            )
        })
    };
    let request = in_rust_spelling(tool, holdall_flags::arguments(tool, matches, read_stdin)?);
    match &*tool.name {
        "read" => call(read, request),
        "list" => call(files::list, request),
        "write" => call(files::write, request),
        "edit" => call(files::edit, request),
        "apply_patch" => call(files::apply_patch, request),
        "undo" => call(files::undo, request),
        "glob" => call(search::glob, request),
        "grep" => call(search::grep, request),
        other => Err(internal(format!("{other} is not in the bundle"))),
    }
}

/// The bundle draws nothing, so a result is all text.
fn read(request: &files::ReadRequest) -> Result<String, Failure> {
    let text = |content| if let Content::Text(text) = content { Some(text) } else { None };
    Ok(files::read(request)?.into_iter().filter_map(text).collect())
}

fn call<T: DeserializeOwned>(
    tool: fn(&T) -> Result<String, Failure>,
    request: Value,
) -> Result<String, Stop> {
    tool(&serde_json::from_value(request).map_err(internal)?)
        .map_err(|failure| (FAILED, failure.text()))
}

/// The generated types are deserialised by their Rust names.
fn in_rust_spelling(tool: &Tool, mut arguments: Map<String, Value>) -> Value {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    let fields = tool.fields.iter().filter_map(|field| {
        let value = match (arguments.remove(&field.key())?, field.shape.when_present()) {
            (Value::String(case), Shape::Enum(_)) => {
                case.split('_').map(capitalised).collect::<String>().into()
            }
            (value, _) => value,
        };
        Some((if field.name == "type" { "type_".into() } else { field.key() }, value))
    });
    fields.collect()
}

fn internal(cause: impl std::fmt::Display) -> Stop {
    (FAILED, format!("internal: {cause}. Report this bug."))
}
