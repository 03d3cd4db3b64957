//! What a component says about itself, and the step that packs it in.
//!
//! A built component keeps its types but loses its doc comments, and WIT cannot say that a tool is
//! read-only or needs an import. So [`pack`] reads the WIT and a `holdall.toml` ([`Declaration`]),
//! and adds a [`Manifest`] to the component as a custom section. A host lists tools from that
//! alone, without compiling anything.
//!
//! A manifest is a claim. The host checks the component's real imports and types against it.

mod capabilities;
mod declaration;
mod file_format;
mod pack;
mod reflect;
mod section;
mod shape;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use capabilities::Capabilities;
pub use declaration::{Declaration, Strict, TestCase};
pub use file_format::FileFormat;
pub use pack::{encode, pack};
pub use reflect::Signature;
pub use section::Outline;
pub use shape::{Case, Field, Integer, Shape};

/// Model providers take no longer tool name.
pub const MAX_NAME_BYTES: usize = 64;
const MAX_TOOLS: usize = 200;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("it is not a WebAssembly component ({0})")]
    NotAComponent(String),
    #[error("its manifest is of format {found}, and this release reads up to {known}")]
    TooNew { found: u32, known: u32 },
    #[error("its manifest is damaged ({0})")]
    Damaged(String),
    /// The WIT or the declaration has a mistake in it.
    #[error("{0}")]
    Source(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    pub name: String,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub asks: Capabilities,
    pub tools: Vec<Tool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub formats: Vec<FileFormat>,
    /// The files of its `skills` folder, by their paths there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub skills: BTreeMap<String, String>,
}

/// An exported function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tool {
    /// The function's name, in snake case.
    pub name: String,
    pub description: String,
    /// The exported interface that holds the function. None if the world exports it directly.
    pub interface: Option<String>,
    pub function: String,
    #[doc(hidden)]
    pub fields: Vec<Field>,
    /// The fields are those of one record. Otherwise each is a parameter.
    pub takes_record: bool,
    #[serde(default)]
    pub traits: Traits,
    /// The JSON Schema of its arguments, if it is another server's. It then has no `fields`.
    #[serde(skip)]
    pub schema: Option<Map<String, Value>>,
}

impl Tool {
    /// One that another server runs.
    #[doc(hidden)]
    pub fn foreign(name: String, description: String, schema: Map<String, Value>) -> Self {
        Self {
            name,
            description,
            interface: None,
            function: String::new(),
            fields: Vec::new(),
            takes_record: false,
            traits: Traits::default(),
            schema: Some(schema),
        }
    }
}

/// What WIT cannot say about a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Traits {
    /// It changes nothing.
    pub read_only: bool,
    /// It may overwrite or delete.
    pub destructive: bool,
    /// Calling it again with the same arguments changes nothing more.
    pub idempotent: bool,
    /// It reaches beyond the workspace.
    pub open_world: bool,
    /// Only the host calls it. It is not listed, and no client can call it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub internal: bool,
    /// Other names for fields. One such as `-i` is also a short flag on the command line.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, String>,
    /// Arguments that are accepted and have no effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// Fields of the result, at any depth, that are left out when they are none. Others are then `null`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub omit_if_none: Vec<String>,
    /// Fields that the host leaves out of the schema, since they can have no effect there.
    #[serde(skip)]
    pub unlisted: Vec<String>,
}

impl Manifest {
    /// The manifest packed in a component. One that has none is described by its types alone, and
    /// asks for nothing.
    pub fn of(component: &[u8], fallback_name: &str) -> Result<Self> {
        let manifest = match section::read(component)? {
            Some(packed) => packed,
            None => Self {
                name: fallback_name.into(),
                version: String::new(),
                asks: Capabilities::default(),
                tools: reflect::component(component)?,
                formats: Vec::new(),
                skills: BTreeMap::new(),
            },
        };
        manifest.check().map_err(Error::Source).map(|()| manifest)
    }

    /// Fails with the first thing in it that a host could not use safely.
    pub fn check(&self) -> std::result::Result<(), String> {
        let is_name = |name: &str, joiners: &str| {
            name.len() <= MAX_NAME_BYTES
                && name.starts_with(|it: char| it.is_ascii_alphabetic())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || joiners.contains(it))
        };
        let misnamed = |what: &str, name: &str| {
            Err(format!(
                "{what} {name:?} must be a letter, then letters, digits or `_`, and {MAX_NAME_BYTES} at most"
            ))
        };
        if !is_name(&self.name, "-_") {
            return misnamed("the name", &self.name);
        } else if self.version.len() > MAX_NAME_BYTES
            || !self.version.bytes().all(|it| it.is_ascii_graphic())
        {
            return Err("the version must be short, with no spaces".into());
        } else if !(1..=MAX_TOOLS).contains(&(self.tools.len() + self.formats.len())) {
            return Err(format!(
                "it exports {} functions, and must have 1 to {MAX_TOOLS}",
                self.tools.len() + self.formats.len()
            ));
        }
        for (index, tool) in self.tools.iter().enumerate() {
            if !is_name(&tool.name, "_") {
                return misnamed("the tool", &tool.name);
            } else if let Some(field) = tool.fields.iter().find(|field| !is_name(&field.name, "-"))
            {
                return misnamed("the field", &field.name);
            } else if self.tools[..index].iter().any(|other| other.name == tool.name) {
                return Err(format!("two of its functions are named {}", tool.name));
            }
        }
        self.formats.iter().try_for_each(|format| format.check(&self.asks))?;
        self.asks.check()
    }
}

/// How callers spell a WIT name.
pub fn snake_case(wit_name: &str) -> String {
    wit_name.replace('-', "_")
}
