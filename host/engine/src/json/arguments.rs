//! Matching an object's keys to fields.

use holdall_base::{Code, Result};
use holdall_manifest::{Field, Tool, Traits};
use serde_json::{Map, Value};
use wasmtime::component::Val;

use super::text::quoted;
use super::{names, value};

/// The parameters of a tool's function.
pub fn parameters(tool: &Tool, arguments: Value) -> Result<Vec<Val>> {
    let given = match value::unwrapped(arguments) {
        Value::Object(given) => given,
        Value::Null => Map::new(),
        other => return Err(value::mismatch("the arguments", "a JSON object", &other)),
    };
    let fields = record(&tool.fields, &tool.traits, given, "")?;
    Ok(match tool.takes_record {
        true => vec![Val::Record(fields)],
        false => fields.into_iter().map(|(_, value)| value).collect(),
    })
}

/// `prefix` goes before a field's name in an error.
pub(super) fn record(
    fields: &[Field],
    traits: &Traits,
    given: Map<String, Value>,
    prefix: &str,
) -> Result<Vec<(String, Val)>> {
    let wrong = |message| Err(Code::InvalidArgument.because(message));
    let mut values = vec![Value::Null; fields.len()];
    for (key, value) in given {
        let Some(index) = position(fields, traits, &key) else {
            if is_blank(&value) || traits.ignored.contains(&key) {
                continue;
            }
            return wrong(unknown(fields, prefix, &key));
        };
        let slot = &mut values[index];
        if !is_blank(slot) && !is_blank(&value) && *slot != value {
            let name = fields[index].key();
            return wrong(format!("{prefix}{name} is given twice, once as {key}. Give only one."));
        }
        if slot.is_null() || !is_blank(&value) {
            *slot = value;
        }
    }
    let convert = |(field, value): (&Field, Value)| {
        let name = format!("{prefix}{}", field.key());
        let value = match value {
            Value::Null if field.is_required() => {
                let message = format!("{name} is required. {}", field.description);
                return Err(Code::InvalidArgument.because(message.trim_end()));
            }
            _ if is_blank(&value) && !field.is_required() => Val::Option(None),
            _ => value::convert(&field.shape, value, &name)?,
        };
        Ok((field.name.clone(), value))
    };
    fields.iter().zip(values).map(convert).collect()
}

/// Models fill the fields that they do not need with either of these.
fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

fn position(fields: &[Field], traits: &Traits, key: &str) -> Option<usize> {
    let name = traits.aliases.get(key).map_or(key, String::as_str);
    let exact = fields.iter().position(|field| field.key() == name);
    exact.or_else(|| fields.iter().position(|field| names::same(&field.name, name)))
}

fn unknown(fields: &[Field], prefix: &str, key: &str) -> String {
    let keys: Vec<_> = fields.iter().map(Field::key).collect();
    let cause = format!("there is no field {}", quoted(&format!("{prefix}{key}")));
    match names::nearest(key, &keys) {
        Some(nearest) => {
            format!("{cause}. The nearest is {nearest}; the fields are: {}.", keys.join(", "))
        }
        None => format!("{cause}. Give no arguments."),
    }
}
