//! Other MCP servers' tools among ours.

mod resources;
mod review;

use std::collections::HashSet;
use std::sync::Arc;

use holdall_base::Patience;
use holdall_manifest::MAX_NAME_BYTES;
use holdall_upstream::Upstream;
use serde_json::Value;

use self::resources::address_of;
pub use self::review::McpReview;
use crate::folders::Folders;
use crate::media::{Block, Gate};
use crate::{Code, Content, Result, Settings, Tool};
use holdall_addresses::{Address, Context, Provider, Resource, encode};

#[derive(Clone, Default)]
pub(crate) struct Servers(Arc<[Arc<Upstream>]>);

/// An approved tool.
pub(crate) struct Foreign {
    pub(crate) tool: Tool,
    server: Arc<Upstream>,
    definition: Value,
}

impl Servers {
    pub(crate) fn new(settings: &Settings, folders: &Folders) -> Self {
        let enabled = settings.mcp_servers.iter().filter(|(_, server)| !server.disabled);
        Self(
            enabled
                .map(|(name, server)| Arc::new(Upstream::new(name, server, folders.mcp())))
                .collect(),
        )
    }

    /// Those that have been approved, as they were then, unless their names are `taken`.
    pub(crate) fn tools<'a>(&self, taken: impl Iterator<Item = &'a Tool>) -> Vec<Foreign> {
        let (mut taken, mut tools): (HashSet<_>, _) =
            (taken.map(|it| it.name.clone()).collect(), Vec::new());
        for server in self.0.iter() {
            for (own_name, definition) in server
                .pins
                .load()
                .inspect_err(|error| tracing::warn!("{error}"))
                .unwrap_or_default()
            {
                let name = (server.prefix() + &own_name)
                    .replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_");
                if name.len() > MAX_NAME_BYTES || !taken.insert(name.clone()) {
                    tracing::warn!(
                        "{name} is left out, since its name is taken or too long. Give {} another `prefix`.",
                        server.name
                    );
                    continue;
                }
                let schema = definition["inputSchema"].as_object().cloned().unwrap_or_default();
                let mut tool = Tool::foreign(
                    name,
                    definition["description"].as_str().unwrap_or_default().into(),
                    schema,
                );
                let (traits, hint) = (&mut tool.traits, |name: &str, usual| {
                    definition["annotations"][name].as_bool().unwrap_or(usual)
                });
                (traits.read_only, traits.idempotent) =
                    (hint("readOnlyHint", false), hint("idempotentHint", false));
                (traits.destructive, traits.open_world) = (
                    !traits.read_only && hint("destructiveHint", true),
                    hint("openWorldHint", true),
                );
                tools.push(Foreign { tool, server: Arc::clone(server), definition });
            }
        }
        tools
    }

    pub(crate) fn may_have(&self, tool: &str) -> bool {
        self.0.iter().any(|server| tool.starts_with(&server.prefix()))
    }

    fn named(&self, name: &str) -> Result<&Arc<Upstream>> {
        self.0.iter().find(|it| it.name == name).ok_or_else(|| {
            Code::NotFound.because(format!(
                "there is no MCP server named {name}. Read mcp:// for those that are configured."
            ))
        })
    }
}

impl Foreign {
    pub(crate) fn is_withheld(&self) -> bool {
        self.server.withholds(self.definition["name"].as_str().unwrap_or_default())
    }

    /// A failure is given as its text.
    pub(crate) fn call(
        &self,
        arguments: Value,
        gate: &Gate<'_>,
    ) -> Result<std::result::Result<Vec<Content>, String>> {
        let arguments = match arguments {
            Value::Object(arguments) => arguments,
            Value::Null => Default::default(),
            _ => return Err(Code::InvalidArgument.because("the arguments must be a JSON object.")),
        };
        let result = self.server.call(&self.definition, arguments, gate.patience)?;
        let mut blocks: Vec<_> =
            result["content"].as_array().into_iter().flatten().map(|it| self.block(it)).collect();
        // A server should repeat its structured data as text, and need not.
        let has_it = |data: &Value| {
            blocks.iter().any(|it| matches!(it, Block::Text(text) if repeats(text, data)))
        };
        match result.get("structuredContent").filter(|it| !it.is_null() && !has_it(it)) {
            Some(data) => blocks.push(Block::Text(data.to_string().into())),
            None if blocks.is_empty() => blocks.push(Block::Text("Done.".into())),
            None => {}
        }
        let content = gate.admit_all(blocks);
        Ok(if result["isError"] == true {
            Err(crate::Output { content }.text())
        } else {
            Ok(content)
        })
    }

    fn block<'a>(&self, block: &'a Value) -> Block<'a> {
        let text = |value: &'a Value| value.as_str().unwrap_or_default();
        let resource = &block["resource"];
        let link = |about: &'a Value| {
            format!(
                "[{} is at {}]",
                about["name"].as_str().unwrap_or("A resource"),
                address_of(&self.server, text(&about["uri"]))
            )
        };
        match text(&block["type"]) {
            "text" => Block::Text(text(&block["text"]).into()),
            "image" => Block::Image(text(&block["data"])),
            "audio" => Block::Audio(text(&block["data"])),
            "resource"
                if text(&resource["mimeType"]).starts_with("audio/")
                    && resource["blob"].is_string() =>
            {
                Block::Audio(text(&resource["blob"]))
            }
            "resource" if resource["text"].is_string() => {
                Block::Text(text(&resource["text"]).into())
            }
            "resource" if text(&resource["mimeType"]).starts_with("image/") => {
                Block::Image(text(&resource["blob"]))
            }
            "resource" if resource["mimeType"] == "application/pdf" => {
                Block::File(text(&resource["blob"]))
            }
            "resource" => Block::Text(link(resource).into()),
            "resource_link" => Block::Text(link(block).into()),
            other => Block::Text(format!("[Not sent: content of the kind {other}.]").into()),
        }
    }
}

/// Whether a text says all that structured data does. Some SDKs wrap a plain result in an object with one field.
fn repeats(text: &str, data: &Value) -> bool {
    let is_same =
        |it: &Value| it == text || text.parse::<Value>().is_ok_and(|parsed| parsed == *it);
    is_same(data) || data.as_object().is_some_and(|it| it.len() == 1 && it.values().all(is_same))
}

impl Provider for Servers {
    fn resolve(&self, address: &Address, context: &Context<'_>) -> Result<Resource> {
        let patience = Patience { deadline: context.deadline, interrupt: context.interrupt };
        match address.parts()[..] {
            [] => {
                let all = self.0.iter().map(|it| format!("mcp://{}", encode(&it.name)));
                Ok(Resource::listing("MCP servers:", all, "No other MCP server is configured."))
            }
            [name] => resources::list(self.named(name)?, patience),
            [name, uri] if address.fragment().is_none() => resources::read(self.named(name)?, uri, patience),
            _ => Err(Code::InvalidArgument.because(
                "the URI after mcp://SERVER/ must be percent-encoded whole, as reading mcp://SERVER shows it.",
            )),
        }
    }
}
