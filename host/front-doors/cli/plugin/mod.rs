//! `holdall plugin …`, and the plugins of one run.

pub(crate) mod choices;
mod context;
pub(crate) mod grammar;
mod install;
pub(crate) mod load;
mod market;

use std::path::Path;

use clap::ArgMatches;
use holdall::Code;
use holdall_manifest::Outline;
use holdall_plugins::{
    Finding, Installed, InstalledPlugins, Package, Source, TestReport, describe,
};

use self::context::Context;
use crate::config::Config;
use crate::terminal::{self, print};
use crate::{Outcome, Stop};

pub(crate) fn run(action: &str, matches: &ArgMatches, config: &Config) -> Outcome {
    let context = &Context::new(config, matches)?;
    match action {
        "new" => {
            holdall_plugins::scaffold(context.text("language"), context.path("folder"))?;
            print(&format!(
                "Made {0}. Next: holdall plugin pack {0}",
                context.path("folder").display()
            ))
        }
        "pack" => {
            print(&format!("Packed {}", holdall_plugins::pack(context.path("folder"))?.display()))
        }
        "test" => test(context.path("folder"), config),
        "sign" if is_index(context.path("file")) => market::renew(context, context.path("file")),
        "sign" => {
            let key = context.signing_key()?;
            key.sign_plugin(context.path("file"))?;
            print(&format!("Signed. Others install it with --key {}", key.public()))
        }
        "push" => push(context),
        "publish" => market::publish(context),
        "search" => market::search(context),
        "inspect" => inspect(&context.fetch(&Source::parse(context.text("source"))?)?),
        "install" => install::install(context),
        "update" => install::update(context),
        "remove" => {
            context.installed.remove(context.text("name"))?;
            print(&format!("Removed {}.", context.text("name")))
        }
        "revoke" => market::revoke(context),
        _ => list(&context.installed),
    }
}

fn is_index(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "json")
}

fn test(folder: &Path, config: &Config) -> Outcome {
    let TestReport { cases, findings } = terminal::while_showing("Compiling and testing", || {
        holdall_plugins::test(folder, config.settings.clone())
    })?;
    for ((tool, failure), number) in cases.iter().zip(1..) {
        print(&match failure {
            None => format!("ok      {number} {tool}"),
            Some(cause) => format!("FAILED  {number} {tool}: {cause}"),
        })?;
    }
    for finding in &findings {
        print(&match finding {
            Finding::Fault(fault) => format!("FAILED  {fault}"),
            Finding::Advice(advice) => format!("note    {advice}"),
        })?;
    }
    let has_failed = cases.iter().any(|it| it.1.is_some())
        || findings.iter().any(|it| matches!(it, Finding::Fault(_)));
    if has_failed { Err(Stop::Status(1)) } else { Ok(()) }
}

fn push(context: &Context<'_>) -> Outcome {
    let (file, reference) = (context.path("file"), Source::reference(context.text("reference"))?);
    if is_index(file) {
        terminal::while_showing("Uploading", || context.registry.push_index(file, &reference))?;
        return print(&format!("Pushed {reference}"));
    }
    let package = Package::read(file)?;
    terminal::while_showing("Uploading", || context.registry.push(&package, &reference))?;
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
    let revoked = plugins.revoked()?;
    let entry = |it: Installed| {
        let is_revoked = revoked.check(&it.manifest.name, it.relies_on()).is_err();
        format!(
            "{} {}{}\n  tools   {}\n  source  {}\n  digest  {}\n  signer  {}\n{}",
            it.manifest.name,
            it.manifest.version,
            if is_revoked { " (revoked)" } else { "" },
            it.manifest.tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", "),
            it.source,
            it.digest,
            it.signer.as_deref().unwrap_or("none"),
            it.index.as_ref().map(|it| format!("  index   {}\n", it.source)).unwrap_or_default(),
        )
    };
    let mut text: String = plugins
        .all()?
        .into_iter()
        .map(|it| it.map_or_else(|error| format!("{error}\n"), entry))
        .collect();
    if text.is_empty() {
        text += "No plugins are installed.\n";
    }
    text.extend(revoked.iter().map(|it| format!("Revoked: {}\n", it.escape_debug())));
    print(&text)
}
