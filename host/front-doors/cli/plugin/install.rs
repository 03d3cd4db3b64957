//! Installing and updating: check where it comes from, show what it asks for, and wait for a yes.

use std::path::Path;

use holdall::{Code, Host, Result};
use holdall_plugins::{
    IndexSource, Installed, Package, Source, describe, difference, not_installed,
};

use super::context::Context;
use crate::terminal::{self, print};
use crate::{Outcome, Stop};

pub(super) fn install(context: &Context<'_>) -> Outcome {
    let source = context.text("source");
    let (new, package) = obtain(context, source, None)?;
    let (name, version) = (&new.manifest.name, &new.manifest.version);
    if context.installed.get(name)?.is_some() {
        let advice =
            format!("{name} is installed already. Use `holdall plugin update {name} {source}`.");
        return Err(Code::Exists.because(advice).into());
    }
    check_fit(context, &package)?;
    let signer = new.signer.as_deref().unwrap_or("nobody");
    let listed =
        new.index.as_ref().map(|it| format!(", listed by {}", it.source)).unwrap_or_default();
    print(&format!("{name} {version}, signed by {signer}{listed}\n{}", describe(&new.manifest)))?;
    if !context.matches.get_flag("yes") && !terminal::confirm("Install it?") {
        return Err(Code::Denied
            .because(format!("{name} was not installed. To approve the above, add --yes."))
            .into());
    }
    context.installed.put(&new, &package.wasm)?;
    print(&format!("Installed {name}."))
}

pub(super) fn update(context: &Context<'_>) -> Outcome {
    let name = context.text("name");
    if !name.is_empty() {
        return update_one(
            context,
            &context.installed.get(name)?.ok_or_else(|| not_installed(name))?,
        );
    }
    // An index may revoke what did not come from it.
    let indexes =
        context.config.plugins.indexes.iter().map(|it| Ok(context.index(it).map(drop)?));
    let updates = context.installed.all()?.into_iter().map(|old| update_one(context, &old?));
    let worst = indexes.chain(updates).filter_map(Outcome::err).map(Stop::report).max();
    worst.map_or(Ok(()), |status| Err(Stop::Status(status)))
}

fn update_one(context: &Context<'_>, old: &Installed) -> Outcome {
    let name = &old.manifest.name;
    let source = match (context.text("source"), &old.index) {
        ("", Some(_)) => name,
        ("", None) if !context.text("index").is_empty() => name,
        ("", None) => &old.source,
        (given, _) => given,
    };
    let (new, package) = obtain(context, source, Some(old))
        .map_err(|error| error.code.because(format!("{name}: {}", error.message)))?;
    if new.manifest.name != *name {
        let other = &new.manifest.name;
        return Err(Code::InvalidArgument
            .because(format!("that is {other}, not {name}. Install it instead."))
            .into());
    }
    check_fit(context, &package)?;
    if let Some(changes) = difference(old, &new) {
        print(&format!("The update of {name} differs from what you approved:\n{changes}"))?;
        // By digest, so that what is approved is what was shown.
        if context.text("approve") != new.digest && !terminal::confirm("Approve it?") {
            let advice = format!(
                "the update of {name} is withheld. To take it, add --approve {}",
                new.digest
            );
            return Err(Code::Denied.because(advice).into());
        }
    }
    context.installed.put(&new, &package.wasm)?;
    print(&if new.digest == old.digest {
        format!("{name} is up to date.")
    } else {
        format!("Updated {name}.")
    })
}

/// A package that may be installed, perhaps in place of an `old` one.
fn obtain(
    context: &Context<'_>,
    source: &str,
    old: Option<&Installed>,
) -> Result<(Installed, Package)> {
    let is_name = !source.contains('/')
        && !source.ends_with(".wasm")
        && (old.is_some() || !Path::new(source).is_file());
    let (new, package) = if is_name {
        from_index(context, source, old)?
    } else {
        from_source(context, source, old)?
    };
    context.config.plugins.check_origin(&new.manifest.name, new.index.as_ref())?;
    context.installed.revoked()?.check(&new.manifest.name, new.relies_on())?;
    Ok((new, package))
}

