//! `holdall TOOL …` and `holdall call …`.

use std::io;
use std::time::Instant;

use clap::ArgMatches;
use holdall::{Code, Error, Output, Result, Session, Tool};
use serde_json::Value;

use crate::{Outcome, Stop, attachments, shell, terminal};

pub(crate) fn with_flags(session: &Session, tool: &Tool, matches: &ArgMatches) -> Outcome {
    let arguments = holdall_flags::arguments(tool, matches, stdin).map_err(Stop::Usage)?.into();
    if tool.name == "shell" && !matches.get_flag("json") {
        return shell::stream(session, arguments);
    } else if tool.name == "diff" && !matches.get_flag("json") {
        // A patch, which must be whole and have nothing else in it.
        let patch = session.call_unpaged("diff", arguments)?.text();
        return if patch.is_empty() { Ok(()) } else { terminal::print(&patch) };
    }
    call(session, &tool.name, arguments, matches)
}

pub(crate) fn with_json(session: &Session, matches: &ArgMatches) -> Outcome {
    let text = |name| matches.get_one::<String>(name).map(String::as_str);
    let arguments = match text("arguments") {
        None => Ok(Value::Null),
        Some("-") => {
            serde_json::from_str(stdin().map_err(Stop::Usage)?.trim_start_matches('\u{feff}'))
        }
        Some(json) => serde_json::from_str(json),
    };
    let arguments = arguments.map_err(|error| {
        Stop::Usage(Code::InvalidArgument.because(format!("the arguments are not JSON: {error}.")))
    })?;
    call(session, text("tool").unwrap_or_default(), arguments, matches)
}

fn call(session: &Session, tool: &str, arguments: Value, matches: &ArgMatches) -> Outcome {
    let result = match tool {
        "shell" => shell::finished(session, arguments),
        _ => recorded(session, tool, arguments),
    };
    let target = matches.try_get_one("save-to").ok().flatten();
    if !matches.get_flag("json") {
        return terminal::print(&attachments::save(&result?, target)?);
    }
    if let Ok(output) = &result {
        attachments::save(output, target)?;
    }
    let has_failed = result.is_err();
    terminal::print(&holdall_mcp::result(result).to_string())?;
    if has_failed { Err(Stop::Status(1)) } else { Ok(()) }
}

/// This process is about to end, so what it has read must be in the store before it is shown.
fn recorded(session: &Session, tool: &str, arguments: Value) -> Result<Output> {
    let started = Instant::now();
    let output = terminal::with_progress(|options| session.call_with(tool, arguments, options))?;
    let only_reads = session.workspace().tools().any(|it| it.name == tool && it.traits.read_only);
    if only_reads { session.record_reads(started).map(|()| output) } else { Ok(output) }
}

fn stdin() -> Result<String> {
    io::read_to_string(io::stdin()).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => {
            Code::InvalidArgument.because("stdin is not UTF-8. Convert it first, as with iconv.")
        }
        _ => Error::io("cannot read stdin", &error),
    })
}
