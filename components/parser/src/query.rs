//! A language's query, with what each capture means.

use holdall_parsed::Feature;
use tree_sitter::Language;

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
    pub(crate) fn new(grammar: &Language, source: &str) -> Self {
        let compiled = compile(grammar, source);
        let roles = compiled.capture_names().iter().map(|name| role(name));
        Self { roles: roles.collect(), compiled }
    }
}

pub(crate) fn compile(grammar: &Language, source: &str) -> tree_sitter::Query {
    tree_sitter::Query::new(grammar, source).expect("a query fits its grammar")
}

fn role(capture: &str) -> Role {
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
        // A query lasts as long as the instance.
        _ => match capture.strip_prefix("item.") {
            Some(kind) => Role::Item(kind.to_owned().leak()),
            None => panic!("@{capture} means nothing"),
        },
    }
}
