//! tree-sitter as a WebAssembly module, so that no text can harm the host by being parsed.
//!
//! A grammar is a module of its own, which the host links into this one's memory. An instance
//! answers one [`Request`] at a time. The host gives each one language, and the bundle gives one all of them.
#![cfg(target_family = "wasm")]

mod exports;
mod faults;
mod features;
mod names;
mod outline;
mod query;
mod semicolons;
mod trees;

use holdall_allocator as _;
use holdall_parsed::Request;
use tree_sitter::Language;

use self::query::Query;
use self::trees::Trees;

/// What an instance keeps from one request to the next.
struct Parser {
    grammar: Language,
    trees: Trees,
    query: Option<Query>,
    names_query: Option<tree_sitter::Query>,
}

impl Parser {
    fn new(grammar: Language) -> Self {
        Self { trees: Trees::new(&grammar), grammar, query: None, names_query: None }
    }

    fn answer(&mut self, request: Request<'_>) -> postcard::Result<Vec<u8>> {
        let query = || self.query.as_ref().expect("the host loads the query first");
        match request {
            Request::LoadQuery(source) => {
                self.query = Some(Query::new(&self.grammar, source));
                Ok(Vec::new())
            }
            Request::LoadNamesQuery(source) => {
                self.names_query = Some(query::compile(&self.grammar, source));
                Ok(Vec::new())
            }
            Request::Names(text, wanted) => {
                let query = self.names_query.as_ref().expect("the host loads the query first");
                postcard::to_stdvec(&names::of(query, &self.trees.parse(text), text, &wanted))
            }
            Request::Outline(text) => {
                postcard::to_stdvec(&outline::of(query(), &self.trees.parse(text), text))
            }
            Request::Faults(text) => {
                postcard::to_stdvec(&faults::of(self.query.as_ref(), &self.trees.parse(text), text))
            }
            Request::Features(text) => {
                postcard::to_stdvec(&features::of(query(), &self.trees.parse(text), text))
            }
        }
    }
}
