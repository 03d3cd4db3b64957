//! Matching an object's keys to fields.

use holdall_base::{Code, Result};
use holdall_manifest::{Field, Shape, Traits};
use serde_json::{Map, Value};

use crate::names;
use crate::text::quoted;
use crate::val::Val;

/// Converts one field's value, given its shape and its name.
type Convert = fn(&Shape, Value, &str) -> Result<Val>;

/// `prefix` goes before a field's name in an error.
pub(crate) fn record(
    fields: &[Field],
    traits: &Traits,
    given: Map<String, Value>,
    prefix: &str,
    convert_value: Convert,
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
            _ => convert_value(&field.shape, value, &name)?,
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
