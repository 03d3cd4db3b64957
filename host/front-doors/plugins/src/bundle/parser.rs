//! The parser with every grammar, as one component.
//!
//! A grammar is a shared library, which the host links to the parser when it is first needed. A
//! component must be linked beforehand, so here each gets a fixed place in the parser's memory and
//! table. Their tables come to 28 MB, which every run would have to load. So those are taken out,
//! and `load-grammar` copies them from the grammar's whole module when they are needed.

use std::ops::Range;

use holdall_components::{GRAMMARS, PARSER};
use wasm_encoder::{
    BlockType, CanonicalOption, ComponentBuilder, EntityType, ExportKind, GlobalType, HeapType,
    ImportSection, InstructionSink, ModuleArg, RawSection, RefType, TableType, ValType,
};
use wasmparser::{Dylink0Subsection, Import, KnownCustom, MemInfo, Parser, Payload, TypeRef};

use super::built::{Built, unpacked};
use super::module::{I32, Kind, Module, PAGE_BYTES, at, export_lifted, memory_type};

const TABLE: &str = "__indirect_function_table";
const ANY_TABLE: TableType = TableType {
    element_type: RefType::FUNCREF,
    table64: false,
    minimum: 0,
    maximum: None,
    shared: false,
};
const LOAD: &str = "load-grammar";
const ASK: &str = "ask-parser";

#[derive(Default)]
struct Grammar {
    name: &'static str,
    /// The module, without its data.
    code: Vec<u8>,
    /// The whole module, and where its tables lie once it is unpacked.
    gzipped: &'static [u8],
    tables: Range<usize>,
    imports: Vec<(String, ExportKind)>,
    memory_base: u32,
    table_base: u32,
}

/// How much of the parser's memory and table is taken.
#[derive(Clone, Copy)]
struct Extent {
    bytes: u32,
    elements: u32,
}

/// The component, and each grammar's module, gzipped.
pub(super) fn with_grammars() -> Built<(Vec<u8>, Vec<Vec<u8>>)> {
    let own = extent_of_the_parser()?;
    // The list that a function returns is described in the first bytes after the parser's own.
    let mut taken = Extent { bytes: own.bytes + 8, ..own };
    let grammars =
        holdall_languages::grammars().into_iter().map(|name| Grammar::place(name, &mut taken));
    let grammars = grammars.collect::<Built<Vec<_>>>()?;

    let mut component = ComponentBuilder::default();
    let instantiate = |component: &mut ComponentBuilder, wasm: &[u8], arguments: &[(&str, u32)]| {
        let module = component.core_module_raw(None, wasm);
        component.core_instantiate(
            None,
            module,
            arguments.iter().map(|&(name, it)| (name, ModuleArg::Instance(it))),
        )
    };
    let parser = instantiate(&mut component, PARSER, &[]);
    let places =
        instantiate(&mut component, &reservation(&grammars, own, taken), &[("parser", parser)]);
    let mut all = vec![("parser", parser)];
    for grammar in &grammars {
        let mut import = |(name, kind): &(String, ExportKind)| match name.ends_with("_base") {
            true => {
                component.core_alias_export(None, places, &format!("{}{name}", grammar.name), *kind)
            }
            false => component.core_alias_export(None, parser, name, *kind),
        };
        let imports: Vec<_> = grammar.imports.iter().map(|it| (&*it.0, it.1, import(it))).collect();
        let environment = component.core_instantiate_exports(None, imports);
        all.push((
            grammar.name,
            instantiate(&mut component, &grammar.code, &[("env", environment)]),
        ));
    }
    let front = instantiate(&mut component, &front(&grammars, own.bytes.cast_signed()), &all);
    let options = vec![
        CanonicalOption::Memory(component.core_alias_export(
            None,
            parser,
            "memory",
            ExportKind::Memory,
        )),
        CanonicalOption::Realloc(component.core_alias_export(
            None,
            front,
            "realloc",
            ExportKind::Func,
        )),
    ];
    export_lifted(&mut component, front, LOAD, &["index", "module"], options.clone());
    export_lifted(&mut component, front, ASK, &["grammar", "request"], options);
    Ok((component.finish(), grammars.into_iter().map(|it| it.gzipped.into()).collect()))
}

impl Grammar {
    /// Gives it the room that follows what is `taken`.
    fn place(name: &'static str, taken: &mut Extent) -> Built<Self> {
        let (_, gzipped) = GRAMMARS.iter().find(|it| it.0 == name).ok_or("a grammar is missing")?;
        let (mut grammar, mut code) =
            (Self { name, gzipped, ..Self::default() }, wasm_encoder::Module::new());
        let wasm = unpacked(gzipped)?;
        for payload in Parser::new(0).parse_all(&wasm) {
            let payload = payload?;
            match &payload {
                Payload::CustomSection(section) => {
                    if let KnownCustom::Dylink0(mut parts) = section.as_known()
                        && let Some(Dylink0Subsection::MemInfo(needs)) = parts.next().transpose()?
                    {
                        grammar.take_room(needs, taken);
                    }
                    continue;
                }
                Payload::DataCountSection { .. } => continue,
                // A shared library has one segment, at its base.
                Payload::DataSection(segments) => {
                    let segment =
                        segments.clone().into_iter().next().ok_or("a grammar has no tables")??;
                    grammar.tables = segment.range.end - segment.data.len()..segment.range.end;
                    continue;
                }
                Payload::ImportSection(imports) => {
                    let mut section = ImportSection::new();
                    for import in imports.clone().into_imports() {
                        let Import { module, name, ty } = import?;
                        let (kind, entity) = of_any_size(ty);
                        section.import(module, name, entity);
                        grammar.imports.push((name.into(), kind));
                    }
                    code.section(&section);
                    continue;
                }
                _ => {}
            }
            payload
                .as_section()
                .map(|(id, range)| code.section(&RawSection { id, data: &wasm[range] }));
        }
        Ok(Self { code: code.finish(), ..grammar })
    }

