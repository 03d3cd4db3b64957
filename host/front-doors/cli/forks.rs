//! `holdall fork …`.

use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Changed, Session};
use serde_json::json;

use crate::Outcome;
use crate::report::time;
use crate::terminal::{print, size};

pub(crate) fn command() -> Command {
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON");
    let named = |action, about| {
        Command::new(action).about(about).arg(Arg::new("name").value_name("NAME").required(true))
    };
    Command::new("fork")
        .about("Makes and merges private layers over the workspace; --fork works inside one")
        .subcommands([
            named("create", "Makes a fork"),
            named("diff", "Prints what a fork has changed, as a patch"),
            named("merge", "Makes a fork's changes in the workspace, as one change").arg(&json),
            named(
                "update",
                "Takes the workspace's side into a fork, with markers at each conflict",
            )
            .arg(&json),
            named("discard", "Erases a fork, and ends its commands"),
            Command::new("list").about("Lists the forks").arg(json),
        ])
}

pub(crate) fn run(action: &str, matches: &ArgMatches, session: &Session) -> Outcome {
    let (workspace, name) =
        (session.workspace(), || matches.get_one::<String>("name").map_or("", |it| it));
    match action {
        "create" => {
            workspace.create_fork(name())?;
            print(&format!("Created the fork {0}. Work in it with --fork {0}.", name()))
        }
        "diff" => Some(workspace.diff_fork(name())?)
            .filter(|it| !it.is_empty())
            .map_or(Ok(()), |patch| print(&patch)),
        "merge" => report("Merged", session.merge_fork(name())?, matches),
        "update" => report("Updated", session.update_fork(name())?, matches),
        "discard" => {
            workspace.discard_fork(name())?;
            print(&format!("Discarded the fork {}.", name()))
        }
        _ if matches.get_flag("json") => print(&json!(workspace.forks()).to_string()),
        _ => {
            let lines: String = workspace
                .forks()
                .iter()
                .map(|it| format!("{}  {}  {}\n", it.name, time(it.created), size(it.bytes)))
                .collect();
            print(if lines.is_empty() { "No forks." } else { &lines })
        }
    }
}

fn report(verb: &str, changed: Changed, matches: &ArgMatches) -> Outcome {
    if matches.get_flag("json") {
        return print(&json!(changed).to_string());
    }
    let Changed { change, paths, notices, .. } = changed;
    let plural = if paths.len() == 1 { "" } else { "s" };
    let head = change.map_or("No file had to change.".into(), |id| {
        format!("{verb} {} file{plural}, as change {id}.", paths.len())
    });
    let paths = paths.iter().map(|it| format!("    {it}"));
    print(&[head].into_iter().chain(paths).chain(notices).collect::<Vec<_>>().join("\n"))
}
