//! Writing the few small modules and components that cannot be built before a bundle's content is known.

use wasm_encoder::{
    CanonicalOption, CodeSection, ComponentBuilder, ComponentExportKind, ComponentValType,
    ConstExpr, DataSection, EntityType, ExportKind, ExportSection, Function, FunctionSection,
    GlobalSection, GlobalType, ImportSection, InstructionSink, MemArg, MemorySection, MemoryType,
    PrimitiveValType, StartSection, TypeSection, ValType,
};
use wit_parser::abi::{WasmSignature, WasmType};

pub(super) const I32: ValType = ValType::I32;
pub(super) const PAGE_BYTES: u32 = 1 << 16;

/// A core module. All its imports must be added before its first function.
#[derive(Default)]
pub(super) struct Module {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    memories: MemorySection,
    globals: GlobalSection,
    exports: ExportSection,
    pub(super) start: Option<u32>,
    code: CodeSection,
    data: DataSection,
}

/// The parameters and the results of a core function.
pub(super) struct Kind(pub(super) Vec<ValType>, pub(super) Vec<ValType>);

impl Kind {
    /// One that takes and gives so many 32-bit integers.
    pub(super) fn of_integers(parameters: usize, results: usize) -> Self {
        Self(vec![I32; parameters], vec![I32; results])
    }

    pub(super) fn of(signature: &WasmSignature) -> Self {
        let core = |kind: &WasmType| match kind {
            WasmType::I32 | WasmType::Pointer | WasmType::Length => I32,
            WasmType::I64 | WasmType::PointerOrI64 => ValType::I64,
            WasmType::F32 => ValType::F32,
            WasmType::F64 => ValType::F64,
        };
        Self(
            signature.params.iter().map(core).collect(),
            signature.results.iter().map(core).collect(),
        )
    }
}

impl Module {
    /// Gives the function's index.
    pub(super) fn import_function(&mut self, module: &str, name: &str, kind: &Kind) -> u32 {
        let index = self.declare(kind);
        self.imports.import(module, name, EntityType::Function(index));
        index
    }

    pub(super) fn import(&mut self, module: &str, name: &str, kind: impl Into<EntityType>) {
        self.imports.import(module, name, kind);
    }

    /// Exports a function, which has one 32-bit local after its parameters. Gives its index.
    pub(super) fn function(
        &mut self,
        name: &str,
        kind: &Kind,
        body: impl FnOnce(&mut InstructionSink<'_>),
    ) -> u32 {
        let (index, mut function) = (self.declare(kind), Function::new([(1, I32)]));
        body(&mut function.instructions());
        function.instructions().end();
        self.functions.function(index);
        self.code.function(&function);
        self.exports.export(name, ExportKind::Func, index);
        index
    }

    /// Exports a memory, which starts with these bytes.
    pub(super) fn memory(&mut self, content: Vec<u8>) {
        self.memories.memory(memory_type(content.len() as u64 / u64::from(PAGE_BYTES) + 1));
        self.data.active(0, &ConstExpr::i32_const(0), content);
        self.exports.export("memory", ExportKind::Memory, 0);
    }

    /// Gives the global's index. One with a name is constant, and exported.
    pub(super) fn global(&mut self, name: Option<&str>, value: u32) -> u32 {
        let (index, kind) = (
            self.globals.len(),
            GlobalType { val_type: I32, mutable: name.is_none(), shared: false },
        );
        self.globals.global(kind, &ConstExpr::i32_const(value.cast_signed()));
        name.map(|name| self.exports.export(name, ExportKind::Global, index));
        index
    }

    pub(super) fn finish(self) -> Vec<u8> {
        let mut module = wasm_encoder::Module::new();
        module.section(&self.types).section(&self.imports).section(&self.functions);
        module.section(&self.memories).section(&self.globals).section(&self.exports);
        self.start.map(|function_index| module.section(&StartSection { function_index }));
        module.section(&self.code).section(&self.data);
        module.finish()
    }

    /// Each function has a type of its own, so the two have the same index.
    fn declare(&mut self, Kind(parameters, results): &Kind) -> u32 {
        self.types.ty().function(parameters.clone(), results.clone());
        self.types.len() - 1
    }
}

pub(super) fn memory_type(pages: u64) -> MemoryType {
    MemoryType {
        minimum: pages,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    }
}

/// So far past the address on the stack.
pub(super) fn at(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, memory_index: 0 }
}

/// Exports a core function of `instance` as one that takes a number, then perhaps bytes, and gives bytes.
pub(super) fn export_lifted(
    component: &mut ComponentBuilder,
    instance: u32,
    name: &str,
    parameters: &[&str],
    options: Vec<CanonicalOption>,
) {
    let (bytes, list) = component.type_defined(None);
    list.list(PrimitiveValType::U8);
    let kinds = [ComponentValType::Primitive(PrimitiveValType::U32), ComponentValType::Type(bytes)];
    let (kind, mut function) = component.type_function(None);
    function.params(parameters.iter().copied().zip(kinds)).result(Some(kinds[1]));
    let core = component.core_alias_export(None, instance, name, ExportKind::Func);
    let lifted = component.lift_func(None, core, kind, options);
    component.export(name, ComponentExportKind::Func, lifted, None);
}
