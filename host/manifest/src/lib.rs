//! What a component says about itself, and the step that packs it in.
//!
//! A built component keeps its types but loses its doc comments, and WIT cannot say that a tool is
//! read-only or needs an import. So [`pack`] reads the WIT and a `holdall.toml` ([`Declaration`]),
//! and adds a [`Manifest`] to the component as a custom section. A host lists tools from that
//! alone, without compiling anything.
//!
//! A manifest is a claim. The host checks the component's real imports and types against it.

mod declaration;
mod pack;
mod reflect;
mod section;
mod shape;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use declaration::Declaration;
pub use pack::pack;
pub use shape::{Case, Field, Integer, Shape};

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
    /// The interfaces of `holdall:host` that it asks for, by their short names.
    pub imports: Vec<String>,
    /// The memory that it asks for, if not the default.
    pub memory_mib: Option<u32>,
    /// The time that it asks for each call, if more than the host gives.
    pub timeout_ms: Option<u32>,
    pub tools: Vec<Tool>,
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
    pub fields: Vec<Field>,
    /// The fields are those of one record. Otherwise each is a parameter.
    pub takes_record: bool,
    #[serde(flatten)]
    pub traits: Traits,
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
    /// Other names for fields. One such as `-i` is also a short flag on the command line.
    pub aliases: BTreeMap<String, String>,
    /// Arguments that are accepted and have no effect.
    pub ignored: Vec<String>,
    /// Fields of the result that are left out when they are none. Others are then `null`.
    pub omit_if_none: Vec<String>,
}

impl Manifest {
    /// The manifest packed in a component. One that has none is described by its types alone, and
    /// asks for nothing.
    pub fn of(component: &[u8], fallback_name: &str) -> Result<Self> {
        match section::read(component)? {
            Some(packed) => Ok(packed),
            None => Ok(Self {
                name: fallback_name.into(),
                imports: Vec::new(),
                memory_mib: None,
                timeout_ms: None,
                tools: reflect::component(component)?,
            }),
        }
    }
}

/// How callers spell a WIT name.
pub fn snake_case(wit_name: &str) -> String {
    wit_name.replace('-', "_")
}
