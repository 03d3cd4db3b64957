//! One JSON value as a WIT value. A wrong type is accepted where its meaning is certain.

use holdall_base::{Code, Error, Result};
use holdall_manifest::{Integer, Shape, Traits, snake_case};
use serde_json::Value;

use crate::text::{count_json_values, quoted};
use crate::val::Val;
use crate::{keys, names};

/// `name` is the value's place among the arguments, for errors.
pub(crate) fn convert(shape: &Shape, value: Value, name: &str) -> Result<Val> {
    let wrong = |wanted: &str, value: &Value| mismatch(name, wanted, value);
    match shape {
        Shape::Bool => boolean(&value).map(Val::Bool).ok_or_else(|| wrong("true or false", &value)),
        Shape::Integer(kind) => integer(*kind, &value).ok_or_else(|| {
            let (least, greatest) = kind.bounds();
            wrong(&format!("a whole number from {least} to {greatest}"), &value)
        }),
        Shape::F32 | Shape::F64 => {
            let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
            let number = number.ok_or_else(|| wrong("a number", &value))?;
            Ok(if *shape == Shape::F32 {
                Val::Float32(number as f32)
            } else {
                Val::Float64(number)
            })
        }
        Shape::Char => {
            let character = value.as_str().and_then(|text| text.parse().ok());
            character.map(Val::Char).ok_or_else(|| wrong("one character", &value))
        }
        Shape::String => match value {
            Value::String(text) => Ok(Val::String(text)),
            // A fraction may have lost digits on its way here; these cannot have.
            _ if value.is_i64() || value.is_u64() || value.is_boolean() => {
                Ok(Val::String(value.to_string()))
            }
            _ => Err(wrong("a string", &value)),
        },
        Shape::Option(_) if value.is_null() => Ok(Val::Option(None)),
        Shape::Option(inner) => Ok(Val::Option(Some(Box::new(convert(inner, value, name)?)))),
        Shape::Enum(cases) => Ok(Val::Enum(cases[choose(cases, &value, name)?].clone())),
        Shape::Flags(flags) => {
            let flag = |item: &Value| Ok(flags[choose(flags, item, name)?].clone());
            array(value, name)?.iter().map(flag).collect::<Result<_>>().map(Val::Flags)
        }
        Shape::List(item) => {
            items(std::iter::repeat(&**item), array(value, name)?, name).map(Val::List)
        }
        Shape::Tuple(shapes) => tuple(shapes, value, name),
        Shape::Record(fields) => match unwrapped(value) {
            Value::Object(given) => {
                let prefix = format!("{name}.");
                keys::record(fields, &Traits::default(), given, &prefix, convert).map(Val::Record)
            }
            other => Err(wrong("an object", &other)),
        },
        Shape::Variant(cases) => {
            let (names, shapes): (Vec<_>, Vec<_>) =
                cases.iter().map(|case| (case.name.clone(), case.payload.as_ref())).unzip();
            let (index, payload) = case(&names, &shapes, value, name)?;
            Ok(Val::Variant(names[index].clone(), payload))
        }
        Shape::Result { ok, err } => {
            let shapes = [ok.as_deref(), err.as_deref()];
            let (index, payload) = case(&["ok".into(), "err".into()], &shapes, value, name)?;
            Ok(Val::Result(if index == 0 { Ok(payload) } else { Err(payload) }))
        }
    }
}

const MAX_UNWRAPPED_VALUES: usize = 100_000;

/// An array or an object that arrived as a string of JSON.
pub(crate) fn unwrapped(value: Value) -> Value {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']));
    let text = text.filter(|text| count_json_values(text.as_bytes()) <= MAX_UNWRAPPED_VALUES);
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

pub(crate) fn mismatch(name: &str, wanted: &str, found: &Value) -> Error {
    let found = match found {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("an array of {}", items.len()),
        Value::Object(_) => "an object".into(),
        plain => plain.to_string(),
    };
    Code::InvalidArgument.because(format!("{name} must be {wanted}, not {found}."))
}

fn boolean(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.trim().to_ascii_lowercase().parse().ok())
}

