//! A tool's definition, as each model provider wants it.

use std::str::FromStr;

use holdall_base::{Code, Error, Result};
use holdall_manifest::Tool;
use serde_json::{Value, json};

use super::schema::input_schema;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// An item of `tools/list`.
    Mcp,
    /// An item of `tools` in the Messages API.
    Anthropic,
    /// An item of `tools` in Chat Completions.
    OpenAi,
    /// The same with `strict`: every field is required, and an optional one may be null. A tool of
    /// another MCP server is not made strict, since that server may refuse nulls.
    OpenAiStrict,
    /// An item of `functionDeclarations`.
    Gemini,
}

impl Format {
    pub const NAMES: &[&str] = &["mcp", "anthropic", "openai", "openai-strict", "gemini"];

    pub fn definition(self, tool: &Tool) -> Value {
        let (Tool { name, description, traits, .. }, mut schema) =
            (tool, input_schema(tool).into());
        let is_ours = tool.schema.is_none();
        let named = |key: &str, schema: Value| json!({"name": name, "description": description, key: schema});
        match self {
            Self::Mcp => {
                let mut tool = named("inputSchema", schema);
                tool["annotations"] = json!({
                    "readOnlyHint": traits.read_only,
                    "destructiveHint": traits.destructive,
                    "idempotentHint": traits.idempotent,
                    "openWorldHint": traits.open_world,
                });
                tool
            }
            Self::Anthropic => named("input_schema", schema),
            Self::OpenAiStrict if is_ours => {
                each_schema(&mut schema, &make_strict);
                let mut function = named("parameters", schema);
                function["strict"] = true.into();
                json!({"type": "function", "function": function})
            }
            Self::OpenAi | Self::OpenAiStrict => {
                json!({"type": "function", "function": named("parameters", schema)})
            }
            Self::Gemini if !is_ours => named("parametersJsonSchema", schema),
            // It refuses an object with no properties.
            Self::Gemini if tool.fields.is_empty() => {
                json!({"name": name, "description": description})
            }
            Self::Gemini => {
                each_schema(&mut schema, &|it| {
                    it["type"] = it["type"].as_str().map(str::to_uppercase).into()
                });
                named("parameters", schema)
            }
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Mcp, Self::Anthropic, Self::OpenAi, Self::OpenAiStrict, Self::Gemini];
        let found = Self::NAMES.iter().copied().zip(all).find(|it| it.0 == name);
        found.map(|it| it.1).ok_or_else(|| {
            Code::InvalidArgument
                .because(format!("the format must be one of {}.", Self::NAMES.join(", ")))
        })
    }
}

/// Inner ones first.
fn each_schema(schema: &mut Value, change: &dyn Fn(&mut Value)) {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(|it| it.values_mut()).for_each(|it| each_schema(it, change));
    schema.get_mut("items").into_iter().for_each(|it| each_schema(it, change));
    change(schema);
}

fn make_strict(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, _| !matches!(&**key, "minLength" | "maxLength"));
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (_, optional) in
        properties.iter_mut().filter(|(name, _)| !required.iter().any(|it| it == *name))
    {
        optional["type"] = json!([optional["type"], "null"]);
        if let Some(Value::Array(choices)) = optional.get_mut("enum") {
            choices.push(Value::Null);
        }
    }
    let all = properties.keys().cloned().collect();
    schema.extend([("required".into(), all), ("additionalProperties".into(), false.into())]);
}
