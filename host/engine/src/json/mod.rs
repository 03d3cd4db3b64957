//! WIT values as JSON, and back.
//!
//! Names are in snake case. A variant or a result is an object with one key, or a bare string if
//! the case holds nothing. Flags are an array of names. A missing option is `null`.

mod arguments;
mod formats;
mod keys;
mod names;
mod schema;
mod text;
mod value;

use holdall_manifest::snake_case;
use serde_json::{Value, json};
use wasmtime::component::Val;

pub use self::arguments::parameters;
pub use self::formats::Format;
pub use self::schema::input_schema;
pub use self::text::{count_json_values, quoted};

/// A returned value.
pub fn of(value: Val) -> Value {
    let case = |name: &str, payload: Option<Box<Val>>| match payload {
        Some(payload) => json!({ snake_case(name): of(*payload) }),
        None => snake_case(name).into(),
    };
    match value {
        Val::Bool(it) => it.into(),
        Val::S8(it) => it.into(),
        Val::U8(it) => it.into(),
        Val::S16(it) => it.into(),
        Val::U16(it) => it.into(),
        Val::S32(it) => it.into(),
        Val::U32(it) => it.into(),
        Val::S64(it) => it.into(),
        Val::U64(it) => it.into(),
        // By way of its shortest decimal, or 0.1 would gain nine digits.
        Val::Float32(it) => float(it.to_string().parse().unwrap_or(it.into())),
        Val::Float64(it) => float(it),
        Val::Char(it) => it.to_string().into(),
        Val::String(it) => it.into(),
        Val::List(items) | Val::Tuple(items) => items.into_iter().map(of).collect(),
        Val::Record(fields) => {
            fields.into_iter().map(|(name, value)| (snake_case(&name), of(value))).collect()
        }
        Val::Enum(name) => case(&name, None),
        Val::Variant(name, payload) => case(&name, payload),
        Val::Result(Ok(payload)) => case("ok", payload),
        Val::Result(Err(payload)) => case("err", payload),
        Val::Flags(names) => names.iter().map(|name| snake_case(name)).collect(),
        Val::Option(Some(inner)) => of(*inner),
        // A manifest admits no other kind of value.
        _ => Value::Null,
    }
}

/// JSON has no number for NaN or an infinity.
fn float(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}
