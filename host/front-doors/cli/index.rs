//! `holdall index`.

use std::fmt::Write;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Code, IndexProgress, Workspace};
use serde_json::{Map, json};

use crate::Outcome;
use crate::grammar::path_value;
use crate::terminal::{self, Bar};

pub(crate) fn command() -> Command {
    Command::new("index")
        .about("Builds the indexes of search, grep and glob ahead of need, and reports on them")
        .arg(
            Arg::new("path")
                .value_name("PATH")
                .value_parser(path_value())
                .help("Index only this for search [default: every root]"),
        )
        .arg(Arg::new("status").long("status").action(ArgAction::SetTrue).help("Only report"))
        .arg(
            Arg::new("only")
                .long("only")
                .value_name("TOOL")
                .value_parser(["grep", "search"])
                .help("Only this tool's index"),
        )
}

pub(crate) fn run(workspace: &Workspace, matches: &ArgMatches) -> Outcome {
    let is_chosen = |tool| matches.get_one::<String>("only").is_none_or(|only| only == tool);
    let (builds, path) =
        (!matches.get_flag("status"), matches.get_one::<PathBuf>("path").map(PathBuf::as_path));
    let bar = Bar::new();
    let show = |it: IndexProgress| bar.show(it.unit, it.done, it.total);
    let (mut text, mut object) = (String::new(), Map::new());

    if is_chosen("grep") {
        let built = if builds {
            workspace.build_grep_index(show)
        } else {
            Ok(workspace.grep_index_state())
        };
        match built {
            Err(error) if error.code == Code::Unsupported => {
                text += &format!("grep:   {}\n", error.message)
            }
            built => {
                let it = built?;
                let (files, index) =
                    (terminal::size(it.file_bytes), terminal::size(it.index_bytes));
                let _ = writeln!(
                    text,
                    "grep:   {} files of {files}; the index takes {index}",
                    it.files
                );
                let state = json!({"files": it.files, "file_bytes": it.file_bytes, "index_bytes": it.index_bytes});
                object.insert("grep".into(), state);
            }
        }
    }
    if is_chosen("search") {
        let it = if builds {
            workspace.build_search_index(path, show)
        } else {
            workspace.search_index_state(path)
        }?;
        let meaning = match it.unembedded {
            None => "by words only (`holdall model pull` adds meaning)".into(),
            Some(left) => format!("{} of them by meaning too", it.passages - left),
        };
        let (indexed, size) = (it.files - it.unindexed, terminal::size(it.index_bytes));
        let _ = writeln!(
            text,
            "search: {indexed} of {} files are current; {} passages, {meaning}; the index takes {size}",
            it.files, it.passages
        );
        it.unreadable
            .iter()
            .for_each(|(path, why)| text += &format!("unreadable: {path}: {why}\n"));
        let unreadable: Vec<_> =
            it.unreadable.iter().map(|(path, why)| json!({"path": path, "reason": why})).collect();
        let state = json!({
            "files": it.files, "unindexed": it.unindexed, "passages": it.passages,
            "unembedded": it.unembedded, "unreadable": unreadable, "index_bytes": it.index_bytes,
        });
        object.insert("search".into(), state);
    }
    drop(bar);
    terminal::print(&if matches.get_flag("json") {
        json!(object).to_string()
    } else {
        text.trim_end().into()
    })
}
