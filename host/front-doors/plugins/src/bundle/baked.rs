//! The component that holds a bundle's constants.

use holdall_bundled::BAKED;
use wasm_encoder::{CanonicalOption, ComponentBuilder, ExportKind};

use super::module::{Kind, Module, export_lifted};

/// It exports `baked`, which gives the constant with an index.
pub(super) fn component(constants: &[Vec<u8>]) -> Vec<u8> {
    // Its memory has the address and the length of each, which is what a function returns for a list.
    let (mut memory, mut address) = (Vec::new(), 8 * constants.len());
    for constant in constants {
        memory
            .extend([address, constant.len()].into_iter().flat_map(|it| (it as u32).to_le_bytes()));
        address += constant.len();
    }
    memory.extend(constants.concat());
    let mut module = Module::default();
    module.memory(memory);
    module.function(BAKED, &Kind::of_integers(1, 1), |code| {
        _ = code.local_get(0).i32_const(8).i32_mul()
    });

    let mut component = ComponentBuilder::default();
    let module = component.core_module_raw(None, &module.finish());
    let instance = component.core_instantiate(None, module, []);
    let memory = component.core_alias_export(None, instance, "memory", ExportKind::Memory);
    export_lifted(
        &mut component,
        instance,
        BAKED,
        &["index"],
        vec![CanonicalOption::Memory(memory)],
    );
    component.finish()
}
