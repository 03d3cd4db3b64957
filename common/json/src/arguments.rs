//! A call's arguments, as the parameters of its function.

use holdall_base::Result;
use holdall_manifest::Tool;
use serde_json::{Map, Value};

use crate::val::Val;
use crate::{keys, value};

/// The parameters of a tool's function.
pub fn parameters(tool: &Tool, arguments: Value) -> Result<Vec<Val>> {
    let given = match value::unwrapped(arguments) {
        Value::Object(given) => given,
        Value::Null => Map::new(),
        other => return Err(value::mismatch("the arguments", "a JSON object", &other)),
    };
    let fields = keys::record(&tool.fields, &tool.traits, given, "", value::convert)?;
    Ok(match tool.takes_record {
        true => vec![Val::Record(fields)],
        false => fields.into_iter().map(|(_, value)| value).collect(),
    })
}