/// The key that signed an `old` version stays trusted for it.
fn from_source(
    context: &Context<'_>,
    source: &str,
    old: Option<&Installed>,
) -> Result<(Installed, Package)> {
    context.config.plugins.check_origin(source, None)?;
    let source = Source::parse(source)?;
    let package = context.fetch(&source)?;
    let (signer, digest) =
        (context.signer(&package, old.and_then(|it| it.signer.as_ref()))?, package.digest());
    let is_approved_already = old.is_some_and(|old| old.signer.is_none() && old.digest == digest);
    if signer.is_none() && !is_approved_already {
        context.allow_unsigned()?;
    }
    let manifest = package.plugin()?.manifest().clone();
    Ok((Installed { source: source.to_string(), index: None, digest, signer, manifest }, package))
}

/// `wanted` is `NAME` or `NAME@VERSION`. The index's signature vouches for the digest.
fn from_index(
    context: &Context<'_>,
    wanted: &str,
    old: Option<&Installed>,
) -> Result<(Installed, Package)> {
    let (name, version) =
        wanted.split_once('@').map_or((wanted, None), |(name, version)| (name, Some(version)));
    let sources =
        match old.and_then(|it| it.index.as_ref()).filter(|_| context.text("index").is_empty()) {
            // The configuration may have a newer key for it.
            Some(own) => vec![
                context
                    .config
                    .plugins
                    .indexes
                    .iter()
                    .find(|it| it.source == own.source)
                    .unwrap_or(own)
                    .clone(),
            ],
            None => context.index_sources()?,
        };
    let mut indexes = sources
        .into_iter()
        .map(|it| Ok((context.index(&it)?, it)))
        .collect::<Result<Vec<(_, IndexSource)>>>()?;
    indexes.retain(|(index, _)| index.has(name));
    let (index, from) = match &indexes[..] {
        [only] => only,
        [] => {
            return Err(Code::NotFound.because(format!(
                "no index lists {name}. Look for it with `holdall plugin search`."
            )));
        }
        [(_, one), (_, other), ..] => {
            return Err(Code::Ambiguous.because(format!(
                "both {} and {} list a {name}. Choose one with --index.",
                one.source, other.source
            )));
        }
    };
    let release = index.release(name, version, &context.installed.revoked()?)?;
    let source = Source::parse(&from.source)?.join(&release.source)?;
    let package = context.fetch(&source)?;
    let not_as_listed = || {
        Code::Unverified.because(format!(
            "{source} is not what the index lists. Do not use it; tell the index's keeper."
        ))
    };
    if package.digest() != release.digest {
        return Err(not_as_listed());
    }
    let manifest = package.plugin()?.manifest().clone();
    if (&manifest.name, &manifest.version) != (&release.name, &release.version) {
        return Err(not_as_listed());
    }
    let (digest, signer) = (release.digest.clone(), release.signer.clone());
    Ok((
        Installed {
            source: source.to_string(),
            index: Some(from.clone()),
            digest,
            signer,
            manifest,
        },
        package,
    ))
}

/// That no tool's name is taken, and that it compiles and links on this host.
fn check_fit(Context { config, installed, .. }: &Context<'_>, package: &Package) -> Result<()> {
    let plugin = package.plugin()?;
    let name = plugin.manifest().name.clone();
    let others = installed.all()?.into_iter().flatten().filter(|it| it.manifest.name != name);
    let all =
        others.map(|it| installed.plugin(it)).chain([plugin]).map(|it| config.plugins.prefixed(it));
    let host = Host::with_plugins(config.settings.clone(), all.collect::<Result<Vec<_>>>()?)?;
    terminal::while_showing(&format!("Compiling {name}"), || {
        host.check(package.plugin()?.approve())
    })
}
