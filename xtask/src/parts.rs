//! Making components of the bundle's own modules.
//!
//! Two libraries behind the converter take this target for a browser, and import JavaScript for writing
//! encrypted archives and setting times in compound files. The converter does neither. So those imports
//! are given functions that trap, and the exports that describe them are dropped.

use std::collections::BTreeMap;

use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, Function, FunctionSection, Module, RawSection,
    TypeSection, ValType,
};
use wasmparser::{ExternalKind, FuncType, Parser, Payload, TypeRef};
use wit_component::ComponentEncoder;

use crate::Result;

const JAVASCRIPT_PREFIXES: [&str; 3] = ["__wb", "__externref", "__wasm_bindgen"];

pub(crate) fn encode(wasm: &[u8]) -> Result<Vec<u8>> {
    let is_javascript = |name: &str| JAVASCRIPT_PREFIXES.iter().any(|it| name.starts_with(it));
    let (mut module, mut types) = (Module::new(), Vec::new());
    let mut imports = BTreeMap::<_, Vec<_>>::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        match &payload {
            Payload::TypeSection(all) => {
                types = all
                    .clone()
                    .into_iter_err_on_gc_types()
                    .collect::<std::result::Result<_, _>>()?
            }
            Payload::ImportSection(all) => {
                for import in all.clone().into_imports() {
                    let import = import?;
                    if let (TypeRef::Func(kind), true) = (import.ty, is_javascript(import.module)) {
                        imports
                            .entry(import.module)
                            .or_default()
                            .push((import.name, types[kind as usize].clone()));
                    }
                }
            }
            Payload::ExportSection(all) => {
                let mut kept = ExportSection::new();
                for export in all.clone() {
                    let export = export?;
                    match export.kind {
                        ExternalKind::Func if !is_javascript(export.name) => {
                            kept.export(export.name, ExportKind::Func, export.index)
                        }
                        ExternalKind::Memory => {
                            kept.export(export.name, ExportKind::Memory, export.index)
                        }
                        _ => continue,
                    };
                }
                module.section(&kept);
                continue;
            }
            Payload::CustomSection(section) if is_javascript(section.name()) => continue,
            _ => {}
        }
        if let Some((id, range)) = payload.as_section() {
            module.section(&RawSection { id, data: &wasm[range] });
        }
    }
    let mut encoder = ComponentEncoder::default().validate(true).module(&module.finish())?;
    for (name, functions) in imports {
        encoder = encoder.adapter(name, &trapping(&functions))?;
    }
    Ok(encoder.encode()?)
}

fn trapping(functions: &[(&str, FuncType)]) -> Vec<u8> {
    let (mut types, mut declared) = (TypeSection::new(), FunctionSection::new());
    let (mut exports, mut code) = (ExportSection::new(), CodeSection::new());
    let number = |kind: &wasmparser::ValType| match kind {
        wasmparser::ValType::I64 => ValType::I64,
        wasmparser::ValType::F32 => ValType::F32,
        wasmparser::ValType::F64 => ValType::F64,
        _ => ValType::I32,
    };
    for (index, (name, kind)) in (0..).zip(functions) {
        types.ty().function(kind.params().iter().map(number), kind.results().iter().map(number));
        declared.function(index);
        exports.export(name, ExportKind::Func, index);
        let mut body = Function::new([]);
        body.instructions().unreachable().end();
        code.function(&body);
    }
    let mut module = Module::new();
    module.section(&types).section(&declared).section(&exports).section(&code);
    module.finish()
}
