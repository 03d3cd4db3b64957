//! Source code, parsed by tree-sitter.
//!
//! A [`Language`] is a row of a table: a grammar, how to recognise its files, and a query that says
//! which nodes matter (see `queries/README.md`). A [`Parser`] answers three questions about a text:
//! its [`Outline`], its [`Fault`]s and its [`Feature`]s. It remembers the last few trees, so that a
//! repeat is free and a small change is parsed again only where it differs.
//!
//! This crate knows no WebAssembly, no JSON and no files.

mod faults;
mod features;
mod languages;
mod outline;
mod parser;
mod query;

pub use faults::{Fault, Problem};
pub use features::Feature;
pub use languages::Language;
pub use outline::{Item, Outline};
pub use parser::{MAX_BYTES, Parser};

/// Bytes of the text.
pub type Span = std::ops::Range<usize>;
