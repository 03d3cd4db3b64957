//! The subcommands of `holdall plugin`.

use clap::{Arg, ArgAction, Command, value_parser};
use holdall_plugins::LANGUAGES;

use crate::grammar::path_value;

pub(crate) fn subcommands() -> impl Iterator<Item = Command> {
    for_authors().into_iter().chain(for_operators())
}

fn for_authors() -> [Command; 6] {
    let folder = path("folder", "The plugin's folder").default_value(".");
    let file = path("file", "A packed plugin, or an index").required(true);
    [
        Command::new("new")
            .about("Makes a plugin from a template")
            .arg(text("language", "What it is written in").value_parser(LANGUAGES).required(true))
            .arg(path("folder", "The folder to make, which names the plugin").required(true)),
        Command::new("pack").about("Builds a plugin, and packs its manifest in").arg(&folder),
        Command::new("test")
            .about("Runs the tests in holdall.toml, and a marketplace's checks")
            .arg(folder),
        Command::new("sign")
            .about("Writes a signature beside a plugin, or renews an index")
            .arg(&file)
            .args(signing()),
        Command::new("push")
            .about("Uploads a plugin or an index, with its signature, to an OCI registry")
            .args([
                file.clone(),
                text("reference", "Such as registry.example.com/team/tool:1.0").required(true),
            ]),
        Command::new("publish")
            .about("Checks a plugin, and adds it to an index")
            .arg(file.help("A packed plugin"))
            .arg(
                path("index", "The index's .json file, which is made if need be")
                    .long("index")
                    .required(true),
            )
            .arg(
                text("source", "Its URL or reference [default: a copy beside the index]")
                    .long("source"),
            )
            .args(trusting())
            .args(signing()),
    ]
}

fn for_operators() -> [Command; 7] {
    let source = text(
        "source",
        "NAME or NAME@VERSION in an index; a file; a URL; or a reference such as registry.example.com/team/tool:1.0",
    );
    let index = text(
        "index",
        "The file, URL or reference of an index, whose key is --key [default: `plugin_indexes`]",
    )
    .long("index");
    let [key, _] = trusting();
    [
        Command::new("search").about("Lists the plugins in an index that match some words").args([
            text("words", "With none, it lists all").num_args(0..),
            index.clone(),
            key,
        ]),
        Command::new("inspect")
            .about("Shows a plugin's tools, requests and imports, without running it")
            .arg(text("source", "A file, a URL or a reference").required(true)),
        Command::new("install")
            .about("Checks a plugin, asks for approval, and installs it")
            .args([
                source.clone().required(true),
                switch("yes", "Approve what it asks for"),
                index.clone(),
            ])
            .args(trusting()),
        Command::new("list").about("Lists the installed plugins, and what is revoked"),
        Command::new("update")
            .about("Fetches plugins again; one that changes its tools or requests needs approval")
            .args([text("name", "Which one [default: all]"), source, index])
            .arg(
                text("approve", "Approve the update with this digest")
                    .long("approve")
                    .value_name("DIGEST"),
            )
            .args(trusting()),
        Command::new("remove")
            .about("Removes an installed plugin")
            .arg(text("name", "Which one").required(true)),
        Command::new("revoke")
            .about("Withdraws trust from a key or a digest; what relies on it stops at once")
            .arg(text("what", "A public key, or a plugin's sha256: digest").required(true))
            .arg(
                path(
                    "index",
                    "Put the revocation in this index's file instead, for all who use it",
                )
                .long("index"),
            )
            .arg(switch("lift", "Take a revocation back").conflicts_with("index"))
            .args(signing()),
    ]
}

fn trusting() -> [Arg; 2] {
    [
        text("key", "Trust this public key, or .pub file, too")
            .long("key")
            .action(ArgAction::Append),
        switch("allow-unsigned", "Accept a plugin that has no signature"),
    ]
}

fn signing() -> [Arg; 2] {
    [
        path("secret-key", "A minisign key [default: your own, made on first use]")
            .long("secret-key"),
        text("days", "For how long an index is good")
            .long("days")
            .value_parser(value_parser!(u16))
            .default_value("30"),
    ]
}

fn text(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_name(name.to_uppercase()).help(help)
}

fn path(name: &'static str, help: &'static str) -> Arg {
    text(name, help).value_parser(path_value())
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).help(help).action(ArgAction::SetTrue)
}
