//! `holdall reader`.

use clap::{Arg, ArgMatches, Command, value_parser};
use holdall::Workspace;
use holdall_reader::Reader;

use crate::{Outcome, terminal};

pub(crate) fn command() -> Command {
    let action = Arg::new("action").value_name("ACTION").value_parser(["pause", "resume"]);
    let port = Arg::new("port").long("port").value_name("N").value_parser(value_parser!(u16));
    Command::new("reader")
        .about("Serves a page for reading the documents, which marks what has changed since")
        .arg(action.help("Only pause or resume telling agents what you have read"))
        .arg(port.help("The port on 127.0.0.1 [default: any free one]"))
}

pub(crate) fn run(workspace: Workspace, matches: &ArgMatches) -> Outcome {
    if let Some(action) = matches.get_one::<String>("action") {
        workspace.person().pause_sharing(action == "pause")?;
        return terminal::print(if action == "pause" {
            "Sharing is paused."
        } else {
            "Sharing is on."
        });
    }
    let reader = Reader::bind(workspace, matches.get_one("port").copied().unwrap_or(0))?;
    terminal::print(&reader.url())?;
    Ok(reader.run()?)
}
