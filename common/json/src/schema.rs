//! JSON Schema for a tool's arguments.
//!
//! It is kept flat, with one `type` a field and no combinators, since real clients reject more.

use holdall_manifest::{Field, Shape, Tool, snake_case};
use serde_json::{Map, Value, json};

/// The schema of a tool's arguments, as MCP's `inputSchema` wants it.
pub fn input_schema(tool: &Tool) -> Map<String, Value> {
    let listed =
        || tool.fields.iter().filter(|it| !tool.traits.unlisted.contains(&it.name)).cloned();
    tool.schema.clone().unwrap_or_else(|| record(&listed().collect::<Vec<_>>()))
}

fn record(fields: &[Field]) -> Map<String, Value> {
    let properties = fields.iter().map(|field| {
        let mut schema = of(&field.shape);
        if !field.description.is_empty() {
            schema["description"] = field.description.as_str().into();
        }
        (field.key(), schema)
    });
    let required = fields.iter().filter(|field| field.is_required()).map(Field::key);
    object(properties.collect(), required.collect())
}

fn object(properties: Map<String, Value>, required: Vec<String>) -> Map<String, Value> {
    let required = (!required.is_empty()).then(|| ("required", required.into()));
    let always = [("type", "object".into()), ("properties", properties.into())];
    always.into_iter().chain(required).map(|(key, value)| (key.into(), value)).collect()
}

fn of(shape: &Shape) -> Value {
    match shape {
        Shape::Bool => json!({"type": "boolean"}),
        Shape::Integer(_) => json!({"type": "integer"}),
        Shape::F32 | Shape::F64 => json!({"type": "number"}),
        Shape::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
        Shape::String => json!({"type": "string"}),
        Shape::Option(inner) => of(inner),
        Shape::List(item) => json!({"type": "array", "items": of(item)}),
        Shape::Record(fields) => record(fields).into(),
        Shape::Enum(names) => choice(names),
        Shape::Flags(names) => json!({"type": "array", "items": choice(names)}),
        Shape::Tuple(items) => tuple(items),
        Shape::Variant(cases) => one_of(cases.iter().map(|it| (&*it.name, it.payload.as_ref()))),
        Shape::Result { ok, err } => one_of([("ok", ok.as_deref()), ("err", err.as_deref())]),
    }
}

fn choice(names: &[String]) -> Value {
    json!({"type": "string", "enum": names.iter().map(|name| snake_case(name)).collect::<Value>()})
}

/// An array has one `items`, so a tuple of mixed types is an object keyed by position.
fn tuple(items: &[Shape]) -> Value {
    if let Some(first) = items.first().filter(|first| items.iter().all(|item| item == *first)) {
        let length = items.len();
        return json!({"type": "array", "items": of(first), "minItems": length, "maxItems": length});
    }
    let keys: Vec<_> = (0..items.len()).map(|index| index.to_string()).collect();
    object(keys.iter().cloned().zip(items.iter().map(of)).collect(), keys).into()
}

fn one_of<'a>(cases: impl IntoIterator<Item = (&'a str, Option<&'a Shape>)>) -> Value {
    let case = |(name, payload): (&str, Option<&Shape>)| {
        (snake_case(name), of(payload.unwrap_or(&Shape::Bool)))
    };
    let mut schema = object(cases.into_iter().map(case).collect(), Vec::new());
    schema.insert("description".into(), "Give exactly one of these.".into());
    schema.into()
}
