//! `holdall bundle`.

use std::fs;
use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command};
use holdall::{Code, Error, Result};
use holdall_plugins::{Package, describe};

use crate::grammar::{self, Options, path_value};
use crate::{Outcome, Stop, terminal};

/// The workspace options that a bundle can hold.
const BAKED: [(&str, &str); 2] = [
    ("deny", "Hide what matches this gitignore pattern, in every run"),
    ("plugin", "Compose this plugin in, with all that it asks for"),
];

pub(crate) fn command() -> Command {
    let output = Arg::new("output")
        .short('o')
        .long("output")
        .value_name("FILE")
        .default_value("holdall.wasm");
    let baked = BAKED.iter().filter_map(|(name, help)| {
        Some(grammar::options().find(|it| it.get_id() == name)?.help(help).help_heading(None))
    });
    Command::new("bundle")
        .about("Writes the file, search and segment tools as one program for any WASI runtime")
        .arg(output.value_parser(path_value()).help("Where to write it"))
        .args(baked)
}

pub(crate) fn run(before: &ArgMatches, own: &ArgMatches) -> Outcome {
    if let Some(option) =
        grammar::given_options(before).find(|it| BAKED.iter().all(|(name, _)| name != it))
    {
        return Err(Stop::Usage(Code::Unsupported.because(format!(
            "a bundle cannot honour --{option}. Drop it: a bundle takes its folders and options where it is run."
        ))));
    }
    let options = Options([before, own]);
    let plugins = options
        .all::<PathBuf>("plugin")
        .iter()
        .map(|it| Package::read(it))
        .collect::<Result<Vec<_>>>()?;
    let path = own.get_one::<PathBuf>("output").cloned().unwrap_or_default();
    let wasm = holdall_plugins::bundle(&plugins, &options.all("deny")).map_err(Stop::Usage)?;
    fs::write(&path, wasm).map_err(|error| Error::io(path.display(), &error))?;
    for package in &plugins {
        let plugin = package.plugin()?;
        terminal::print(&format!(
            "{} is composed in.\n{}",
            plugin.manifest().name,
            describe(plugin.manifest())
        ))?;
    }
    terminal::print(&format!("Try: wasmtime run --dir . {} list", path.display()))
}
