//! `holdall completions` and `holdall man`: the command line, described for shells and people.

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;
use clap_mangen::Man;
use holdall::Error;

use crate::{Outcome, terminal};

pub(crate) fn commands() -> [Command; 2] {
    let shell = Arg::new("SHELL").required(true).value_parser(value_parser!(Shell));
    [
        Command::new("completions").about("Prints the completion script for a shell").arg(shell),
        Command::new("man").about("Prints the manual page, in roff"),
    ]
}

pub(crate) fn print(mut grammar: Command, matches: &ArgMatches) -> Outcome {
    let mut text = Vec::new();
    match matches.try_get_one::<Shell>("SHELL").ok().flatten() {
        Some(&shell) => clap_complete::generate(shell, &mut grammar, "holdall", &mut text),
        None => Man::new(grammar)
            .render(&mut text)
            .map_err(|error| Error::io("cannot make the page", &error))?,
    }
    terminal::print(&String::from_utf8_lossy(&text))
}
