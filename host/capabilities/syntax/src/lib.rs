//! Source code, parsed by tree-sitter in a WebAssembly sandbox.
//!
//! A [`Language`] is a row of a table: a grammar, how to recognise its files, and a query that says
//! which nodes matter. A workspace's [`Parser`] answers four questions
//! about a text: its [`Outline`], its [`Fault`]s, its [`Feature`]s and its [`Names`].
//!
//! Grammars are C, and some abort, or take quadratic time or memory, on a few hundred odd bytes. So
//! each runs in a sandbox, with an allowance that grows with the text. A sandbox holds the last few
//! trees, and waits in the host's [`Pool`] for its workspace's next text in that language.
//!
//! The [`Parser`] is the capability. It implements `holdall:host/syntax`, and knows no files.

mod allowance;
mod capability;
mod parser;
mod pool;
mod sandbox;
mod wit;

pub use holdall_languages::{Language, MAX_BYTES};
pub use holdall_parsed::{Fault, Feature, Item, Names, Outline, Problem, Span};
pub use parser::{Input, Parser};
pub use pool::Pool;
