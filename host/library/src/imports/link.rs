//! Joining a component to the imports that it may use.

use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};

use super::{State, wit};
use crate::{Code, Error, Plugin, Result};

type AddToLinker = fn(&mut Linker<State>, fn(&mut State) -> &mut State) -> wasmtime::Result<()>;

/// The interfaces that link only for a plugin that has been granted them.
const GRANTED: &[(&str, AddToLinker)] = &[
    ("paths", wit::paths::add_to_linker::<_, HasSelf<_>>),
    ("finder", wit::finder::add_to_linker::<_, HasSelf<_>>),
    ("ranker", wit::ranker::add_to_linker::<_, HasSelf<_>>),
    ("changes", wit::changes::add_to_linker::<_, HasSelf<_>>),
    ("history", wit::history::add_to_linker::<_, HasSelf<_>>),
    ("seen", wit::seen::add_to_linker::<_, HasSelf<_>>),
    ("records", wit::records::add_to_linker::<_, HasSelf<_>>),
    ("processes", wit::processes::add_to_linker::<_, HasSelf<_>>),
    ("research", wit::research::add_to_linker::<_, HasSelf<_>>),
    ("syntax", wit::syntax::add_to_linker::<_, HasSelf<_>>),
    ("checkers", wit::checkers::add_to_linker::<_, HasSelf<_>>),
    ("render", wit::render::add_to_linker::<_, HasSelf<_>>),
    ("state", wit::state::add_to_linker::<_, HasSelf<_>>),
];

/// The packages on offer: how their names start, how a compatible version does, and ours.
const PACKAGES: &[(&str, &str, &str)] =
    &[("holdall:host/", "1.", "1.0.0"), ("wasi:", "0.2.", "0.2.12")];

pub(crate) fn link(
    engine: &Engine,
    component: &Component,
    plugin: &Plugin,
) -> Result<InstancePre<State>> {
    linker(engine, plugin).and_then(|linker| linker.instantiate_pre(component)).map_err(|error| {
        let cause = format!("{error:#}");
        let kind = component.component_type();
        let import = kind
            .imports(engine)
            .map(|(name, _)| name)
            .find(|it| cause.contains(&format!("`{it}`")));
        explain(plugin, import.unwrap_or_default(), &error.root_cause().to_string())
    })
}

fn linker(engine: &Engine, plugin: &Plugin) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    // WASI links whole, because toolchains import all of it. It holds only what has been granted.
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    types::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    preopens::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    wit::call::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    for (_, add) in GRANTED.iter().filter(|(interface, _)| plugin.may_import(interface)) {
        add(&mut linker, |state| state)?;
    }
    Ok(linker)
}

fn explain(plugin: &Plugin, import: &str, detail: &str) -> Error {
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
    let is_withheld = GRANTED.iter().any(|(it, _)| *it == short) && !plugin.may_import(short);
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
