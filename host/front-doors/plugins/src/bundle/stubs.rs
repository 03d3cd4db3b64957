//! The parts of WASI that a plugin imports and may not have.
//!
//! Toolchains import all of WASI, used or not. In a bundle a plugin would then share the runtime's
//! sockets, and read the MCP requests on stdin. So it is given functions that trap instead.

use wit_parser::abi::AbiVariant;
use wit_parser::{WasmExport, WasmExportKind, WorldItem};

use super::Built;
use super::caller::{MANGLING, component_of, world_of};
use super::module::{Kind, Module};

const WITHHELD: [&str; 3] = ["wasi:sockets/", "wasi:http/", "wasi:cli/stdin"];

/// A component that exports those. None if the plugin imports none.
pub(super) fn for_component(plugin: &[u8]) -> Built<Option<Vec<u8>>> {
    let (mut resolve, world) = world_of(plugin)?;
    let imports = resolve.worlds[world]
        .imports
        .clone()
        .into_iter()
        .filter(|(key, _)| resolve.name_world_key(key).starts_with("wasi:"));
    let (withheld, others) = imports.partition(|(key, _)| {
        WITHHELD.iter().any(|it| resolve.name_world_key(key).starts_with(it))
    });
    (resolve.worlds[world].exports, resolve.worlds[world].imports) = (withheld, others);
    if resolve.worlds[world].exports.is_empty() {
        return Ok(None);
    }
    let mut module = Module::default();
    module.memory(Vec::new());
    let mut trap =
        |name: &str, kind: &Kind| module.function(name, kind, |code| _ = code.unreachable());
    trap("cabi_realloc", &Kind::of_integers(4, 1));
    for (key, item) in &resolve.worlds[world].exports {
        let WorldItem::Interface { id, .. } = item else { continue };
        for func in resolve.interfaces[*id].functions.values() {
            let export =
                WasmExport::Func { interface: Some(key), func, kind: WasmExportKind::Normal };
            trap(
                &resolve.wasm_export_name(MANGLING, export),
                &Kind::of(&resolve.wasm_signature(AbiVariant::GuestExport, func)),
            );
        }
    }
    component_of(module, &resolve, world).map(Some)
}
