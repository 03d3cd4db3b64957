//! Reading tools out of WIT.

use std::cell::Cell;
use std::path::Path;

use serde::{Deserialize, Serialize};
use wit_component::DecodedWasm;
use wit_parser::{Docs, Function, FunctionKind, Resolve, Type, TypeDefKind, WorldId, WorldItem};

use crate::{Case, Error, Field, Integer, Result, Shape, Tool, Traits, snake_case};

/// A type is spelt out wherever it is used, so a few of them can unfold to gigabytes.
const MAX_UNFOLDED_BYTES: usize = 16 << 20;

/// The types of an exported function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Shape>,
    pub returns: Option<Shape>,
}

impl Signature {
    /// That of each function of a component, as it was built, with the tool that it would be.
    pub fn all_of(component: &[u8]) -> Result<Vec<(Tool, Self)>> {
        match wit_component::decode(component) {
            Ok(DecodedWasm::Component(resolve, world)) => tools(&resolve, world),
            Ok(DecodedWasm::WitPackage(..)) => {
                Err(Error::NotAComponent("it holds only WIT".into()))
            }
            Err(error) => Err(Error::NotAComponent(format!("{error:#}"))),
        }
    }

    pub(crate) fn converts_a_file(&self) -> bool {
        let text = || Some(Box::new(Shape::String));
        self.parameters == [Shape::List(Box::new(Shape::Integer(Integer::U8)))]
            && self.returns == Some(Shape::Result { ok: text(), err: text() })
    }
}

/// A world's types, and how much more of them may be spelt out.
struct Types<'a> {
    resolve: &'a Resolve,
    room: Cell<usize>,
}

/// The tools of a world, with their doc comments.
pub(crate) fn source(wit: &Path, world: Option<&str>) -> Result<Vec<(Tool, Signature)>> {
    let mut resolve = Resolve::default();
    let world =
        resolve.push_path(wit).and_then(|(package, _)| resolve.select_world(&[package], world));
    tools(&resolve, world.map_err(|error| Error::Source(format!("{error:#}")))?)
}

/// The tools of a built component.
pub(crate) fn component(bytes: &[u8]) -> Result<Vec<Tool>> {
    Ok(Signature::all_of(bytes)?.into_iter().map(|(tool, _)| tool).collect())
}

/// The first described tool that is not built with the same fields.
pub(crate) fn first_difference<'a>(described: &'a [Tool], built: &[Tool]) -> Option<&'a str> {
    let names = |tool: &Tool| tool.fields.iter().map(Field::key).collect::<Vec<_>>();
    let is_built = |tool: &Tool| {
        built.iter().any(|other| {
            (&other.interface, &other.function) == (&tool.interface, &tool.function)
                && names(other) == names(tool)
        })
    };
    described.iter().find(|tool| !is_built(tool)).map(|tool| &*tool.name)
}

fn tools(resolve: &Resolve, world: WorldId) -> Result<Vec<(Tool, Signature)>> {
    let (mut tools, types) = (Vec::new(), Types { resolve, room: Cell::new(MAX_UNFOLDED_BYTES) });
    for (key, item) in &resolve.worlds[world].exports {
        match item {
            WorldItem::Function(function) => tools.push(tool(&types, None, function)?),
            WorldItem::Interface { id, .. } => {
                let name = resolve.name_world_key(key);
                // Toolchains add these: `wasi:cli/run`, and componentize-py's own start-up.
                let functions = &resolve.interfaces[*id].functions;
                if name.starts_with("wasi:") || name == "exports" && functions.keys().eq(["init"]) {
                    continue;
                }
                for function in functions.values() {
                    tools.push(tool(&types, Some(name.clone()), function)?);
                }
            }
            WorldItem::Type { .. } => {}
        }
    }
    Ok(tools)
}

fn tool(
    types: &Types<'_>,
    interface: Option<String>,
    function: &Function,
) -> Result<(Tool, Signature)> {
    let unfit = |what: &str| {
        Error::Source(format!(
            "`{}` cannot be a tool: it uses {what}. Use plain functions of plain values.",
            function.name
        ))
    };
    if function.kind != FunctionKind::Freestanding {
        return Err(unfit("a resource or async"));
    }
    let returns = optional(types, function.result).map_err(unfit)?;
    let parameters = function.params.iter().map(|parameter| {
        let shape = shape(types, parameter.ty).map_err(unfit)?;
        Ok(Field { name: parameter.name.clone(), description: String::new(), shape })
    });
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    let signature =
        Signature { parameters: parameters.iter().map(|it| it.shape.clone()).collect(), returns };
    let (fields, takes_record) = match &parameters[..] {
        [Field { shape: Shape::Record(fields), .. }] => (fields.clone(), true),
        _ => (parameters, false),
    };
    let tool = Tool {
        name: snake_case(&function.name),
        description: prose(&function.docs),
        interface,
        function: function.name.clone(),
        fields,
        schema: None,
        takes_record,
        // Until its author says otherwise, assume the worst.
        traits: Traits { destructive: true, open_world: true, ..Traits::default() },
    };
    Ok((tool, signature))
}

