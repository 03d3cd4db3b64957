//! Joining components, each to those before it.

use std::collections::HashMap;

use holdall_manifest::Outline;
use wac_graph::types::{ItemKind, Package};
use wac_graph::{CompositionGraph, EncodeOptions, NodeId};

use super::built::Built;

pub(super) struct Layer<'a> {
    wasm: &'a [u8],
    /// Its WASI imports go to the runtime, even if an earlier layer offers them.
    has_real_wasi: bool,
}

impl<'a> Layer<'a> {
    pub(super) fn confined(wasm: &'a [u8]) -> Self {
        Self { wasm, has_real_wasi: false }
    }

    pub(super) fn with_real_wasi(wasm: &'a [u8]) -> Self {
        Self { wasm, has_real_wasi: true }
    }
}

/// An import is met by the latest layer that exports it, and is otherwise an import of the whole. The
/// last layer's exports are the whole's.
pub(super) fn compose<'a>(layers: impl Iterator<Item = Layer<'a>>) -> Built {
    let mut graph = CompositionGraph::new();
    let (mut offered, mut last_exports) = (HashMap::<String, NodeId>::new(), Vec::new());
    for (index, Layer { wasm, has_real_wasi }) in layers.enumerate() {
        let package =
            Package::from_bytes(&format!("holdall:layer{index}"), None, wasm, graph.types_mut())?;
        let imports = graph.types()[package.ty()].imports.clone();
        let package = graph.register_package(package)?;
        let instance = graph.instantiate(package);
        for (name, kind) in
            imports.iter().filter(|(name, _)| !(has_real_wasi && name.starts_with("wasi:")))
        {
            // A world's own types are imports. Those of two plugins often have the same name, so they end here.
            if let (ItemKind::Type(kind), false) = (kind, offered.contains_key(name)) {
                offered.insert(name.clone(), graph.define_type(name, *kind)?);
            }
            if let Some(node) = offered.get(unversioned(name)) {
                graph.set_instantiation_argument(instance, name, *node)?;
            }
        }
        last_exports.clear();
        for name in Outline::of(wasm)?.exports {
            let node = graph.alias_instance_export(instance, name)?;
            offered.insert(unversioned(name).into(), node);
            last_exports.push((name, node));
        }
    }
    last_exports.into_iter().try_for_each(|(name, node)| graph.export(node, name))?;
    Ok(graph.encode(EncodeOptions::default())?)
}

/// Every version that gets this far is compatible with ours.
fn unversioned(name: &str) -> &str {
    name.split('@').next().unwrap_or(name)
}
