//! The file and search tools as one program that imports only WASI.

use std::error::Error;

use holdall::{Code, Result};
use holdall_components::{COMMAND, FAMILIES, PORTABLE};
use holdall_manifest::Outline;
use wac_graph::types::Package;
use wac_graph::{CompositionGraph, EncodeOptions, NodeId};

const BUNDLED: [&str; 2] = ["files", "search"];

/// Composes the very components that the host runs, between one that supplies the host's imports
/// in WebAssembly and one that reads a command line.
pub fn bundle() -> Result<Vec<u8>> {
    let families = FAMILIES.iter().copied().filter(|(name, _)| BUNDLED.contains(name));
    let layers = [("portable", PORTABLE)].into_iter().chain(families).chain([("command", COMMAND)]);
    compose(layers)
        .map_err(|error| Code::Internal.because(format!("cannot compose the bundle: {error}.")))
}

/// Each layer's imports are met by the layers before it, and the last one's exports are the whole's.
fn compose<'a>(
    layers: impl Iterator<Item = (&'a str, &'a [u8])>,
) -> std::result::Result<Vec<u8>, Box<dyn Error>> {
    let mut graph = CompositionGraph::new();
    let (mut offered, mut last_exports) = (Vec::<(&str, NodeId)>::new(), 0);
    for (name, wasm) in layers {
        let package =
            Package::from_bytes(&format!("holdall:{name}"), None, wasm, graph.types_mut())?;
        let package = graph.register_package(package)?;
        let (instance, outline) = (graph.instantiate(package), Outline::of(wasm)?);
        for (interface, node) in offered.iter().filter(|(it, _)| outline.imports.contains(it)) {
            graph.set_instantiation_argument(instance, interface, *node)?;
        }
        last_exports = offered.len();
        for interface in outline.exports {
            offered.push((interface, graph.alias_instance_export(instance, interface)?));
        }
    }
    for (interface, node) in &offered[last_exports..] {
        graph.export(*node, *interface)?;
    }
    Ok(graph.encode(EncodeOptions::default())?)
}