    fn take_room(&mut self, needs: MemInfo, taken: &mut Extent) {
        (self.memory_base, self.table_base) =
            (taken.bytes.next_multiple_of(1 << needs.memory_alignment), taken.elements);
        *taken = Extent {
            bytes: self.memory_base + needs.memory_size,
            elements: self.table_base + needs.table_size,
        };
    }
}

/// An import that asks for no least size, since the memory and the table grow only once they exist.
fn of_any_size(import: TypeRef) -> (ExportKind, EntityType) {
    match import {
        TypeRef::Func(kind) | TypeRef::FuncExact(kind) => {
            (ExportKind::Func, EntityType::Function(kind))
        }
        TypeRef::Global(it) => (
            ExportKind::Global,
            GlobalType { val_type: I32, mutable: it.mutable, shared: false }.into(),
        ),
        TypeRef::Table(_) => (ExportKind::Table, ANY_TABLE.into()),
        _ => (ExportKind::Memory, memory_type(0).into()),
    }
}

fn extent_of_the_parser() -> Built<Extent> {
    let mut extent = Extent { bytes: 0, elements: 0 };
    for payload in Parser::new(0).parse_all(PARSER) {
        match payload? {
            Payload::MemorySection(all) => all
                .into_iter()
                .flatten()
                .for_each(|it| extent.bytes = it.initial as u32 * PAGE_BYTES),
            Payload::TableSection(all) => {
                all.into_iter().flatten().for_each(|it| extent.elements = it.ty.initial as u32)
            }
            _ => {}
        }
    }
    Ok(extent)
}

/// A module that grows the parser's memory and table before the parser has run, and exports each grammar's place.
fn reservation(grammars: &[Grammar], own: Extent, taken: Extent) -> Vec<u8> {
    let mut module = Module::default();
    module.import("parser", "memory", memory_type(0));
    module.import("parser", TABLE, ANY_TABLE);
    for Grammar { name, memory_base, table_base, .. } in grammars {
        module.global(Some(&format!("{name}__memory_base")), *memory_base);
        module.global(Some(&format!("{name}__table_base")), *table_base);
    }
    module.start = Some(module.function("reserve", &Kind::of_integers(0, 0), |code| {
        code.i32_const((taken.bytes - own.bytes).div_ceil(PAGE_BYTES).cast_signed())
            .memory_grow(0)
            .drop();
        code.ref_null(HeapType::FUNC)
            .i32_const((taken.elements - own.elements).cast_signed())
            .table_grow(0)
            .drop();
    }));
    module.finish()
}

/// The module whose functions the component exports. They describe their results at `returned`.
fn front(grammars: &[Grammar], returned: i32) -> Vec<u8> {
    let mut module = Module::default();
    module.import("parser", "memory", memory_type(0));
    let make_room = module.import_function("parser", "make_room", &Kind::of_integers(1, 1));
    let use_grammar = module.import_function("parser", "use_grammar", &Kind::of_integers(1, 0));
    let answer = module.import_function("parser", "answer", &Kind(Vec::new(), vec![ValType::I64]));
    let mut import_each = |name: &dyn Fn(&str) -> String, results| -> Vec<_> {
        grammars
            .iter()
            .map(|it| {
                module.import_function(it.name, &name(it.name), &Kind::of_integers(0, results))
            })
            .collect()
    };
    let relocate = import_each(&|_| "__wasm_apply_data_relocs".into(), 0);
    let language = import_each(&|name| format!("tree_sitter_{name}"), 1);
    let for_the_chosen = |code: &mut InstructionSink<'_>,
                          body: &dyn Fn(&mut InstructionSink<'_>, usize)| {
        for index in 0..grammars.len() {
            body(code.local_get(0).i32_const(index as i32).i32_eq().if_(BlockType::Empty), index);
            code.end();
        }
    };
    module.function("realloc", &Kind::of_integers(4, 1), |code| {
        _ = code.local_get(3).call(make_room)
    });
    module.function(LOAD, &Kind::of_integers(3, 1), |code| {
        for_the_chosen(code, &|code, index| {
            let Grammar { memory_base, tables, .. } = &grammars[index];
            code.i32_const(memory_base.cast_signed())
                .local_get(1)
                .i32_const(tables.start as i32)
                .i32_add();
            code.i32_const(tables.len() as i32).memory_copy(0, 0).call(relocate[index]);
        });
        // An empty list.
        code.i32_const(returned).i64_const(0).i64_store(at(0)).i32_const(returned);
    });
    module.function(ASK, &Kind::of_integers(3, 1), |code| {
        for_the_chosen(code, &|code, index| _ = code.call(language[index]).call(use_grammar));
        // The parser has the address in the high half, and a list has it first.
        code.i32_const(returned)
            .call(answer)
            .i64_const(32)
            .i64_rotl()
            .i64_store(at(0))
            .i32_const(returned);
    });
    module.finish()
}
