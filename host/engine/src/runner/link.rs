//! Joining a component to the imports that it may use.

use holdall_base::{Code, Error, Result};
use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};

use crate::capability::{Import, Registry};
use crate::plugin::Plugin;
use crate::state::State;
use crate::wit;

/// The packages on offer: how their names start, how a compatible version does, and ours.
const PACKAGES: &[(&str, &str, &str)] =
    &[("holdall:host/", "1.", "1.0.0"), ("wasi:", "0.2.", "0.2.12")];

pub(super) fn link(
    engine: &Engine,
    component: &Component,
    plugin: &Plugin,
    capabilities: &Registry,
) -> Result<InstancePre<State>> {
    let imports = capabilities.all().flat_map(|capability| capability.imports());
    let (granted, withheld): (Vec<_>, Vec<_>) =
        imports.partition(|it| it.grant.is_none_or(|name| plugin.may_import(name)));
    linker(engine, &granted).and_then(|linker| linker.instantiate_pre(component)).map_err(|error| {
        let cause = format!("{error:#}");
        let kind = component.component_type();
        let import = kind
            .imports(engine)
            .map(|(name, _)| name)
            .find(|it| cause.contains(&format!("`{it}`")));
        explain(plugin, &withheld, import.unwrap_or_default(), &error.root_cause().to_string())
    })
}

fn linker(engine: &Engine, granted: &[Import]) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    // WASI links whole, because toolchains import all of it. It holds only what has been granted.
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    types::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    preopens::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    wit::call::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    granted.iter().try_for_each(|import| (import.link)(&mut linker))?;
    Ok(linker)
}

fn explain(plugin: &Plugin, withheld: &[Import], import: &str, detail: &str) -> Error {
    let (name, (interface, wanted)) =
        (plugin.name(), import.split_once('@').unwrap_or((import, "none")));
    let Some((prefix, compatible, ours)) =
        PACKAGES.iter().find(|(it, ..)| interface.starts_with(it))
    else {
        return Code::Unsupported.because(format!(
            "{name} imports `{import}`, and this host offers only WASI 0.2 and holdall:host. Build it without that."
        ));
    };
    let short = &interface[prefix.len()..];
    let is_withheld = withheld.iter().any(|it| it.grant == Some(short));
    if wanted.starts_with(compatible) && is_withheld {
        let asks = &plugin.manifest.asks;
        let remedy = match asks.may_import(short) {
            true => format!(
                "It asks for {}. Ask the user to grant that under [plugins.{name}.grant]",
                serde_json::json!(asks)
            ),
            false => "Its author must ask for that under [asks] in holdall.toml".into(),
        };
        return Code::Denied.because(format!(
            "{name} imports `{short}`, which it has not been granted. {remedy}."
        ));
    }
    Code::Unsupported.because(format!(
        "{name} wants `{interface}` at version {wanted}, and this host has version {ours} ({detail}). Build it against this host's WIT, or upgrade Holdall."
    ))
}