fn integer(kind: Integer, value: &Value) -> Option<Val> {
    /// Beyond this a float no longer tells neighbouring integers apart.
    const EXACT: f64 = (1u64 << 53) as f64;
    let whole =
        |number: f64| (number.fract() == 0.0 && number.abs() <= EXACT).then_some(number as i128);
    let number = match value {
        Value::Number(number) => number.as_i128().or_else(|| whole(number.as_f64()?))?,
        Value::String(text) => text.trim().parse().ok()?,
        _ => return None,
    };
    match kind {
        Integer::U8 => number.try_into().map(Val::U8),
        Integer::U16 => number.try_into().map(Val::U16),
        Integer::U32 => number.try_into().map(Val::U32),
        Integer::U64 => number.try_into().map(Val::U64),
        Integer::S8 => number.try_into().map(Val::S8),
        Integer::S16 => number.try_into().map(Val::S16),
        Integer::S32 => number.try_into().map(Val::S32),
        Integer::S64 => number.try_into().map(Val::S64),
    }
    .ok()
}

fn choose(cases: &[String], value: &Value, name: &str) -> Result<usize> {
    let chosen = value.as_str().and_then(|text| {
        let exact = cases.iter().position(|case| snake_case(case) == text);
        exact.or_else(|| cases.iter().position(|case| names::same(case, text)))
    });
    chosen.ok_or_else(|| mismatch(name, &format!("one of {}", listed(cases)), value))
}

fn listed(cases: &[String]) -> String {
    cases.iter().map(|case| snake_case(case)).collect::<Vec<_>>().join(", ")
}

fn array(value: Value, name: &str) -> Result<Vec<Value>> {
    match unwrapped(value) {
        Value::Array(items) => Ok(items),
        other => Err(mismatch(name, "an array", &other)),
    }
}

fn items<'a>(
    shapes: impl IntoIterator<Item = &'a Shape>,
    values: Vec<Value>,
    name: &str,
) -> Result<Vec<Val>> {
    let item = |(index, (shape, value))| convert(shape, value, &format!("{name}[{index}]"));
    shapes.into_iter().zip(values).enumerate().map(item).collect()
}

fn tuple(shapes: &[Shape], value: Value, name: &str) -> Result<Val> {
    let values = match unwrapped(value) {
        Value::Object(mut keyed) if keyed.len() == shapes.len() => {
            (0..shapes.len()).filter_map(|index| keyed.remove(&index.to_string())).collect()
        }
        other => array(other, name)?,
    };
    if values.len() != shapes.len() {
        return Err(mismatch(name, &format!("an array of {}", shapes.len()), &values.into()));
    }
    items(shapes, values, name).map(Val::Tuple)
}

/// Which case of a variant a value is, and what it holds.
fn case(
    cases: &[String],
    shapes: &[Option<&Shape>],
    value: Value,
    name: &str,
) -> Result<(usize, Option<Box<Val>>)> {
    let (key, payload) = match unwrapped(value) {
        Value::Object(given) => {
            // `false` is how a case that holds nothing is left out.
            let is_bare = |key: &str| {
                cases
                    .iter()
                    .zip(shapes)
                    .any(|(case, shape)| shape.is_none() && names::same(case, key))
            };
            let is_alone = given.len() == 1;
            let mut set = given.into_iter().filter(|(key, value)| {
                (is_alone || !value.is_null()) && !(*value == false && is_bare(key))
            });
            let (Some((key, payload)), None) = (set.next(), set.next()) else {
                let message = format!("{name} must have exactly one of {}.", listed(cases));
                return Err(Code::InvalidArgument.because(message));
            };
            (key.into(), payload)
        }
        bare => (bare, Value::Null),
    };
    let index = choose(cases, &key, name)?;
    let name = format!("{name}.{}", snake_case(&cases[index]));
    let payload = shapes[index].map(|shape| convert(shape, payload, &name).map(Box::new));
    Ok((index, payload.transpose()?))
}
