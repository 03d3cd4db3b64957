//! A language's query, with what each capture means.

use crate::{Feature, Language};

pub(crate) struct Query {
    pub(crate) compiled: tree_sitter::Query,
    /// By capture index.
    pub(crate) roles: Vec<Role>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Item(&'static str),
    Wrapper,
    Through,
    Attribute,
    Name,
    Owner,
    Detail,
    Declarator,
    Body,
    Feature(Feature),
    Fault,
    /// Only there for a predicate.
    Helper,
}

impl Query {
    pub(crate) fn new(language: &Language) -> Self {
        let compiled = tree_sitter::Query::new(&language.grammar(), language.source)
            .unwrap_or_else(|error| panic!("the query for {}: {error}", language.name));
        let roles = compiled.capture_names().iter().map(|name| role(name, language.source));
        Self { roles: roles.collect(), compiled }
    }
}

fn role(capture: &str, source: &'static str) -> Role {
    match capture {
        "wrapper" => Role::Wrapper,
        "through" => Role::Through,
        "attribute" => Role::Attribute,
        "name" => Role::Name,
        "owner" => Role::Owner,
        "detail" => Role::Detail,
        "declarator" => Role::Declarator,
        "body" => Role::Body,
        "comment" => Role::Feature(Feature::Comment),
        "string" => Role::Feature(Feature::String),
        "reference" => Role::Feature(Feature::Reference),
        "command" => Role::Feature(Feature::Command),
        "fault" => Role::Fault,
        _ if capture.starts_with('_') => Role::Helper,
        // The kind is taken from the query's source, which outlives the compiled query.
        _ => match capture.strip_prefix("item.").and_then(|kind| source.matches(kind).next()) {
            Some(kind) => Role::Item(kind),
            None => panic!("@{capture} means nothing"),
        },
    }
}