/// Fails with the name of a kind of type that JSON cannot carry.
type Reflected<T> = std::result::Result<T, &'static str>;

fn shape(types: &Types<'_>, ty: Type) -> Reflected<Shape> {
    Ok(match ty {
        Type::Bool => Shape::Bool,
        Type::U8 => Shape::Integer(Integer::U8),
        Type::U16 => Shape::Integer(Integer::U16),
        Type::U32 => Shape::Integer(Integer::U32),
        Type::U64 => Shape::Integer(Integer::U64),
        Type::S8 => Shape::Integer(Integer::S8),
        Type::S16 => Shape::Integer(Integer::S16),
        Type::S32 => Shape::Integer(Integer::S32),
        Type::S64 => Shape::Integer(Integer::S64),
        Type::F32 => Shape::F32,
        Type::F64 => Shape::F64,
        Type::Char => Shape::Char,
        Type::String => Shape::String,
        Type::ErrorContext => return Err("error-context"),
        Type::Id(id) => return defined(types, &types.resolve.types[id].kind),
    })
}

fn defined(types: &Types<'_>, kind: &TypeDefKind) -> Reflected<Shape> {
    let left = types.room.get().checked_sub(size_spelt_out(kind));
    types.room.set(left.ok_or("types that unfold to more than 16 MiB")?);
    Ok(match kind {
        TypeDefKind::Type(ty) => shape(types, *ty)?,
        TypeDefKind::List(ty) => Shape::List(Box::new(shape(types, *ty)?)),
        TypeDefKind::Option(ty) => Shape::Option(Box::new(shape(types, *ty)?)),
        TypeDefKind::Enum(it) => Shape::Enum(it.cases.iter().map(|it| it.name.clone()).collect()),
        TypeDefKind::Flags(it) => Shape::Flags(it.flags.iter().map(|it| it.name.clone()).collect()),
        TypeDefKind::Tuple(tuple) => {
            let items = tuple.types.iter().map(|ty| shape(types, *ty));
            Shape::Tuple(items.collect::<Reflected<_>>()?)
        }
        TypeDefKind::Record(record) => {
            let fields = record.fields.iter().map(|field| {
                let shape = shape(types, field.ty)?;
                Ok(Field { name: field.name.clone(), description: prose(&field.docs), shape })
            });
            Shape::Record(fields.collect::<Reflected<_>>()?)
        }
        TypeDefKind::Variant(variant) => {
            let cases = variant.cases.iter().map(|case| {
                Ok(Case { name: case.name.clone(), payload: optional(types, case.ty)? })
            });
            Shape::Variant(cases.collect::<Reflected<_>>()?)
        }
        TypeDefKind::Result(result) => Shape::Result {
            ok: optional(types, result.ok)?.map(Box::new),
            err: optional(types, result.err)?.map(Box::new),
        },
        other => return Err(other.as_str()),
    })
}

/// Without the types within it.
fn size_spelt_out(kind: &TypeDefKind) -> usize {
    let member = |name: &str| size_of::<Field>() + name.len();
    let documented = |docs: &Docs| docs.contents.as_ref().map_or(0, String::len);
    match kind {
        TypeDefKind::Enum(it) => it.cases.iter().map(|it| member(&it.name)).sum(),
        TypeDefKind::Flags(it) => it.flags.iter().map(|it| member(&it.name)).sum(),
        TypeDefKind::Variant(it) => it.cases.iter().map(|it| member(&it.name)).sum(),
        TypeDefKind::Record(it) => {
            it.fields.iter().map(|it| member(&it.name) + documented(&it.docs)).sum()
        }
        TypeDefKind::Tuple(it) => it.types.len() * member(""),
        _ => member(""),
    }
}

fn optional(types: &Types<'_>, ty: Option<Type>) -> Reflected<Option<Shape>> {
    ty.map(|ty| shape(types, ty)).transpose()
}

/// A doc comment with its lines joined, and its paragraphs kept apart.
fn prose(docs: &Docs) -> String {
    let paragraphs = docs.contents.as_deref().unwrap_or_default().split("\n\n");
    let joined = paragraphs.map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "));
    joined.collect::<Vec<_>>().join("\n\n")
}
