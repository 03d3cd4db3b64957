//! The component that calls one family's tools, whatever their types.
//!
//! Its memory is an arena that each call fills from [`ARENA`] on: first with the image of the arguments,
//! and then with what the tool returns. `holdall-bundled` writes the one and reads the other.

use holdall_bundled::{ARENA, BundledTool, CALL_TOOL};
use wasm_encoder::{BlockType, InstructionSink, ValType};
use wit_component::{DecodedWasm, StringEncoding, embed_component_metadata};
use wit_parser::abi::AbiVariant;
use wit_parser::{
    Function, LiftLowerAbi, ManglingAndAbi, Resolve, WasmImport, WorldId, WorldItem, WorldKey,
};

use super::built::Built;
use super::module::{Kind, Module, PAGE_BYTES, at};

pub(super) const MANGLING: ManglingAndAbi = ManglingAndAbi::Legacy(LiftLowerAbi::Sync);
/// The address of the list that `call-tool` returns.
const RETURNED: i32 = 0;

/// One tool's function, as a core import.
struct Callee {
    index: u32,
    kind: Kind,
}

/// With `has_next`, an index past its own tools goes to the `call-tool` that it imports.
pub(super) fn for_component(family: &[u8], tools: &[BundledTool], has_next: bool) -> Built {
    let (mut resolve, world) = world_of(family)?;
    let is_foreign = |(key, item): (&WorldKey, &WorldItem)| {
        matches!(item, WorldItem::Function(_))
            || matches!((key, item), (WorldKey::Name(_), WorldItem::Interface { .. }))
    };
    // It could otherwise name the functions that the bundle's own parts give each other.
    if resolve.worlds[world].imports.iter().any(is_foreign) {
        return Err("it imports a function that is neither WASI's nor holdall:host's".into());
    }
    resolve.importize(world, None)?;
    add_call_tool(&mut resolve, world)?;
    let mut module = Module::default();
    let mut import = |interface: Option<&str>, name: &str| -> Built<Callee> {
        let (interface, func) =
            imported(&resolve, world, interface, name).ok_or("a tool's function is missing")?;
        let (from, name) = resolve.wasm_import_name(MANGLING, WasmImport::Func { interface, func });
        let kind = Kind::of(&resolve.wasm_signature(AbiVariant::GuestImport, func));
        Ok(Callee { index: module.import_function(&from, &name, &kind), kind })
    };
    let callees = tools.iter().map(|it| import(it.tool.interface.as_deref(), &it.tool.function));
    let callees = callees.collect::<Built<Vec<_>>>()?;
    let next = has_next.then(|| import(None, CALL_TOOL)).transpose()?;

    module.memory(Vec::new());
    let top = module.global(None, ARENA);
    module.function("cabi_realloc", &Kind::of_integers(4, 1), |code| allocate(code, top));
    module.function(CALL_TOOL, &Kind::of_integers(3, 1), |code| {
        code.block(BlockType::Empty);
        for ((index, callee), tool) in (0..).zip(&callees).zip(tools) {
            code.local_get(0).i32_const(index).i32_eq().if_(BlockType::Empty);
            call(code, callee, tool.signature.returns.is_some(), top);
            code.br(1).end();
        }
        match next {
            Some(next) => {
                code.local_get(0).i32_const(callees.len() as i32).i32_sub();
                code.local_get(1).local_get(2).i32_const(RETURNED).call(next.index)
            }
            None => code.unreachable(),
        };
        // The result is copied out before anything is allocated again.
        code.end().i32_const(ARENA.cast_signed()).global_set(top).i32_const(RETURNED);
    });
    component_of(module, &resolve, world)
}

pub(super) fn world_of(component: &[u8]) -> Built<(Resolve, WorldId)> {
    match wit_component::decode(component)? {
        DecodedWasm::Component(resolve, world) => Ok((resolve, world)),
        DecodedWasm::WitPackage(..) => Err("it holds only WIT".into()),
    }
}

pub(super) fn component_of(module: Module, resolve: &Resolve, world: WorldId) -> Built {
    let mut wasm = module.finish();
    embed_component_metadata(&mut wasm, resolve, world, StringEncoding::UTF8)?;
    Ok(holdall_manifest::encode(&wasm)?)
}

