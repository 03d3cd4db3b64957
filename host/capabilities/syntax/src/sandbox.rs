//! One instance of the parser module, with one grammar linked into it.

use std::sync::Arc;

use holdall_languages::LoadedQueries;
use holdall_parsed::Request;
use serde::de::DeserializeOwned;
use wasmparser::{Dylink0Subsection, KnownCustom, MemInfo, Payload};
use wasmtime::{
    Extern, Global, GlobalType, Instance, Memory, Module, Mutability, Ref, Result, Store,
    TypedFunc, UpdateDeadline, ValType, format_err,
};

use crate::allowance::Allowance;

/// A grammar is a shared library, as WebAssembly's tool conventions define one: it runs at any
/// address of another module's memory and table.
#[derive(Clone)]
pub(crate) struct Grammar {
    module: Module,
    /// How much of those two it needs.
    needs: MemInfo,
}

/// Says whether the call that waits for the parse has been cancelled.
pub(crate) type Cancelled = Arc<dyn Fn() -> bool + Send + Sync>;

pub(crate) struct Sandbox {
    store: Store<Allowance>,
    memory: Memory,
    make_room: TypedFunc<u32, u32>,
    answer: TypedFunc<(), u64>,
    pub(crate) queries: LoadedQueries,
}

impl Grammar {
    pub(crate) fn new(wasm: &[u8], module: Module) -> Result<Self> {
        for payload in wasmparser::Parser::new(0).parse_all(wasm) {
            if let Payload::CustomSection(section) = payload?
                && let KnownCustom::Dylink0(mut parts) = section.as_known()
                && let Some(Dylink0Subsection::MemInfo(needs)) = parts.next().transpose()?
            {
                return Ok(Self { module, needs });
            }
        }
        Err(format_err!("the grammar is no shared library"))
    }

    /// Gives it room in the parser's instance, and returns the address of its `TSLanguage`.
    fn link(&self, store: &mut Store<Allowance>, parser: Instance) -> Result<u32> {
        let calloc = parser.get_typed_func::<(u32, u32), u32>(&mut *store, "calloc")?;
        let alignment = 1 << self.needs.memory_alignment;
        let room = calloc.call(&mut *store, (1, self.needs.memory_size + alignment))?;
        let table = export(store, parser, "__indirect_function_table", Extern::into_table)?;
        let table_base = table.grow(&mut *store, self.needs.table_size.into(), Ref::Func(None))?;
        let mut imports = Vec::new();
        for import in self.module.imports() {
            imports.push(match import.name() {
                "__memory_base" => constant(store, room.next_multiple_of(alignment))?,
                "__table_base" => constant(store, table_base.try_into()?)?,
                name => export(store, parser, name, Some)?,
            });
        }
        let grammar = Instance::new(&mut *store, &self.module, &imports)?;
        grammar
            .get_typed_func::<(), ()>(&mut *store, "__wasm_apply_data_relocs")?
            .call(&mut *store, ())?;
        let name =
            self.module.exports().map(|it| it.name()).find(|it| it.starts_with("tree_sitter_"));
        grammar.get_typed_func(&mut *store, name.unwrap_or_default())?.call(store, ())
    }
}

impl Sandbox {
    pub(crate) fn new(parser: &Module, grammar: &Grammar) -> Result<Self> {
        let mut store = Store::new(parser.engine(), Allowance::for_setting_up());
        store.limiter(|allowance| allowance);
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::Continue(1)));
        let parser = Instance::new(&mut store, parser, &[])?;
        let language = grammar.link(&mut store, parser)?;
        parser.get_typed_func::<u32, ()>(&mut store, "use_grammar")?.call(&mut store, language)?;
        Ok(Self {
            memory: export(&mut store, parser, "memory", Extern::into_memory)?,
            make_room: parser.get_typed_func(&mut store, "make_room")?,
            answer: parser.get_typed_func(&mut store, "answer")?,
            queries: LoadedQueries::default(),
            store,
        })
    }

    /// After a failure the instance may be in any state, and must not be asked again.
    pub(crate) fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request<'_>,
        allowance: Allowance,
        is_cancelled: Cancelled,
    ) -> Result<T> {
        let Self { store, memory, make_room, answer, .. } = self;
        *store.data_mut() = allowance;
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |store| {
            store.data().check_time()?;
            Ok(if is_cancelled() { UpdateDeadline::Interrupt } else { UpdateDeadline::Continue(1) })
        });
        let request = postcard::to_stdvec(request)?;
        let address = make_room.call(&mut *store, request.len().try_into()?)?;
        memory.write(&mut *store, address as usize, &request)?;
        let place = answer.call(&mut *store, ())?;
        let (address, length) = ((place >> 32) as usize, place as u32 as usize);
        let answer = memory.data(store).get(address..address + length);
        Ok(postcard::from_bytes(answer.unwrap_or_default())?)
    }

    /// Its memory never shrinks.
    pub(crate) fn memory_bytes(&self) -> usize {
        self.memory.data_size(&self.store)
    }
}

fn export<T>(
    store: &mut Store<Allowance>,
    instance: Instance,
    name: &str,
    of_kind: fn(Extern) -> Option<T>,
) -> Result<T> {
    let found = instance.get_export(store, name).and_then(of_kind);
    found.ok_or_else(|| format_err!("the parser does not export {name}"))
}

fn constant(store: &mut Store<Allowance>, value: u32) -> Result<Extern> {
    let kind = GlobalType::new(ValType::I32, Mutability::Const);
    Ok(Global::new(store, kind, value.cast_signed().into())?.into())
}
