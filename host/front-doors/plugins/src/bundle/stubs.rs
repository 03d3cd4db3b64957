//! Stand-ins for imports that nothing in a bundle supplies. Their functions trap.

use wit_parser::abi::AbiVariant;
use wit_parser::{WasmExport, WasmExportKind, WorldItem};

use super::built::Built;
use super::caller::{MANGLING, component_of, world_of};
use super::module::{Kind, Module};

/// A component that exports those imports of `wasm` whose names start so. None if it has none.
pub(super) fn for_imports(wasm: &[u8], starts: &[&str]) -> Built<Option<Vec<u8>>> {
    let (mut resolve, world) = world_of(wasm)?;
    let named = |starts: &[&str], key: &_| {
        starts.iter().any(|it| resolve.name_world_key(key).starts_with(it))
    };
    let (stubbed, others): (Vec<_>, Vec<_>) =
        resolve.worlds[world].imports.clone().into_iter().partition(|(key, _)| named(starts, key));
    // The stubbed ones may use their types.
    let others = others.into_iter().filter(|(key, _)| named(&["wasi:"], key)).collect();
    (resolve.worlds[world].exports, resolve.worlds[world].imports) =
        (stubbed.into_iter().collect(), others);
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
