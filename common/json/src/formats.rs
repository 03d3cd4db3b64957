//! A tool's definition, as each model provider wants it.

use std::str::FromStr;

use holdall_base::{Code, Error, Result};
use holdall_manifest::Tool;
use serde_json::{Map, Value, json};

use crate::schema::input_schema;

/// A schema may refer to itself, so the search for its properties is bounded.
const MAX_DEPTH: usize = 3;
const MAX_ALTERNATIVES: usize = 40;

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
    /// An item of `tools` in the Responses API.
    OpenAiResponses,
}

impl Format {
    pub const NAMES: &[&str] =
        &["mcp", "anthropic", "openai", "openai-strict", "gemini", "openai-responses"];

    pub fn definition(self, tool: &Tool) -> Value {
        let (Tool { name, description, traits, .. }, mut schema) =
            (tool, input_schema(tool).into());
        let is_ours = tool.schema.is_none();
        if !is_ours && self != Self::Mcp {
            flatten(&mut schema);
        }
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
            // Left unsaid, `strict` would be on, and the model would fill in every optional field.
            Self::OpenAiResponses => {
                json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false})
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
        let all = [
            Self::Mcp,
            Self::Anthropic,
            Self::OpenAi,
            Self::OpenAiStrict,
            Self::Gemini,
            Self::OpenAiResponses,
        ];
        let found = Self::NAMES.iter().copied().zip(all).find(|it| it.0 == name);
        found.map(|it| it.1).ok_or_else(|| {
            Code::InvalidArgument
                .because(format!("the format must be one of {}.", Self::NAMES.join(", ")))
        })
    }
}

/// Makes another server's schema a plain object with `properties`. Providers refuse a whole request for one tool that has
/// alternatives at the top. The result admits more than the server does, which checks the arguments itself.
fn flatten(schema: &mut Value) {
    let original = schema.clone();
    let Some(top) = schema.as_object_mut() else { return };
    let (mut properties, mut required) = (Map::new(), Vec::new());
    gather(&original, &original, true, 0, &mut properties, &mut required);
    top.retain(|key, _| {
        !["anyOf", "oneOf", "allOf", "not", "enum", "const", "$ref", "required"].contains(&&**key)
    });
    top.extend([("type".into(), "object".into()), ("properties".into(), properties.into())]);
    top.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
}

/// Collects the properties of `part` and of its alternatives. Only those of a part that `is_certain` can be required.
fn gather(
    part: &Value,
    whole: &Value,
    is_certain: bool,
    depth: usize,
    properties: &mut Map<String, Value>,
    required: &mut Vec<Value>,
) {
    for (name, own) in part["properties"].as_object().into_iter().flatten() {
        match properties.get_mut(name) {
            None => drop(properties.insert(name.clone(), own.clone())),
            Some(known) if known == own || is_certain => {}
            Some(known) => match known
                .as_object_mut()
                .filter(|it| it.len() == 1)
                .and_then(|it| it.get_mut("anyOf")?.as_array_mut())
            {
                Some(choices) => choices.push(own.clone()),
                None => *known = json!({"anyOf": [known.take(), own]}),
            },
        }
    }
    let names = part["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|it| is_certain && !required.contains(it));
    required.extend(names.cloned().collect::<Vec<_>>());
    let referred = part["$ref"].as_str().and_then(|it| whole.pointer(it.strip_prefix('#')?));
    let listed = |key: &str| part[key].as_array().into_iter().flatten();
    let certain = referred.into_iter().chain(listed("allOf")).map(|it| (it, is_certain));
    for (inner, is_certain) in certain
        .chain(listed("anyOf").chain(listed("oneOf")).map(|it| (it, false)))
        .filter(|_| depth < MAX_DEPTH)
        .take(MAX_ALTERNATIVES)
    {
        gather(inner, whole, is_certain, depth + 1, properties, required);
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
