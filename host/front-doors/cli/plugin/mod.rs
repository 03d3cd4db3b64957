//! `holdall plugin …`, and the plugins of one run.

mod install;
pub(crate) mod load;

use std::env;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::{Code, Result};
use holdall_manifest::Outline;
use holdall_plugins::{InstalledPlugins, Keys, LANGUAGES, Package, Registry, Source, describe};

use self::install::Installer;
use crate::config::Config;
use crate::grammar::path_value;
use crate::terminal::{self, print};
use crate::{Outcome, Stop};

pub(crate) fn subcommands() -> [Command; 10] {
    let text = |name: &'static str, help: &'static str| {
        Arg::new(name).value_name(name.to_uppercase()).help(help)
    };
    let path = |name, help| text(name, help).value_parser(path_value());
    let switch = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).help(help).action(ArgAction::SetTrue)
    };
    let folder = path("folder", "The plugin's folder").default_value(".");
    let file = path("file", "A packed plugin").required(true);
    let source =
        text("source", "A file, or a reference such as registry.example.com/team/tool:1.0");
    let trust = [
        text("key", "Trust this public key too").long("key").action(ArgAction::Append),
        switch("allow-unsigned", "Accept a plugin that has no signature"),
    ];
    [
        Command::new("new")
            .about("Makes a plugin from a template")
            .arg(text("language", "What it is written in").value_parser(LANGUAGES).required(true))
            .arg(path("folder", "The folder to make, which names the plugin").required(true)),
        Command::new("pack").about("Builds a plugin, and packs its manifest in").arg(&folder),
        Command::new("test")
            .about("Runs the tests in holdall.toml, with all that it asks for")
            .arg(folder),
        Command::new("sign").about("Writes a signature beside a plugin").arg(&file).arg(
            path("secret-key", "A minisign key [default: your own, made on first use]")
                .long("secret-key"),
        ),
        Command::new("push").about("Publishes a plugin and its signature to an OCI registry").args(
            [file, text("reference", "Such as registry.example.com/team/tool:1.0").required(true)],
        ),
        Command::new("inspect")
            .about("Shows a plugin's tools, requests and imports, without running it")
            .arg(source.clone().required(true)),
        Command::new("install")
            .about("Checks a plugin, asks for approval, and installs it")
            .args([source.clone().required(true), switch("yes", "Approve what it asks for")])
            .args(&trust),
        Command::new("list").about("Lists the installed plugins"),
        Command::new("update")
            .about("Fetches plugins again; one that changes its tools or requests needs approval")
            .args([text("name", "Which one [default: all]"), source])
            .arg(
                text("approve", "Approve the update with this digest")
                    .long("approve")
                    .value_name("DIGEST"),
            )
            .args(trust),
        Command::new("remove")
            .about("Removes an installed plugin")
            .arg(text("name", "Which one").required(true)),
    ]
}

pub(crate) fn run(action: &str, matches: &ArgMatches, config: &Config) -> Outcome {
    let text = |name| matches.get_one::<String>(name).map_or("", String::as_str);
    let path = |name| matches.get_one::<PathBuf>(name).map_or(Path::new(""), PathBuf::as_path);
    let home = config.settings.plugin_dir()?;
    match action {
        "new" => {
            holdall_plugins::scaffold(text("language"), path("folder"))?;
            print(&format!("Made {0}. Next: holdall plugin pack {0}", path("folder").display()))
        }
        "pack" => print(&format!("Packed {}", holdall_plugins::pack(path("folder"))?.display())),
        "test" => test(path("folder"), config),
        "sign" => {
            let (key, password) =
                (matches.get_one::<PathBuf>("secret-key"), env::var("HOLDALL_KEY_PASSWORD").ok());
            let public = Keys::new(&home, Vec::new()).sign(
                path("file"),
                key.map(PathBuf::as_path),
                password,
            )?;
            print(&format!("Signed. Others install it with --key {public}"))
        }
        "push" => push(path("file"), text("reference")),
        "inspect" => inspect(&fetch(&Source::parse(text("source"))?)?),
        "install" => Installer::new(config, matches)?.install(text("source")),
        "update" => Installer::new(config, matches)?.update(text("name"), text("source")),
        "remove" => {
            InstalledPlugins::new(&home).remove(text("name"))?;
            print(&format!("Removed {}.", text("name")))
        }
        _ => list(&InstalledPlugins::new(&home)),
    }
}

fn registry() -> Registry {
    Registry::new(env::var("HOLDALL_REGISTRY_LOGIN").unwrap_or_default())
}

fn fetch(source: &Source) -> Result<Package> {
    let status = terminal::Status::new();
    registry().fetch(source, &|done, total| {
        status.show(&format!("Downloading: {} of {} KiB", done >> 10, total >> 10));
    })
}

fn test(folder: &Path, config: &Config) -> Outcome {
    let outcomes = terminal::while_showing("Compiling and testing", || {
        holdall_plugins::test(folder, config.settings.clone())
    })?;
    for ((tool, failure), number) in outcomes.iter().zip(1..) {
        print(&match failure {
            None => format!("ok      {number} {tool}"),
            Some(cause) => format!("FAILED  {number} {tool}: {cause}"),
        })?;
    }
    if outcomes.iter().any(|(_, failure)| failure.is_some()) {
        Err(Stop::Status(1))
    } else {
        Ok(())
    }
}

fn push(file: &Path, reference: &str) -> Outcome {
    let (package, reference) = (Package::read(file)?, Source::reference(reference)?);
    terminal::while_showing("Uploading", || registry().push(&package, &reference))?;
    let unsigned = if package.signature.is_none() { ", unsigned" } else { "" };
    print(&format!("Pushed {reference} ({}{unsigned})", package.digest()))
}

fn inspect(package: &Package) -> Outcome {
    let plugin = package.plugin()?;
    let outline =
        Outline::of(&package.wasm).map_err(|error| Code::Damaged.because(error.to_string()))?;
    let interfaces = outline.imports.iter().filter(|name| name.contains(':'));
    let imports: String = interfaces.map(|name| format!("  {}\n", name.escape_debug())).collect();
    let (manifest, size) = (plugin.manifest(), package.wasm.len().div_ceil(1024));
    let signed = if package.signature.is_some() {
        "has a signature, which install checks"
    } else {
        "unsigned"
    };
    let imports =
        if imports.is_empty() { "Imports nothing.".into() } else { format!("Imports:\n{imports}") };
    print(&format!(
        "{} {}\n{}, {size} KiB, {signed}\n{}{imports}",
        manifest.name,
        manifest.version,
        package.digest(),
        describe(manifest)
    ))
}

fn list(plugins: &InstalledPlugins) -> Outcome {
    let entries = plugins.all()?.into_iter().map(|entry| match entry {
        Ok(it) => format!(
            "{} {}\n  tools   {}\n  source  {}\n  digest  {}\n  signer  {}\n",
            it.manifest.name,
            it.manifest.version,
            it.manifest.tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", "),
            it.source,
            it.digest,
            it.signer.as_deref().unwrap_or("none"),
        ),
        Err(error) => format!("{error}\n"),
    });
    let text: String = entries.collect();
    print(if text.is_empty() { "No plugins are installed." } else { &text })
}
