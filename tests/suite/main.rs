//! Black-box tests, through the `holdall` binary and the library. They are one test binary, since
//! each would link wasmtime again.
#![expect(clippy::unwrap_used, reason = "helpers fail a test by panicking")]

mod addresses;
mod api;
mod audit;
mod authoring;
mod bundle;
mod capabilities;
mod cli;
mod clients;
mod crashes;
mod deny;
mod documents_stay_whole;
mod file_tools;
#[cfg(target_os = "linux")]
mod forks;
mod formats;
mod frozen;
mod grants;
mod history;
mod hostile_input;
mod index;
mod library;
mod manual;
mod marketplace;
mod mcp;
mod media;
mod oracle;
mod plugins;
mod properties;
mod protected;
mod reader;
mod reads;
mod registry;
mod rewind;
mod sandbox;
mod search;
mod seatbelt;
mod segments;
mod service;
mod setup;
#[cfg(target_os = "linux")]
mod shell;
mod side_by_side;
mod spellings;
mod stale;
mod support;
mod symbols;
mod trees;
mod web;