fn add_call_tool(resolve: &mut Resolve, world: WorldId) -> Built<()> {
    let function = format!("{CALL_TOOL}: func(index: u32, image: list<u8>) -> list<u8>;");
    let package = resolve.push_source(
        "caller.wit",
        &format!("package holdall:caller; world caller {{ import {function} export {function} }}"),
    )?;
    let ours = resolve.worlds[resolve.select_world(&[package], None)?].clone();
    resolve.worlds[world].imports.extend(ours.imports);
    resolve.worlds[world].exports.extend(ours.exports);
    Ok(())
}

fn imported<'a>(
    resolve: &'a Resolve,
    world: WorldId,
    interface: Option<&str>,
    name: &str,
) -> Option<(Option<&'a WorldKey>, &'a Function)> {
    resolve.worlds[world].imports.iter().find_map(|(key, item)| match item {
        WorldItem::Function(function) if interface.is_none() && function.name == name => {
            Some((None, function))
        }
        WorldItem::Interface { id, .. } if interface == Some(&resolve.name_world_key(key)) => {
            Some((Some(key), resolve.interfaces[*id].functions.get(name)?))
        }
        _ => None,
    })
}

/// Calls a tool with the slots of the image, and returns the arena from the room for its result on.
fn call(
    code: &mut InstructionSink<'_>,
    Callee { index, kind: Kind(parameters, results) }: &Callee,
    has_result: bool,
    top: u32,
) {
    let room = |code: &mut InstructionSink<'_>| _ = code.i32_const(0).i32_load(at(ARENA));
    // A result that is more than one number is written to an address, which is the last parameter.
    let writes_result = has_result && results.is_empty();
    results.iter().for_each(|_| room(code));
    for (slot, kind) in (1..).zip(&parameters[..parameters.len() - usize::from(writes_result)]) {
        let (code, slot) = (code.i32_const(0), at(ARENA + 8 * slot));
        match kind {
            ValType::I64 => code.i64_load(slot),
            ValType::F32 => code.f32_load(slot),
            ValType::F64 => code.f64_load(slot),
            _ => code.i32_load(slot),
        };
    }
    writes_result.then(|| room(code));
    code.call(*index);
    results.iter().for_each(|kind| {
        match kind {
            ValType::I64 => code.i64_store(at(0)),
            ValType::F32 => code.f32_store(at(0)),
            ValType::F64 => code.f64_store(at(0)),
            _ => code.i32_store(at(0)),
        };
    });
    room(code.i32_const(RETURNED));
    code.i32_store(at(0));
    room(code.i32_const(RETURNED).global_get(top));
    code.i32_sub().i32_store(at(4));
}

/// `cabi_realloc(old, old_size, alignment, size)`, which frees nothing.
fn allocate(code: &mut InstructionSink<'_>, top: u32) {
    let [old, old_size, alignment, size, new] = [0, 1, 2, 3, 4];
    // The top, rounded up to the alignment.
    code.global_get(top).local_get(alignment).i32_add().i32_const(1).i32_sub();
    code.i32_const(0).local_get(alignment).i32_sub().i32_and().local_tee(new);
    code.local_get(size).i32_add().global_set(top);
    // The memory grows to the page of the new top. If it cannot, the next write traps.
    let missing_pages = |code: &mut InstructionSink<'_>| {
        code.global_get(top)
            .i32_const(PAGE_BYTES.cast_signed())
            .i32_div_u()
            .i32_const(1)
            .i32_add()
            .memory_size(0)
            .i32_sub();
    };
    missing_pages(code);
    code.i32_const(0).i32_gt_s().if_(BlockType::Empty);
    missing_pages(code);
    code.memory_grow(0).drop().end();
    // As much of the old block as fits.
    code.local_get(new).local_get(old);
    code.local_get(old_size)
        .local_get(size)
        .local_get(old_size)
        .local_get(size)
        .i32_lt_u()
        .select();
    code.memory_copy(0, 0).local_get(new);
}
