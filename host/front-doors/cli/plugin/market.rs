//! Keeping an index, searching one, and revoking.

use std::path::Path;

use holdall::{Code, Error, Result};
use holdall_plugins::{Finding, Index, Package, Release, SigningKey, Source, revocable, visible};

use super::context::Context;
use crate::Outcome;
use crate::terminal::{self, print};

pub(super) fn search(context: &Context<'_>) -> Outcome {
    let (words, mut text) = (context.texts("words"), String::new());
    for from in context.index_sources()? {
        let index = context.index(&from)?;
        for release in
            index.latest(&context.installed.revoked()?).values().filter(|it| it.matches(&words))
        {
            let mut lines =
                vec![format!("{} {}  ({})", release.name, release.version, from.source)];
            lines.extend(release.tools.iter().map(|(name, about)| {
                format!("  {name}  {}", about.lines().next().unwrap_or_default())
            }));
            lines.extend(
                (!release.asks.is_empty())
                    .then(|| format!("  Asks to {}", release.asks.join("; "))),
            );
            text.extend(lines.iter().map(|it| visible(it) + "\n"));
        }
    }
    print(if text.is_empty() { "No plugin matches." } else { &text })
}

pub(super) fn publish(context: &Context<'_>) -> Outcome {
    let (file, index_file, key) =
        (context.path("file"), context.path("index"), context.signing_key()?);
    let (package, mut index) = (Package::read(file)?, Index::open(index_file, &key)?);
    let (manifest, signer) =
        (package.plugin()?.manifest().clone(), context.signer(&package, Some(&key.public()))?);
    let (name, version) = (&manifest.name, &manifest.version);
    if signer.is_none() {
        context.allow_unsigned()?;
    }
    if version.is_empty() {
        return Err(Code::InvalidArgument
            .because(format!(
                "{name} has no version. Set `version` in its holdall.toml, and pack it again."
            ))
            .into());
    }
    let findings = terminal::while_showing(&format!("Checking {name}"), || {
        holdall_plugins::check(&package, context.config.settings.clone())
    })?;
    for finding in findings {
        match finding {
            Finding::Fault(fault) => {
                return Err(Code::Denied
                    .because(format!("{name} cannot be listed: {fault}"))
                    .into());
            }
            Finding::Advice(advice) => print(&format!("note    {advice}"))?,
        }
    }
    let source = match context.text("source") {
        "" => format!("{name}/{}.wasm", package.digest().replace(':', "-")),
        given => match Source::parse(given)? {
            Source::File(_) => {
                return Err(Code::InvalidArgument
                    .because("--source takes a URL or a reference. Leave it out for a file.")
                    .into());
            }
            remote => remote.to_string(),
        },
    };
    index.add(Release::new(&manifest, package.digest(), source.clone(), signer))?;
    if context.text("source").is_empty() {
        copy_beside(index_file, &source, &package)?;
    }
    print(&format!("Listed {name} {version}. {}", save(context, index, index_file, &key)?))
}

pub(super) fn renew(context: &Context<'_>, file: &Path) -> Outcome {
    print(&format!("Signed. {}", save(context, Index::read(file)?, file, &context.signing_key()?)?))
}

pub(super) fn revoke(context: &Context<'_>) -> Outcome {
    let (what, index_file) = (revocable(context.text("what"))?, context.path("index"));
    if context.matches.get_flag("lift") {
        context.installed.trust().lift(&what)?;
        return print(&format!("{what} is no longer revoked."));
    } else if index_file != Path::new("") {
        // A misspelt name must not start a new index.
        let key = Index::read(index_file).and_then(|_| context.signing_key())?;
        let mut index = Index::open(index_file, &key)?;
        index.revoke(&what);
        return print(&format!(
            "The index revokes {what}. {}",
            save(context, index, index_file, &key)?
        ));
    }
    context.installed.trust().revoke(&what)?;
    let stopped = context
        .installed
        .all()?
        .into_iter()
        .flatten()
        .filter(|it| it.relies_on().any(|it| *it == what));
    print(&stopped.fold(format!("Revoked {what}.\n"), |text, it| {
        format!("{text}{} no longer runs.\n", it.manifest.name)
    }))
}

/// Gives what its keeper should know.
fn save(context: &Context<'_>, index: Index, file: &Path, key: &SigningKey) -> Result<String> {
    let expires =
        index.save(file, key, context.matches.get_one("days").copied().unwrap_or_default())?;
    Ok(format!("The index is good until {expires}. Others use it with --key {}", key.public()))
}

fn copy_beside(index: &Path, relative: &str, package: &Package) -> Result<()> {
    let path = index.with_file_name("").join(relative);
    let written = std::fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| std::fs::write(&path, &package.wasm));
    written.map_err(|error| Error::io(path.display(), &error))
}
